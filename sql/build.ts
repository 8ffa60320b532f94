import type { Expression } from "../engine/expression.ts";
import type { Field, Type, Value } from "../engine/types.ts";

export function literal(type: Type, value: Value): Expression {
  return { kind: "literal", type, value };
}

export function column(fields: readonly Field[], index: number): Expression {
  return { kind: "column", type: fields[index].type, index };
}

export function columnsOf(fields: readonly Field[]): Expression[] {
  return fields.map((_, index) => column(fields, index));
}

export function allOf(operands: readonly Expression[]): Expression {
  return operands.length === 1 ? operands[0] : { kind: "and", type: "boolean", operands };
}

export function anyOf(operands: readonly Expression[]): Expression {
  return operands.length === 1 ? operands[0] : { kind: "or", type: "boolean", operands };
}

/** The value, or the error that `failure` holds where it is not NULL. */
export function unlessFailed(failure: Expression, value: Expression): Expression {
  return coalesce([{ kind: "fail", type: value.type, operand: failure }, value]);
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
