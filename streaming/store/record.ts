import { Buffer } from "node:buffer";
import { type Batch, concatBatches, sliceColumn, takeColumn } from "../../engine/batch.ts";
import { bytesColumn, type Column, columnOf, dictionaryColumn, flatColumn, valueAt } from "../../engine/column.ts";
import { SamovarError } from "../../engine/errors.ts";
import type { Field, Type, Value } from "../../engine/types.ts";
import { Decimal } from "../../engine/values/decimal.ts";
import { isConstant } from "./constant.ts";

/**
 * A record is the version and the length of a JSON header as two 32-bit integers, the header, and then the columns'
 * arrays in order, each starting at a multiple of 8. Everything is little-endian. Version 1 has no `constant`.
 */
const VERSION = 2;
/** Batches with fewer rows are stored as one. */
const SMALL_ROWS = 64;
const PADDING = new Uint8Array(7);

interface ColumnHeader {
  readonly type: Type;
  /** Every row is alike, and just one is stored. */
  readonly constant?: true;
  /** A byte for each row comes first. */
  readonly nulls?: true;
  /** The values themselves, for a column that has no array. */
  readonly values?: readonly (string | number | null)[];
  /** The array is then 32-bit codes. */
  readonly dictionary?: readonly string[];
  /** The arrays are then 32-bit offsets and the bytes. */
  readonly bytes?: true;
}

interface Header<About> {
  readonly about: About;
  readonly batches: readonly { readonly length: number; readonly columns: readonly ColumnHeader[] }[];
}

/** Some batches, and JSON that says what they are. */
export interface StoredBatches<About> {
  readonly about: About;
  readonly batches: readonly Batch[];
}

const padded = (bytes: number): number => bytes + 7 & ~7;

/** False for the few types that exist only inside a query. */
export function canStore({ columns }: Batch): boolean {
  return columns.every(({ type }) => type !== "interval" && type !== "collection");
}

/** The same rows, joined if their headers would outweigh them. */
export function compacted(fields: readonly Field[], batches: readonly Batch[]): readonly Batch[] {
  const rows = batches.reduce((sum, { length }) => sum + length, 0);
  return rows < SMALL_ROWS * batches.length ? [concatBatches(fields, batches)] : batches;
}

export function encodeRecord<About>(record: StoredBatches<About>): Uint8Array {
  // Not a `Buffer`, whose `slice` makes no copy.
  return new Uint8Array(Buffer.concat(recordParts(record)));
}

/** A record's bytes in order, most of them still in the columns' own memory. */
export function recordParts<About>({ about, batches }: StoredBatches<About>): Uint8Array[] {
  const arrays: ArrayBufferView[] = [];
  const header: Header<About> = {
    about,
    batches: batches.map(({ length, columns }) => ({
      length,
      columns: columns.map((column): ColumnHeader =>
        length > 1 && isConstant(column)
          ? { ...describe(sliceColumn(column, 0, 1), arrays), constant: true }
          : describe(column, arrays)
      ),
    })),
  };
  const json = Buffer.from(JSON.stringify(header)), parts: Uint8Array[] = [];
  for (const { buffer, byteOffset, byteLength } of [Uint32Array.of(VERSION, json.length), json, ...arrays]) {
    parts.push(new Uint8Array(buffer, byteOffset, byteLength));
    if (byteLength % 8) parts.push(PADDING.subarray(0, padded(byteLength) - byteLength));
  }
  return parts;
}

function describe(column: Column, arrays: ArrayBufferView[]): ColumnHeader {
  const { type } = column, nulls = column.nulls ? true : undefined;
  if (column.encoding === "flat" && Array.isArray(column.values)) {
    return { type, values: column.values.map((_, row) => asJson(valueAt(column, row))) };
  }
  if (column.nulls) arrays.push(column.nulls);
  if (column.encoding === "flat") {
    arrays.push(column.values as Float64Array);
    return { type, nulls };
  }
  if (column.encoding === "bytes") {
    const { bytes, offsets } = column, [first] = offsets;
    arrays.push(first ? offsets.map((offset) => offset - first) : offsets, bytes.subarray(first, offsets.at(-1)));
    return { type, nulls, bytes: true };
  }
  const { codes, dictionary } = usedPart(column.codes, column.dictionary, column.nulls);
  arrays.push(codes);
  return { type, nulls, dictionary };
}

/** For each code of a shared dictionary, its code in the record plus 1. All zeros between uses. */
let recoded = new Int32Array(1024);

function usedPart(
  shared: Int32Array,
  all: readonly string[],
  nulls: Uint8Array | null,
): { codes: Int32Array; dictionary: string[] } {
  if (recoded.length < all.length) recoded = new Int32Array(2 * all.length);
  const codes = new Int32Array(shared.length), used: number[] = [], known = recoded;
  for (let row = 0; row < codes.length; row++) {
    if (!nulls?.[row]) codes[row] = (known[shared[row]] ||= used.push(shared[row])) - 1;
  }
  for (const code of used) known[code] = 0;
  return { codes, dictionary: used.map((code) => all[code]) };
}

function asJson(value: Value): string | number | null {
  if (value === null || typeof value === "string" || Number.isSafeInteger(value)) {
    return value as string | number | null;
  }
  return value instanceof Uint8Array ? value.toBase64() : String(value);
}

function fromStored(type: Type, json: string | number | null): Value {
  if (typeof json !== "string" || type === "string") return json;
  if (type === "binary") return Uint8Array.fromBase64(json);
  return type === "decimal" ? Decimal.parse(json) : type === "number" ? Number(json) : BigInt(json);
}

/** The columns are copies, so that keeping one does not keep the whole record. */
export function decodeRecord<About>(record: Uint8Array): StoredBatches<About> {
  let at = 0;
  const take = (bytes: number): ArrayBuffer =>
    record.slice(at, (at += padded(bytes)) - padded(bytes) + bytes).buffer as ArrayBuffer;
  const [version, jsonBytes] = new Uint32Array(take(8));
  if (version < 1 || version > VERSION) {
    throw new SamovarError("not_supported", `A stored record has the unknown version ${version}`);
  }
  const header: Header<About> = JSON.parse(Buffer.from(take(jsonBytes)).toString());
  const columnFrom = ({ type, nulls: hasNulls, values, dictionary, bytes }: ColumnHeader, length: number): Column => {
    if (values) return columnOf(type, values.map((json) => fromStored(type, json)));
    const nulls = hasNulls ? new Uint8Array(take(length)) : null;
    if (dictionary) return dictionaryColumn(new Int32Array(take(4 * length)), dictionary, nulls);
    if (!bytes) {
      return flatColumn(
        type,
        type === "boolean" ? new Uint8Array(take(length)) : new Float64Array(take(8 * length)),
        nulls,
      );
    }
    const offsets = new Uint32Array(take(4 * length + 4));
    return bytesColumn(type as "string" | "binary", new Uint8Array(take(offsets[length])), offsets, nulls);
  };
  const batches = header.batches.map(({ length, columns }) => ({
    length,
    columns: columns.map((column) =>
      column.constant ? takeColumn(columnFrom(column, 1), new Int32Array(length)) : columnFrom(column, length)
    ),
  }));
  return { about: header.about, batches };
}
