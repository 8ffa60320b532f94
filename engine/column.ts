import { Buffer } from "node:buffer";
import type { Type, Value } from "./types.ts";

/** One byte for each row, 1 where the value is NULL; `null` when none is. The value under a NULL is arbitrary. */
export type Nulls = Uint8Array | null;

/**
 * A value for each row. Booleans are 0 and 1 in a `Uint8Array`. Numbers, dates, integers and timestamps are in a
 * `Float64Array`; the last two move to a plain array once a value needs a `bigint`. Other types are plain arrays.
 *
 * The cache keeps small integers, dates and timestamps in an `Int32Array`, which a plan widens before it puts them out.
 */
export interface FlatColumn {
  readonly encoding: "flat";
  readonly type: Type;
  readonly nulls: Nulls;
  readonly values: FlatValues;
  /** Only cached columns have them. */
  readonly zones: Zones | undefined;
}
export type FlatValues = Float64Array | Int32Array | Uint8Array | Value[];

/** The least and greatest values that are not NULL. Both are NaN where a value is. */
export interface Zones {
  readonly least: number;
  readonly greatest: number;
  /** The least and then the greatest of each `ZONE_ROWS` rows. */
  readonly bounds: Float64Array;
}

/**
 * Strings that repeat. A dictionary holds each string once and only ever grows, so batches can share it and an
 * operator can remember what it worked out for each code.
 */
export interface DictionaryColumn {
  readonly encoding: "dictionary";
  readonly type: "string";
  readonly nulls: Nulls;
  readonly codes: Int32Array;
  readonly dictionary: readonly string[];
}

/** Payloads as they came from the network: row `i` is `bytes[offsets[i]..offsets[i + 1]]`, valid UTF-8 if a string. */
export interface BytesColumn {
  readonly encoding: "bytes";
  readonly type: "string" | "binary";
  readonly nulls: Nulls;
  readonly bytes: Uint8Array;
  readonly offsets: Uint32Array;
}

/** Immutable once built, so steps, caches and feeds share columns freely. */
export type Column = FlatColumn | DictionaryColumn | BytesColumn;

// Always built through these, so that each encoding has one hidden class.
export function flatColumn(type: Type, values: FlatValues, nulls: Nulls = null, zones?: Zones): FlatColumn {
  return { encoding: "flat", type, nulls, values, zones };
}

export function dictionaryColumn(
  codes: Int32Array,
  dictionary: readonly string[],
  nulls: Nulls = null,
): DictionaryColumn {
  return { encoding: "dictionary", type: "string", nulls, codes, dictionary };
}

export function bytesColumn(
  type: "string" | "binary",
  bytes: Uint8Array,
  offsets: Uint32Array,
  nulls: Nulls = null,
): BytesColumn {
  return { encoding: "bytes", type, nulls, bytes, offsets };
}

/** Storage for `length` values of a type, none of which needs a `bigint`. */
export function allocateValues(type: Type, length: number): FlatValues {
  switch (type) {
    case "boolean":
      return new Uint8Array(length);
    case "integer":
    case "number":
    case "date":
    case "timestamp":
      return new Float64Array(length);
    default:
      return new Array<Value>(length).fill(type === "string" ? "" : null);
  }
}

/** Builds a column from values that are already of its type. */
export function columnOf(type: Type, source: readonly Value[]): FlatColumn {
  let values = allocateValues(type, source.length) as Value[];
  let nulls: Nulls = null;
  for (let row = 0; row < source.length; row++) {
    const value = source[row];
    if (value === null) {
      (nulls ??= new Uint8Array(source.length))[row] = 1;
      continue;
    }
    if (typeof value === "bigint" && !Array.isArray(values)) values = Array.from(values);
    values[row] = value;
  }
  return flatColumn(type, values, nulls);
}

/** A column that has the same value in every row. */
export function constantColumn(type: Type, value: Value, length: number): Column {
  if (value === null) return flatColumn(type, allocateValues(type, length), new Uint8Array(length).fill(1));
  if (typeof value === "string") return dictionaryColumn(new Int32Array(length), [value]);
  const values = (typeof value === "bigint" ? new Array(length) : allocateValues(type, length)) as Value[];
  return flatColumn(type, values.fill(value));
}

/** One value. Too slow for a hot loop, which should read the arrays. */
export function valueAt(column: Column, row: number): Value {
  if (column.nulls?.[row]) return null;
  switch (column.encoding) {
    case "flat":
      return column.type === "boolean" ? column.values[row] === 1 : column.values[row];
    case "dictionary":
      return column.dictionary[column.codes[row]];
    case "bytes": {
      const { bytes, offsets } = column;
      const cell = Buffer.from(bytes.buffer, bytes.byteOffset + offsets[row], offsets[row + 1] - offsets[row]);
      return column.type === "string" ? cell.toString() : new Uint8Array(cell);
    }
  }
}

export function columnLength(column: Column): number {
  if (column.encoding === "flat") return column.values.length;
  return column.encoding === "dictionary" ? column.codes.length : column.offsets.length - 1;
}

/** The same values, one for each row. */
export function flatten(column: Column): FlatColumn {
  if (column.encoding === "flat") return column;
  const values = allocateValues(column.type, columnLength(column)) as Value[];
  for (let row = 0; row < values.length; row++) if (!column.nulls?.[row]) values[row] = valueAt(column, row);
  return flatColumn(column.type, values, column.nulls);
}
