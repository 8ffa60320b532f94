import { isUtf8 } from "node:buffer";
import type { Batch } from "../../engine/batch.ts";
import { bytesColumn, type Column, constantColumn } from "../../engine/column.ts";
import type { Field } from "../../engine/types.ts";

const isAmong = (fields: readonly Field[]) => ({ name, type }: Field): boolean =>
  fields.some((other) => other.name === name && other.type === type);

/** Whether rows stored under one definition still mean the same under another, which has only added or removed fields. */
export function fits(stored: readonly Field[], wanted: readonly Field[]): boolean {
  return stored.every(isAmong(wanted)) || wanted.every(isAmong(stored));
}

/** Stored rows as rows of the wanted fields, by name. A field that they lack is NULL. */
export function aligned(batch: Batch, stored: readonly Field[], wanted: readonly Field[]): Batch {
  const columnFor = ({ name, type }: Field): Column => {
    const column = batch.columns[stored.findIndex((field) => field.name === name)];
    if (column?.type === type) return column;
    // A consumer's payload, changed between text and binary.
    if (column?.encoding === "bytes" && (type === "binary" || (type === "string" && isUtf8(column.bytes)))) {
      return bytesColumn(type, column.bytes, column.offsets, column.nulls);
    }
    return constantColumn(type, null, batch.length);
  };
  return { length: batch.length, columns: wanted.map(columnFor) };
}
