import type { Expression } from "../../engine/expression.ts";
import type { Type } from "../../engine/types.ts";
import { parseLiteral } from "../../engine/values/convert.ts";
import { castTo, literal } from "../build.ts";
import { exponentOf, MAX_EXPONENT } from "../limits.ts";
import { foldExpression } from "../optimizer/fold_constants.ts";
import type { Span } from "../source.ts";
import type { SyntaxOf } from "../syntax.ts";
import type { Statement } from "./statement.ts";

/** A quoted literal or NULL, which takes its type from where it is used. */
export interface Untyped {
  readonly kind: "untyped";
  readonly type: "unknown";
  readonly text: string | null;
  readonly at: Span;
  /** Of the placeholder that it came from. */
  readonly position?: number;
}

export type Operand = Expression | Untyped;

const WIDER: { readonly [From in Type]?: readonly Type[] } = {
  integer: ["decimal", "number"],
  decimal: ["number"],
  date: ["timestamp", "local timestamp"],
  "local timestamp": ["timestamp"],
};

/** Whether a value of one type may stand where the other is wanted, without a CAST. */
export function fits(from: Operand["type"], to: Type): boolean {
  return from === to || from === "unknown" || (WIDER[from]?.includes(to) ?? false);
}

/** Converts an operand. An untyped literal is read at once, so a bad one is an error even where no row reaches it. */
export function coerce(statement: Statement, operand: Operand, type: Type): Expression {
  if (operand.kind === "literal") return foldExpression(castTo(type, operand), statement.dialect.timeZone);
  if (operand.kind !== "untyped") return castTo(type, operand);
  const { valueTypes } = statement.dialect;
  if (operand.position && !valueTypes?.has(operand.position)) valueTypes?.set(operand.position, type);
  return operand.text === null ? literal(type, null) : readLiteral(statement, operand.text, type, operand.at);
}

/** The operand where nothing asks for a type. */
export function settle(operand: Operand): Expression {
  return operand.kind === "untyped" ? literal("string", operand.text) : operand;
}

/** The NULLs that `unify` made strings only because nothing had a type. */
const typeless = new WeakSet<Expression>();

/** A CASE or COALESCE of nothing but untyped NULLs is one itself, and takes its type from where it is used. */
export function keepingNullUntyped(operand: Operand, at: Span): Operand {
  const results = operand.kind === "coalesce" ? operand.operands : operand.kind === "case" ? [operand.otherwise] : [];
  const isTypeless = results.length > 0 && typeless.has(results[0]);
  return isTypeless ? { kind: "untyped", type: "unknown", text: null, at } : operand;
}

export function isUntypedNull(operand: Operand): boolean {
  return operand.kind === "untyped" && operand.text === null;
}

/** Converts operands to the one type that they all fit. `what` names the construct for an error. */
export function unify(statement: Statement, operands: readonly Operand[], what: string, at: Span): Expression[] {
  let common: Type | undefined;
  for (const { type } of operands) {
    if (type === "unknown" || (common && fits(type, common))) continue;
    if (common && !fits(common, type)) {
      throw statement.source.error("type_mismatch", `${what} cannot mix ${common} and ${type}`, at);
    }
    common = type;
  }
  const unified = operands.map((operand) => coerce(statement, operand, common ?? "string"));
  if (operands.every(isUntypedNull)) unified.forEach((result) => typeless.add(result));
  return unified;
}

/** An integer if it is written as one and fits 64 bits; otherwise a decimal. */
export function numberLiteral(statement: Statement, node: SyntaxOf<"number">): Expression {
  const isInteger = /^-?0*\d{1,19}$/.test(node.text) && BigInt.asIntN(64, BigInt(node.text)) === BigInt(node.text);
  return readLiteral(statement, node.text, isInteger ? "integer" : "decimal", node);
}

function readLiteral({ source, dialect }: Statement, text: string, type: Type, at: Span): Expression {
  if (type === "decimal" && exponentOf(text) > MAX_EXPONENT) {
    throw source.error("limit_exceeded", `A literal's exponent may be at most ${MAX_EXPONENT}`, at);
  }
  return literal(type, source.placing(at, () => parseLiteral(text, type, dialect.timeZone)));
}
