import { didYouMean, quoted } from "../../engine/errors.ts";
import type { Expression } from "../../engine/expression.ts";
import type { Type } from "../../engine/types.ts";
import { canConvert } from "../../engine/values/convert.ts";
import { literal } from "../build.ts";
import type { TypeSyntax } from "../syntax.ts";
import { coerce, type Operand } from "./coercion.ts";
import { applyFunction } from "./functions.ts";
import type { Statement } from "./statement.ts";

const SPELLINGS: Record<Type, readonly string[]> = {
  string: ["text", "varchar", "character varying", "name"],
  boolean: ["bool"],
  integer: ["int", "bigint", "smallint", "int2", "int4", "int8"],
  number: ["double precision", "double", "float", "float4", "float8", "real"],
  decimal: ["numeric", "dec"],
  date: [],
  timestamp: ["timestamptz", "timestamp with time zone", "timestamp without time zone"],
  binary: ["bytea"],
};

const TYPES = new Map(
  Object.entries(SPELLINGS).flatMap(([type, others]) => [type, ...others].map((name) => [name, type as Type])),
);

export function bindCast(statement: Statement, operand: Operand, target: TypeSyntax): Expression {
  const { source } = statement;
  const type = TYPES.get(target.name);
  if (!type) {
    const message = `The type ${quoted(target.name)} is not supported${didYouMean(target.name, TYPES.keys())}`;
    throw source.error("not_supported", message, target);
  }
  if (operand.kind !== "untyped" && !canConvert(operand.type, type)) {
    throw source.error("type_mismatch", `Cannot convert ${operand.type} to ${type}`, target);
  }
  const converted = coerce(statement, operand, type);
  const { modifiers } = target;
  if (modifiers.length === 0) return converted;
  if (type === "decimal" && modifiers.length <= 2) {
    return applyFunction(statement, "round", [converted, literal("integer", modifiers[1] ?? 0)], target);
  }
  throw source.unsupported(`The type ${quoted(source.slice(target))}`, target);
}
