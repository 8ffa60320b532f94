import type * as Mongo from "mongodb";
import type { DeclaredField } from "../../engine/field_declaration.ts";
import { parseJsonPath } from "../../engine/json_path.ts";
import { isRecord } from "../../engine/raw_options.ts";
import type { Type, Value } from "../../engine/types.ts";
import { Decimal } from "../../engine/values/decimal.ts";
import { parseInt64 } from "../../engine/values/int64.ts";
import { timestampFromMillis } from "../../engine/values/time.ts";
import { unfit } from "./database.ts";
import type { Known } from "./predicate.ts";
import { commonType, fit } from "./values.ts";

export type Bson = typeof Mongo.BSON;

/** A value of a document that was read without `promoteValues`, so that each number still shows its type. */
function typed(value: unknown, bson: Bson): [Type, Known] {
  if (typeof value === "string") return ["string", value];
  if (typeof value === "boolean") return ["boolean", value];
  if (value instanceof bson.Int32) return ["integer", value.value];
  if (value instanceof bson.Double) return ["number", value.value];
  if (value instanceof bson.Long && !(value instanceof bson.Timestamp)) {
    return ["integer", parseInt64(value.toString())];
  }
  if (value instanceof bson.Decimal128) return ["decimal", Decimal.parse(value.toString())];
  if (value instanceof bson.ObjectId || value instanceof bson.UUID) return ["string", value.toString()];
  if (value instanceof bson.Binary) return ["binary", new Uint8Array(value.value())];
  if (value instanceof Date) {
    const year = value.getUTCFullYear();
    if (!(year >= 1 && year <= 9999)) throw unfit("The date is outside the years 0001 to 9999");
    return ["timestamp", timestampFromMillis(value.getTime())];
  }
  const exactly = (inner: unknown): unknown =>
    inner instanceof bson.Long && !Number.isSafeInteger(inner.toNumber())
      ? inner.toExtendedJSON({ relaxed: false })
      : inner;
  return ["string", bson.EJSON.stringify(mapValues(value, exactly))];
}

function mapValues(value: unknown, map: (value: unknown) => unknown): unknown {
  if (Array.isArray(value)) return value.map((item) => mapValues(item, map));
  if (!isRecord(value)) return map(value);
  return Object.fromEntries(Object.entries(value).map(([key, inner]) => [key, mapValues(inner, map)]));
}

export function segmentsOf({ name, path }: DeclaredField): readonly (string | number)[] {
  return path === undefined ? [name] : parseJsonPath(path).segments;
}

/** A path does not reach through an array, except by position. What it does not find is NULL. */
export function documentReader(field: DeclaredField, bson: Bson, timeZone: string): (document: unknown) => Value {
  const segments = segmentsOf(field);
  return (value) => {
    for (const segment of segments) {
      const holds = typeof segment === "number" ? Array.isArray(value) : isRecord(value);
      if (!holds || !Object.hasOwn(value as object, segment)) return null;
      value = Reflect.get(value as object, segment);
    }
    if (value === null || value === undefined) return null;
    const [type, known] = typed(value, bson);
    return fit(known, type, field, timeZone);
  };
}

/** A field for each top-level key of these documents. */
export function fieldsOfDocuments(documents: readonly Mongo.Document[], bson: Bson): DeclaredField[] {
  const seen = new Map<string, Set<Type>>();
  for (const [name, value] of documents.flatMap((document) => Object.entries(document))) {
    if (!seen.has(name)) seen.set(name, new Set());
    if (value === null || value === undefined) continue;
    // These two may hold what cannot be read, which is a matter for that row alone.
    const type = value instanceof Date
      ? "timestamp"
      : value instanceof bson.Decimal128
      ? "decimal"
      : typed(value, bson)[0];
    seen.get(name)!.add(type);
  }
  return Array.from(seen, ([name, types]) => ({ name, type: commonType(types) }));
}
