import {
  allocateValues,
  type BytesColumn,
  bytesColumn,
  type Column,
  columnLength,
  columnOf,
  dictionaryColumn,
  flatColumn,
  flatten,
  type FlatValues,
  type Nulls,
  valueAt,
} from "./column.ts";
import { atOnce, type Work } from "./pacer.ts";
import type { Field, Value } from "./types.ts";
import { Collection } from "./values/collection.ts";

/** Rows, held as columns of equal length. Field names travel with the plan or step, not with each batch. */
export interface Batch {
  readonly length: number;
  readonly columns: readonly Column[];
  /** In a stream: which message of its batch each row came from, for as long as the steps can tell. */
  readonly messages?: Int32Array;
}

export type Batches = Iterable<Batch> | AsyncIterable<Batch>;

/** Sources and operators cut their output to about this many rows, which bounds the work between two yields. */
export const BATCH_ROWS = 16_384;

export function batchOf(fields: readonly Field[], rows: readonly (readonly Value[])[]): Batch {
  return { length: rows.length, columns: fields.map(({ type }, i) => columnOf(type, rows.map((row) => row[i]))) };
}

export function rowAt(batch: Batch, row: number): Value[] {
  return batch.columns.map((column) => valueAt(column, row));
}

export function rowsOf(batch: Batch): Value[][] {
  return Array.from({ length: batch.length }, (_, row) => rowAt(batch, row));
}

export function pickColumns(batch: Batch, indexes: readonly number[]): Batch {
  return { length: batch.length, columns: indexes.map((index) => batch.columns[index]), messages: batch.messages };
}

/** Rows `start` to `end`, sharing memory with the batch. */
export function sliceBatch(batch: Batch, start: number, end: number = batch.length): Batch {
  if (start === 0 && end === batch.length) return batch;
  return {
    length: end - start,
    columns: batch.columns.map((column) => sliceColumn(column, start, end)),
    messages: batch.messages?.subarray(start, end),
  };
}

export function sliceColumn(column: Column, start: number, end: number): Column {
  const nulls = column.nulls?.subarray(start, end);
  switch (column.encoding) {
    case "flat": {
      const { type, values } = column;
      return flatColumn(type, Array.isArray(values) ? values.slice(start, end) : values.subarray(start, end), nulls);
    }
    case "dictionary":
      return dictionaryColumn(column.codes.subarray(start, end), column.dictionary, nulls);
    case "bytes":
      return bytesColumn(column.type, column.bytes, column.offsets.subarray(start, end + 1), nulls);
  }
}

/** The batch in pieces of at most `rows` rows; none if it is empty. */
export function* splitBatch(batch: Batch, rows: number = BATCH_ROWS): Generator<Batch> {
  for (let start = 0; start < batch.length; start += rows) {
    yield sliceBatch(batch, start, Math.min(start + rows, batch.length));
  }
}

/** The given rows, in the given order. */
export function takeRows(batch: Batch, rows: Int32Array): Batch {
  const { columns, messages } = batch;
  return {
    length: rows.length,
    columns: columns.map((column) => takeColumn(column, rows)),
    messages: messages && rows.map((row) => messages[row]),
  };
}

// One loop for each kind of array, so that each stays monomorphic.
export function takeColumn(column: Column, rows: Int32Array): Column {
  const count = rows.length;
  const nulls = column.nulls && takeBytes(column.nulls, rows);
  if (column.encoding === "dictionary") {
    return dictionaryColumn(takeInt32(column.codes, rows), column.dictionary, nulls);
  }
  if (column.encoding === "bytes") {
    const from = column.offsets, offsets = new Uint32Array(count + 1);
    for (let i = 0; i < count; i++) offsets[i + 1] = offsets[i] + from[rows[i] + 1] - from[rows[i]];
    const bytes = new Uint8Array(offsets[count]);
    for (let i = 0; i < count; i++) bytes.set(column.bytes.subarray(from[rows[i]], from[rows[i] + 1]), offsets[i]);
    return bytesColumn(column.type, bytes, offsets, nulls);
  }
  const from = column.values;
  if (from instanceof Uint8Array) return flatColumn(column.type, takeBytes(from, rows), nulls);
  if (from instanceof Int32Array) return flatColumn(column.type, takeInt32(from, rows), nulls);
  if (from instanceof Float64Array) {
    const values = new Float64Array(count);
    for (let i = 0; i < count; i++) values[i] = from[rows[i]];
    return flatColumn(column.type, values, nulls);
  }
  const values = new Array<Value>(count);
  for (let i = 0; i < count; i++) values[i] = from[rows[i]];
  return flatColumn(column.type, values, nulls);
}

function takeInt32(from: Int32Array, rows: Int32Array): Int32Array {
  const values = new Int32Array(rows.length);
  let i = 0;
  // Four at a time, because a join does this for every row.
  for (const end = rows.length - 3; i < end; i += 4) {
    const a = from[rows[i]], b = from[rows[i + 1]], c = from[rows[i + 2]], d = from[rows[i + 3]];
    values[i] = a;
    values[i + 1] = b;
    values[i + 2] = c;
    values[i + 3] = d;
  }
  for (; i < rows.length; i++) values[i] = from[rows[i]];
  return values;
}

function takeBytes(from: Uint8Array, rows: Int32Array): Uint8Array {
  const bytes = new Uint8Array(rows.length);
  for (let i = 0; i < rows.length; i++) bytes[i] = from[rows[i]];
  return bytes;
}

/** All the batches' rows as one batch. */
export function concatBatches(fields: readonly Field[], batches: readonly Batch[]): Batch {
  return atOnce(concatenating(fields, batches));
}

/** `concatBatches`, for more rows than can be copied in one turn. */
export function* concatenating(fields: readonly Field[], batches: readonly Batch[]): Work<Batch> {
  if (batches.length <= 1) return batches[0] ?? batchOf(fields, []);
  const length = batches.reduce((sum, batch) => sum + batch.length, 0), columns: Column[] = [];
  for (const i of fields.keys()) columns.push(yield* concatColumns(batches.map((batch) => batch.columns[i]), length));
  return { length, columns };
}

function* concatColumns(parts: readonly Column[], length: number): Work<Column> {
  const [first] = parts;
  let nulls: Nulls = null;
  let at = 0;
  for (const part of parts) {
    if (part.nulls) (nulls ??= new Uint8Array(length)).set(part.nulls, at);
    at += columnLength(part);
  }
  if (first.encoding === "dictionary") {
    const shared = parts.flatMap((part) =>
      part.encoding === "dictionary" && part.dictionary === first.dictionary ? [part.codes] : []
    );
    if (shared.length === parts.length) {
      return dictionaryColumn(yield* copyInto(new Int32Array(length), shared), first.dictionary, nulls);
    }
  }
  if (parts.every((part) => part.encoding === "bytes")) return yield* concatBytes(parts, length, nulls);
  const typed = parts.every((part) => part.encoding === "flat" && !Array.isArray(part.values));
  const target = typed ? allocateValues(first.type, length) : new Array<Value>(length);
  return flatColumn(first.type, yield* copyInto(target, parts.values().map((part) => flatten(part).values)), nulls);
}

function* concatBytes(parts: readonly BytesColumn[], length: number, nulls: Nulls): Work<Column> {
  const offsets = new Uint32Array(length + 1);
  let row = 0;
  for (const { offsets: from } of parts) {
    const shift = offsets[row] - from[0];
    for (let i = 1; i < from.length; i++) offsets[++row] = from[i] + shift;
    yield;
  }
  const used = parts.map(({ bytes, offsets }) => bytes.subarray(offsets[0], offsets[offsets.length - 1]));
  return bytesColumn(parts[0].type, yield* copyInto(new Uint8Array(offsets[length]), used), offsets, nulls);
}

function* copyInto<Target extends FlatValues>(
  target: Target,
  parts: Iterable<FlatValues>,
): Work<Target> {
  let at = 0;
  for (const part of parts) {
    if (Array.isArray(target)) copyValues(target, at, part);
    else target.set(part as Float64Array, at);
    at += part.length;
    yield;
  }
  return target;
}

function copyValues(target: Value[], at: number, values: FlatValues): void {
  for (let i = 0; i < values.length; i++) target[at + i] = values[i];
}

/** About how much memory the rows take, for budgets. A dictionary is shared, so it is not counted. */
export function batchBytes(batch: Batch): number {
  let bytes = 64;
  for (const column of batch.columns) {
    bytes += 128 + (column.nulls ? batch.length : 0);
    if (column.encoding === "dictionary") bytes += column.codes.byteLength;
    else if (column.encoding === "bytes") bytes += column.offsets[batch.length] - column.offsets[0] + 4 * batch.length;
    else if (!Array.isArray(column.values)) bytes += column.values.byteLength + (column.zones?.bounds.byteLength ?? 0);
    else {
      for (const value of column.values) {
        if (value instanceof Collection) bytes += value.bytes;
        else bytes += typeof value === "string" || value instanceof Uint8Array ? 24 + value.length : 48;
      }
    }
  }
  return bytes;
}
