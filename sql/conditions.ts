import { traitsOf } from "../engine/compiler/traits.ts";
import { columnsRead, type Expression, mapOperands, operandsOf } from "../engine/expression.ts";
import { slotsRead } from "../engine/plan_expressions.ts";
import type { Type } from "../engine/types.ts";

export const COMPARISONS: ReadonlySet<string> = new Set(["=", "<>", "<", "<=", ">", ">="]);
/** Calls that fail, if at all, only by overflowing. */
const DEPENDABLE = new Set([...COMPARISONS, ..."not + - * negate abs || lower upper length contains now".split(" ")]);
const DEPENDABLE_CASTS: { readonly [From in Type]?: readonly Type[] } = {
  integer: ["decimal", "number", "string"],
  decimal: ["number"],
  date: ["timestamp"],
  timestamp: ["date"],
};

/** The conditions that must all be true. */
export function conjunctsOf(condition: Expression | undefined): Expression[] {
  if (!condition || (condition.kind === "literal" && condition.value === true)) return [];
  return condition.kind === "and" ? condition.operands.flatMap(conjunctsOf) : [condition];
}

/** The items that pass a test, and the others. */
export function split<T>(items: readonly T[], test: (item: T, index: number) => boolean): [T[], T[]] {
  const passed: T[] = [], failed: T[] = [];
  items.forEach((item, index) => (test(item, index) ? passed : failed).push(item));
  return [passed, failed];
}

/** The expression with some of its leaves replaced. */
export function replaceLeaves(expression: Expression, replace: (leaf: Expression) => Expression): Expression {
  const visit = (node: Expression): Expression =>
    node.kind === "column" || node.kind === "outer" ? replace(node) : mapOperands(node, visit);
  return visit(expression);
}

export function renumbered(expression: Expression, position: (index: number) => number): Expression {
  return replaceLeaves(expression, (leaf) => leaf.kind === "column" ? { ...leaf, index: position(leaf.index) } : leaf);
}

export function shifted(expression: Expression, by: number): Expression {
  return renumbered(expression, (index) => index + by);
}

/** The expression over the input of a projection, given the projection's expressions. */
export function substituted(expression: Expression, columns: readonly Expression[]): Expression {
  return replaceLeaves(expression, (leaf) => leaf.kind === "column" ? columns[leaf.index] : leaf);
}

export function readsOnly(expression: Expression, test: (index: number) => boolean): boolean {
  return columnsRead([expression]).values().every(test);
}

export function readsColumns(expression: Expression): boolean {
  return traitsOf(expression).reads !== "none";
}

export function isVolatile(expression: Expression): boolean {
  return traitsOf(expression).volatile;
}

/** Whether it reads a value of a query further out. */
export function isCorrelated(expression: Expression): boolean {
  return slotsRead([expression]).size > 0;
}

/** Whether it may be evaluated for rows that the query as written would keep from it. */
export function isHarmless(node: Expression): boolean {
  if (node.kind === "fail") return false;
  if (node.kind === "cast" && !DEPENDABLE_CASTS[node.operand.type]?.includes(node.type)) return false;
  if (node.kind === "call" && !DEPENDABLE.has(node.name)) {
    const last = node.operands.at(-1), byLiteral = last?.kind === "literal" && String(last.value) !== "0";
    const dividesIntegers = (node.name === "/" || node.name === "%") && node.type === "integer";
    if (!byLiteral || !(dividesIntegers || node.name.startsWith("like"))) return false;
  }
  return operandsOf(node).every(isHarmless);
}

/** The two sides of an equality, if it is one and they pass the tests in either order. */
export function equalityOf(
  condition: Expression,
  isFirst: (side: Expression) => boolean,
  isSecond: (side: Expression) => boolean,
): [Expression, Expression] | undefined {
  if (condition.kind !== "call" || condition.name !== "=" || isVolatile(condition)) return undefined;
  const [a, b] = condition.operands;
  if (a.type !== b.type) return undefined;
  return isFirst(a) && isSecond(b) ? [a, b] : isFirst(b) && isSecond(a) ? [b, a] : undefined;
}

/** An equality between a subquery's own columns and values from outside it. */
export function lookupOf(condition: Expression): { key: Expression; probe: Expression } | undefined {
  const sides = equalityOf(
    condition,
    (side) => readsColumns(side) && !isCorrelated(side) && isHarmless(side),
    (side) => !readsColumns(side) && isCorrelated(side),
  );
  return sides && { key: sides[0], probe: sides[1] };
}
