import { Buffer } from "node:buffer";
import type { Column } from "../../engine/column.ts";

/** Whether every row is plainly alike, as a batch's topic, time of receipt and headers often are. */
export function isConstant(column: Column): boolean {
  if (column.nulls) return column.nulls[0] === 1 && !column.nulls.includes(0);
  if (column.encoding === "dictionary") return hasOneValue(column.codes);
  return column.encoding === "flat" && !Array.isArray(column.values) && hasOneValue(column.values);
}

function hasOneValue(values: Int32Array | Float64Array | Uint8Array): boolean {
  if (!Object.is(values[0], values.at(-1))) return false;
  // Then the bytes equal themselves moved along by one value.
  const bytes = new Uint8Array(values.buffer, values.byteOffset, values.byteLength), width = values.BYTES_PER_ELEMENT;
  return Buffer.compare(bytes.subarray(width), bytes.subarray(0, -width)) === 0;
}
