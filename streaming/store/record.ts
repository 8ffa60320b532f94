import { Buffer } from "node:buffer";
import type { Batch } from "../../engine/batch.ts";
import { bytesColumn, type Column, columnOf, dictionaryColumn, flatColumn, valueAt } from "../../engine/column.ts";
import { SamovarError } from "../../engine/errors.ts";
import type { Type, Value } from "../../engine/types.ts";
import { Decimal } from "../../engine/values/decimal.ts";

/**
 * A record is the version and the length of a JSON header as two 32-bit integers, the header, and then the columns'
 * arrays in order, each starting at a multiple of 8. Everything is little-endian.
 */
const VERSION = 1;

interface ColumnHeader {
  readonly type: Type;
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

export function encodeRecord<About>({ about, batches }: StoredBatches<About>): Uint8Array {
  const arrays: ArrayBufferView[] = [];
  const header: Header<About> = {
    about,
    batches: batches.map(({ length, columns }) => ({
      length,
      columns: columns.map((column) => describe(column, arrays)),
    })),
  };
  const json = Buffer.from(JSON.stringify(header));
  arrays.unshift(Uint32Array.of(VERSION, json.length), json);
  const record = new Uint8Array(arrays.reduce((bytes, array) => bytes + padded(array.byteLength), 0));
  let at = 0;
  for (const { buffer, byteOffset, byteLength } of arrays) {
    record.set(new Uint8Array(buffer, byteOffset, byteLength), at);
    at += padded(byteLength);
  }
  return record;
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
  if (version !== VERSION) {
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
    columns: columns.map((column) => columnFrom(column, length)),
  }));
  return { about: header.about, batches };
}
