import { evaluateConstant } from "../../engine/compiler/mod.ts";
import type { Expression } from "../../engine/expression.ts";
import type { Value } from "../../engine/types.ts";
import { foldExpression, isConstant } from "../optimizer/fold_constants.ts";
import type { Span } from "../source.ts";
import type { ExpressionSyntax } from "../syntax.ts";
import { Binder } from "./binder.ts";
import { Scope } from "./scope.ts";
import type { Operand } from "./coercion.ts";
import type { Statement } from "./statement.ts";

/** A binder for a clause that can name no column. */
export function constantBinder(statement: Statement, name: string): Binder {
  return new Binder(statement, { name, scope: new Scope(statement.source, []) });
}

export function constantValue({ source, evaluation }: Statement, bound: Expression, name: string, at: Span): Value {
  if (!isConstant(bound)) throw source.error("invalid_query", `${name} must be a constant`, at);
  return source.placing(at, () => evaluateConstant(bound, evaluation));
}

/** A number of rows. Gives nothing when the clause is absent or NULL. */
export function rowCount(statement: Statement, node: ExpressionSyntax | undefined, name: string): number | undefined {
  if (!node) return undefined;
  const value = constantValue(statement, constantBinder(statement, name).expression(node, "integer"), name, node);
  if (value === null) return undefined;
  if (Number(value) < 0) throw statement.source.error("invalid_query", `${name} cannot be negative`, node);
  return Math.min(Number(value), Number.MAX_SAFE_INTEGER);
}

/** The operand's value, if that is the same for every row and every run. An untyped literal gives its text. */
export function knownValue({ dialect }: Statement, operand: Operand): Value | undefined {
  if (operand.kind === "untyped") return operand.text;
  const folded = foldExpression(operand, dialect.timeZone);
  return folded.kind === "literal" ? folded.value : undefined;
}
