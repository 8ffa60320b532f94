import type { Document } from "mongodb";
import type { Int64, Type } from "../../engine/types.ts";
import { hasCommonYears, isEquality } from "./conditions.ts";
import { escapeRegex } from "./mongodb_template.ts";
import type { Bson } from "./mongodb_values.ts";
import { hasPlainText, type Known, type Pattern, type Test, valuesOf, writePattern } from "./predicate.ts";

export const NO_DOCUMENT: Document = { $expr: false };

const OPERATORS = { "<": "$lt", "<=": "$lte", ">": "$gt", ">=": "$gte" } as const;
const NUMBERS = ["int", "long", "double", "decimal"];
const SCALARS = [...NUMBERS, "bool", "date", "binData"];
/** As text, each of these starts with a bracket. */
const COMPOUNDS = [
  "array",
  "object",
  "regex",
  "timestamp",
  "javascript",
  "javascriptWithScope",
  "minKey",
  "maxKey",
  "dbPointer",
  "symbol",
];

/** For a field's type, the BSON types that the step converts to it. MongoDB compares those otherwise, so all are kept. */
const CONVERTED: Partial<Record<Type, readonly string[]>> = {
  string: [...SCALARS, ...COMPOUNDS, "objectId"],
  boolean: [...NUMBERS, "string"],
  integer: ["string", "bool", "date", "objectId"],
  number: ["string", "decimal", "date", "objectId"],
  decimal: ["string", "double", "date", "objectId"],
  timestamp: [...NUMBERS, "string"],
};

/** A filter that keeps every document whose value at that path passes the test, if one can be written. */
export function documentCondition(
  test: Test,
  segments: readonly (string | number)[],
  isCollated: boolean,
  bson: Bson,
): Document | undefined {
  // MongoDB would take a number for both a key and a position.
  if (segments.length === 0 || segments.some((segment) => /^(\d*$|\$)|[.\0]/.test(String(segment)))) return undefined;
  const path = segments.join("."), at = (condition: unknown): Document => ({ [path]: condition });
  if (test.kind === "null") {
    // MongoDB looks inside arrays, where the step finds nothing on the way, or a value at the end.
    const arrays = segments.map((_, i) => ({ [segments.slice(0, i + 1).join(".")]: { $type: "array" } }));
    return { $or: test.negated ? [at({ $ne: null }), ...arrays] : [at(null), at({ $type: "undefined" }), ...arrays] };
  }
  const converted = CONVERTED[test.type];
  if (!converted || !hasPlainText(test) || !hasCommonYears(test)) return undefined;
  if (test.kind === "like") {
    const regex = new bson.BSONRegExp(regexOf(test.pattern), "s");
    return { $or: [at(test.negated ? { $not: regex } : regex), at({ $type: converted })] };
  }
  const values = valuesOf(test).map((value) => bsonOf(value, test.type, bson));
  if (values.includes(undefined)) return undefined;
  if (test.type === "string" && isEquality(test)) {
    const texts = valuesOf(test) as string[];
    const ids = texts.filter((text) => /^[\da-f]{24}$/.test(text)).map((text) => new bson.ObjectId(text));
    const others = texts.some((text) => /^[[{"]/.test(text)) ? [...SCALARS, ...COMPOUNDS] : SCALARS;
    return { $or: [at({ $in: [...values, ...ids] }), at({ $type: others })] };
  }
  if (test.type === "string" && isCollated) return undefined;
  const others = [at({ $type: converted })];
  if (test.kind === "in") return { $or: [at({ [test.negated ? "$nin" : "$in"]: values }), ...others] };
  // Here NaN is the least number, and in the engine the greatest.
  if (test.type === "number" && test.operator[0] === ">") others.push(at(NaN));
  return { $or: [at({ [OPERATORS[test.operator]]: values[0] }), ...others] };
}

/** Nothing, if BSON cannot hold the value exactly. */
function bsonOf(value: Known, type: Type, bson: Bson): unknown {
  if (type === "integer") return bson.Long.fromBigInt(BigInt(value as Int64));
  if (type === "decimal") return String(value).length <= 34 ? bson.Decimal128.fromString(String(value)) : undefined;
  if (type !== "timestamp") return Number.isNaN(value) ? undefined : value;
  const micros = BigInt(value as Int64);
  return micros % 1000n === 0n ? new Date(Number(micros / 1000n)) : undefined;
}

/** Each part between two wildcards takes its earliest match for good, so that no pattern makes the search explode. */
function regexOf(pattern: Pattern): string {
  const [first, ...middle] = writePattern(pattern, ".", "%", escapeRegex).split("%");
  const last = middle.pop();
  return `^${first}${middle.map((part) => `(?>.*?${part})`).join("")}${last === undefined ? "" : `.*${last}`}\\z`;
}
