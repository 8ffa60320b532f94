import type { Expression } from "../../engine/expression.ts";
import type { Plan } from "../../engine/plan.ts";
import { elementAt } from "../binder/array.ts";
import type { Binder } from "../binder/binder.ts";
import { knownValue } from "../binder/constant.ts";
import { applyFunction } from "../binder/functions.ts";
import type { Statement } from "../binder/statement.ts";
import { condition, literal } from "../build.ts";
import { MAX_SET_ROWS, MAX_VARYING_SET_ROWS } from "../limits.ts";
import type { Span } from "../source.ts";
import type { SyntaxOf } from "../syntax.ts";
import { filterWithSubqueries } from "./expansion.ts";
import { joined } from "./nodes.ts";
import type { Planning } from "./planning.ts";

interface Lowering {
  apply(name: string, ...operands: Expression[]): Expression;
  /** Of the row among the function's, from 1. */
  readonly position: Expression;
  readonly statement: Statement;
  readonly at: Span;
}

interface SetFunction {
  readonly parameters: readonly ("string" | "integer")[];
  /** How many rows it gives, and its value at the position. */
  lower(operands: Expression[], lowering: Lowering): [size: Expression, value: Expression];
}

const ONE = literal("integer", 1);

const SET_FUNCTIONS = new Map<string, SetFunction>([
  ["generate_series", {
    parameters: ["integer", "integer"],
    lower: ([first, last], { apply, position }) => [
      apply("+", apply("-", last, first), ONE),
      apply("+", first, apply("-", position, ONE)),
    ],
  }],
  ["generate_subscripts", {
    parameters: ["string", "integer"],
    lower: (operands, { apply, position }) => [apply("array_length", ...operands), position],
  }],
  ["unnest", {
    parameters: ["string"],
    lower: ([array], { apply, position, statement, at }) => [
      apply("cardinality", array),
      elementAt(statement, array, position, at),
    ],
  }],
]);

/** The item of a select list that gives a set of rows, if there is one. */
export function setFunctionIn({ items }: SyntaxOf<"select">): SyntaxOf<"call"> | undefined {
  return items.map(({ expression }) => expression)
    .find((node): node is SyntaxOf<"call"> => node.kind === "call" && SET_FUNCTIONS.has(node.name));
}

/** Repeats each row of the input for each of the function's values, by joining it with their positions. */
export function planSetFunction(
  planning: Planning,
  binder: Binder,
  node: SyntaxOf<"call">,
  input: Plan,
): { plan: Plan; value: Expression } {
  const { statement } = planning, { parameters, lower } = SET_FUNCTIONS.get(node.name)!;
  if (node.operands.length !== parameters.length) {
    throw statement.source.error("type_mismatch", `${node.name} takes (${parameters.join(", ")})`, node);
  }
  const apply: Lowering["apply"] = (name, ...operands) => applyFunction(statement, name, operands, node);
  const position: Expression = { kind: "column", type: "integer", index: input.fields.length };
  const operands = node.operands.map((each, i) => binder.expression(each, parameters[i]));
  const [size, value] = lower(operands, { apply, position, statement, at: node });
  const known = knownValue(statement, size), limit = known === undefined ? MAX_VARYING_SET_ROWS : MAX_SET_ROWS;
  const length = known === undefined ? limit : Math.max(0, Math.min(Number(known), limit));
  statement.admitColumns(length, node);
  const rows = Array.from({ length }, (_, i) => [i + 1]);
  const positions: Plan = { kind: "values", fields: [{ name: "position", type: "integer" }], rows };
  const within = statement.admit(
    condition("<=", position, apply("check_set_size", size, literal("integer", limit))),
    node,
  );
  return { plan: filterWithSubqueries(planning, joined("inner", input, positions, []), within, node), value };
}
