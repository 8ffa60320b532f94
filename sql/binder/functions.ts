import { didYouMean, quoted } from "../../engine/errors.ts";
import type { Expression } from "../../engine/expression.ts";
import { exactOverload } from "../../engine/functions/declaration.ts";
import { functionNames, overloadsOf } from "../../engine/functions/mod.ts";
import { aggregateNames } from "../../engine/operators/aggregates.ts";
import type { Span } from "../source.ts";
import { coerce, type Operand } from "./coercion.ts";
import { resolveOverload } from "./overloads.ts";
import type { Statement } from "./statement.ts";

/** Written like functions, but bound to other kinds of expression. */
const CONDITIONALS = ["coalesce", "iif", "nullif"];

/** A call of one of the engine's functions or operators. */
export function applyFunction(
  statement: Statement,
  name: string,
  operands: readonly Operand[],
  at: Span,
  label: string = name,
): Expression {
  const overloads = overloadsOf(name);
  if (overloads.length === 0) {
    const known = [...functionNames(), ...aggregateNames(), ...CONDITIONALS].filter((other) => /^\w/.test(other));
    throw statement.source.error(
      "undefined_function",
      `Unknown function ${quoted(name)}${didYouMean(name, known)}`,
      at,
    );
  }
  const call = { kind: "call", name, ...resolveOverload(statement, overloads, operands, { label, at }) } as const;
  const { prepared } = exactOverload(name, overloads, call.operands.map(({ type }) => type));
  const pattern = prepared && call.operands[prepared.position];
  if (pattern?.kind === "literal" && pattern.value !== null && !name.startsWith("like")) {
    // A bad pattern is reported here, rather than against every row. In PostgreSQL, that of LIKE waits for a row.
    statement.source.placing(at, () => prepared!.prepare(pattern.value as string));
  }
  return call;
}

export function applyOperator(statement: Statement, operator: string, operands: Operand[], at: Span): Expression {
  const apply = (name: string, to = operands): Expression =>
    applyFunction(statement, name, to, at, operator.toUpperCase());
  const like = statement.dialect.plainLike ? "like" : "like_pentaho";
  switch (operator) {
    case "like":
      return apply(like);
    case "ilike":
      return apply(like, operands.map((operand) => apply("lower", [operand])));
    case "^":
      return apply("power");
    case "||": {
      const types = operands.map(({ type }) => type);
      const joinsText = types.includes("string") || (types.includes("unknown") && !types.includes("binary"));
      return apply("||", joinsText ? operands.map((operand) => coerce(statement, operand, "string")) : operands);
    }
    default:
      if (overloadsOf(operator).length === 0) throw statement.source.unsupported(`The operator ${operator}`, at);
      return apply(operator);
  }
}
