import { didYouMean, quoted } from "../../engine/errors.ts";
import type { Expression } from "../../engine/expression.ts";
import { intervalTruncation } from "../../engine/functions/time_fields.ts";
import type { Type } from "../../engine/types.ts";
import { canConvert } from "../../engine/values/convert.ts";
import { parseInterval, timeUnitNamed } from "../../engine/values/interval_text.ts";
import { literal } from "../build.ts";
import type { ExpressionSyntax, SyntaxOf, TypeSyntax } from "../syntax.ts";
import { coerce, type Operand } from "./coercion.ts";
import { applyFunction } from "./functions.ts";
import type { Statement } from "./statement.ts";

const ZONELESS = ["timestamp", "timestamp without time zone", "datetime"];

const SPELLINGS: Record<Exclude<Type, "collection">, readonly string[]> = {
  string: ["text", "varchar", "character varying", "char varying", "nvarchar", "name", "json", "jsonb"],
  boolean: ["bool"],
  integer: ["int", "bigint", "smallint", "int2", "int4", "int8", "oid", "signed", "signed integer"],
  number: ["double precision", "double", "float", "float4", "float8", "real"],
  decimal: ["numeric", "dec"],
  date: [],
  timestamp: ["timestamptz", "timestamp with time zone", ...ZONELESS],
  binary: ["bytea", "blob"],
  interval: [],
  "local timestamp": [],
};

const TYPES = new Map(
  Object.entries(SPELLINGS).flatMap(([type, others]) => [type, ...others].map((name) => [name, type as Type])),
);

export function isTextType({ name }: TypeSyntax): boolean {
  return TYPES.get(name) === "string";
}

export function bindCast(statement: Statement, operand: Operand, target: TypeSyntax): Expression {
  const { source } = statement, { name, modifiers } = target;
  const named = TYPES.get(name);
  if (!named) {
    const message = `The type ${quoted(name)} is not supported${didYouMean(name, TYPES.keys())}`;
    throw source.error("not_supported", message, target);
  }
  const type = typeFor(operand.type, named, name);
  if (operand.kind !== "untyped" && !canConvert(operand.type, type)) {
    throw source.error("type_mismatch", `Cannot convert ${operand.type} to ${type}`, target);
  }
  const converted = coerce(statement, operand, type), [size, scale = 0] = modifiers;
  const fitted = (by: string, ...sizes: number[]): Expression =>
    applyFunction(statement, by, [converted, ...sizes.map((value) => literal("integer", value))], target);
  if (modifiers.length === 0) return converted;
  if (type === "decimal" && modifiers.length <= 2 && size > 0) return fitted("fit_decimal", size, scale);
  if (modifiers.length === 1 && size > 0) {
    if (name.includes("var")) return fitted("left", size);
    if (name === "float" || (named === "timestamp" && size === 6)) return converted;
  }
  throw source.unsupported(`The type ${quoted(source.slice(target))}`, target);
}

/** A clock's reading stays one when it is cast to `timestamp`, and a count since the epoch is always an instant. */
function typeFor(from: Operand["type"], to: Type, name: string): Type {
  if (from === "local timestamp" && ZONELESS.includes(name)) return from;
  return to === "local timestamp" && from !== "unknown" && !canConvert(from, to) ? "timestamp" : to;
}

/** `TIMESTAMP '…'` is an instant in the project's zone, except that before AT TIME ZONE it is a clock's reading. */
export function withoutZone(node: ExpressionSyntax): ExpressionSyntax {
  if (node.kind === "cast" && ZONELESS.includes(node.type.name)) {
    return { ...node, type: { ...node.type, name: "local timestamp" } };
  }
  if (node.kind === "call" && node.name === "date_trunc" && node.operands.length === 2) {
    return { ...node, operands: [node.operands[0], withoutZone(node.operands[1])] };
  }
  const movesIt = node.kind === "binary" && (node.operator === "+" || node.operator === "-");
  return movesIt && node.left.kind !== "binary" ? { ...node, left: withoutZone(node.left) } : node;
}

/** A unit after the quotes is that of a bare number, and drops whatever is smaller. */
export function bindInterval({ source }: Statement, node: SyntaxOf<"interval">): Expression {
  const unit = timeUnitNamed(node.unit ?? "second")!,
    interval = source.placing(node, () => parseInterval(node.text, unit));
  return literal("interval", unit === "second" ? interval : intervalTruncation(unit)(interval));
}
