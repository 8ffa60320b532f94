import { evaluateConstant } from "../../engine/compiler/mod.ts";
import { didYouMean, quoted } from "../../engine/errors.ts";
import type { Expression } from "../../engine/expression.ts";
import { functionNames, overloadsOf } from "../../engine/functions/mod.ts";
import { aggregateNames } from "../../engine/operators/aggregates.ts";
import { literal } from "../build.ts";
import type { Span } from "../source.ts";
import { coerce, type Operand } from "./coercion.ts";
import { resolveOverload } from "./overloads.ts";
import type { Statement } from "./statement.ts";

/** Written like functions, but bound to other kinds of expression. */
const CONDITIONALS = ["coalesce", "iif", "nullif"];
/** Functions whose second operand is a pattern or a mask. */
const PATTERNED = new Set(["regex", "date_to_str"]);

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
  const [subject, pattern] = call.operands;
  if (PATTERNED.has(name) && pattern?.kind === "literal") {
    // One trial reports a bad pattern here, rather than against every row.
    const trial = { ...call, operands: [literal(subject.type, subject.type === "string" ? "" : 0), pattern] };
    statement.source.placing(at, () => evaluateConstant(trial, statement.evaluation));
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
