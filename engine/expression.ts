import type { Int64, Type, Value } from "./types.ts";
import type { Separators } from "./values/number_mask.ts";

/**
 * A typed expression over one row, as plain data. SQL, YAML steps and Kettle steps all lower to this. Every conversion
 * is an explicit `cast`, so the operands of a call match one of its overloads exactly.
 */
export type Expression =
  | { readonly kind: "column"; readonly type: Type; readonly index: number }
  | { readonly kind: "literal"; readonly type: Type; readonly value: Value }
  /** In a subquery, a value from the current row of a query around it. */
  | { readonly kind: "outer"; readonly type: Type; readonly slot: number }
  /** Raises the error whose `failureText` is the operand. It is NULL where the operand is. */
  | { readonly kind: "fail"; readonly type: Type; readonly operand: Expression }
  /** An operator (`+`, `<=`, `||`, `like`, `not`, …) or a function, by its name in `functions/`. */
  | { readonly kind: "call"; readonly type: Type; readonly name: string; readonly operands: readonly Expression[] }
  /** `format` is a date mask, a number mask, or `epoch-seconds` and its kin. */
  | {
    readonly kind: "cast";
    readonly type: Type;
    readonly operand: Expression;
    readonly format?: string;
    readonly separators?: Separators;
  }
  /** Three-valued, left to right, and evaluated no further than needed. */
  | { readonly kind: "and" | "or"; readonly type: "boolean"; readonly operands: readonly Expression[] }
  | { readonly kind: "is-null"; readonly type: "boolean"; readonly operand: Expression }
  | {
    readonly kind: "in";
    readonly type: "boolean";
    readonly operand: Expression;
    readonly list: readonly Expression[];
  }
  | { readonly kind: "coalesce"; readonly type: Type; readonly operands: readonly Expression[] }
  | {
    readonly kind: "case";
    readonly type: Type;
    readonly branches: readonly { readonly when: Expression; readonly then: Expression }[];
    readonly otherwise: Expression;
  };

/** What an expression may depend on besides its row. It stays the same for a whole run. */
export interface Evaluation {
  /** An IANA name. */
  readonly timeZone: string;
  /** When the run began, in microseconds. */
  readonly now: Int64;
  /** By slot, while a subquery runs. */
  readonly outer?: readonly Value[];
}

/** The expression with each direct operand replaced. */
export function mapOperands(expression: Expression, replace: (operand: Expression) => Expression): Expression {
  switch (expression.kind) {
    case "column":
    case "literal":
    case "outer":
      return expression;
    case "cast":
    case "fail":
    case "is-null":
      return { ...expression, operand: replace(expression.operand) };
    case "call":
    case "and":
    case "or":
    case "coalesce":
      return { ...expression, operands: expression.operands.map((operand) => replace(operand)) };
    case "in":
      return {
        ...expression,
        operand: replace(expression.operand),
        list: expression.list.map((item) => replace(item)),
      };
    case "case":
      return {
        ...expression,
        branches: expression.branches.map(({ when, then }) => ({ when: replace(when), then: replace(then) })),
        otherwise: replace(expression.otherwise),
      };
  }
}

export function operandsOf(expression: Expression): Expression[] {
  const operands: Expression[] = [];
  mapOperands(expression, (operand) => (operands.push(operand), operand));
  return operands;
}

/** The positions of the columns that the expressions read. */
export function columnsRead(expressions: Iterable<Expression>, found: Set<number> = new Set()): Set<number> {
  for (const expression of expressions) {
    if (expression.kind === "column") found.add(expression.index);
    else columnsRead(operandsOf(expression), found);
  }
  return found;
}

/** Equal for equal expressions, or plans, and for no others. */
export function exactText(data: unknown): string {
  // JSON alone would fail on a bigint, and confuse NaN with the infinities and 0 with -0.
  const exact = (_: string, value: unknown): unknown =>
    typeof value === "bigint" || typeof value === "number" ? (Object.is(value, -0) ? "-0" : String(value)) : value;
  return JSON.stringify(data, exact);
}
