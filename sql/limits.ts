// Together these keep every recursive pass, here and in the engine, within the stack and linear in the text.

export const MAX_SQL_BYTES = 1024 * 1024;
/** Parentheses, calls, CASEs and subqueries inside one another. */
export const MAX_NESTING = 200;
/** Operators applied to one another's results, as in `a + b + c`. Chains of AND or OR, and lists, are one level. */
export const MAX_DEPTH = 400;
/** Operators and operands in a statement, counting an alias or a BETWEEN operand once for each use. */
export const MAX_TERMS = 1_000_000;
/** The same without the literals of long IN lists. Each needs variables in the stack frame of a generated loop. */
export const MAX_COMPUTED_TERMS = 25_000;
/** Result columns; also grouping keys, sort keys and aggregates. */
export const MAX_COLUMNS = 2_000;
/** The exponent of a literal such as `1e400`, whose digits are all held. */
export const MAX_EXPONENT = 1_000;
/** Tables of WITH in reach at once. */
export const MAX_COMMON_TABLES = 100;
/** The columns of all the tables of one FROM. */
export const MAX_JOINED_COLUMNS = 10_000;
/** Plan nodes that feed one another. A joined table takes two; the branches of a UNION lie side by side. */
export const MAX_PLAN_DEPTH = 500;
/** Plan nodes in all. */
export const MAX_PLAN_NODES = 20_000;
/** The rows of a function such as `generate_series`, if its operands are constant and if they are not. */
export const MAX_SET_ROWS = 100_000;
export const MAX_VARYING_SET_ROWS = 1000;

/** Without its sign; 0 for a number that is written without one. */
export function exponentOf(numeral: string): number {
  return Number(/\de[+-]?(\d+)/i.exec(numeral)?.[1] ?? 0);
}
