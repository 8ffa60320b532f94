import type { Expression } from "../engine/expression.ts";
import type { Field, Type, Value } from "../engine/types.ts";

export function literal(type: Type, value: Value): Expression {
  return { kind: "literal", type, value };
}

export function columnsOf(fields: readonly Field[]): Expression[] {
  return fields.map(({ type }, index) => ({ kind: "column", type, index }));
}

/** A call of a comparison or of `not`. */
export function condition(name: string, ...operands: Expression[]): Expression {
  return { kind: "call", type: "boolean", name, operands };
}

export function isNull(operand: Expression): Expression {
  return { kind: "is-null", type: "boolean", operand };
}

export function coalesce(operands: readonly Expression[]): Expression {
  return { kind: "coalesce", type: operands[0].type, operands };
}

export function castTo(type: Type, operand: Expression): Expression {
  return operand.type === type ? operand : { kind: "cast", type, operand };
}
