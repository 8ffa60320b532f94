import { type Batch, batchBytes, sliceBatch, splitBatch } from "../../engine/batch.ts";
import { valueAt } from "../../engine/column.ts";
import type { Int64, Type, Value } from "../../engine/types.ts";
import { type Conversion, fromJson, toJson } from "../../engine/values/convert.ts";
import { addInt64 } from "../../engine/values/int64.ts";
import { checkTimestamp, splitTimestamp, timestampFromMillis } from "../../engine/values/time.ts";

const PIECE_ROWS = 1024;
const PIECE_BYTES = 256 * 1024;

/** The batch in pieces that take little of a script's memory. */
export function* piecesOf(batch: Batch): Generator<Batch> {
  for (const piece of splitBatch(batch, PIECE_ROWS)) {
    if (piece.length === 1 || bytesOf(piece) <= PIECE_BYTES) yield piece;
    else {
      yield* piecesOf(sliceBatch(piece, 0, piece.length >> 1));
      yield* piecesOf(sliceBatch(piece, piece.length >> 1));
    }
  }
}

/** A dictionary's strings are written out for every row. */
function bytesOf(batch: Batch): number {
  let bytes = batchBytes(batch);
  for (const column of batch.columns) {
    if (column.encoding === "dictionary") {
      for (const code of column.codes) bytes += column.dictionary[code]?.length ?? 0;
    }
  }
  return bytes;
}

/** The rows in the form that guest.js reads. */
export function encodeRows({ length, columns }: Batch): string {
  return JSON.stringify(
    Array.from({ length }, (_, row) => columns.map((column) => encodeCell(valueAt(column, row), column.type))),
  );
}

export function encodeCell(value: Value, type: Type): unknown {
  if (value === null) return null;
  if (type === "binary") return Array.from(value as Uint8Array);
  if (type !== "timestamp") return Object.is(value, -0) ? "-0" : toJson(value, type);
  const { seconds, micros } = splitTimestamp(value as Int64);
  return [seconds * 1000 + Math.floor(micros / 1000), micros % 1000];
}

/** A value from the form that guest.js writes. A script can tamper with that, so nothing about it is assumed. */
export function decodeCell(cell: unknown, type: Type, conversion: Conversion): Value {
  if (type === "integer" && Number.isSafeInteger(cell)) return cell as number;
  if (Array.isArray(cell) && type === "binary") return Uint8Array.from(cell);
  if (Array.isArray(cell) && type === "timestamp") {
    const [millis, micros] = cell.map((part) => decodeCell(part, "integer", conversion) as Int64 | null);
    return checkTimestamp(addInt64(timestampFromMillis(Number(millis)), micros ?? 0));
  }
  return fromJson(cell, type, conversion);
}
