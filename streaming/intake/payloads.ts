import { isUtf8 } from "node:buffer";
import { type Batch, takeRows } from "../../engine/batch.ts";
import { type BytesColumn, bytesColumn } from "../../engine/column.ts";
import { otherRows } from "../../engine/sift.ts";

export const MAX_MESSAGE_BYTES = 16 * 2 ** 20;

/** The `message` column of these payloads. `null` is NULL, such as a Kafka tombstone. */
export function payloadColumn(payloads: readonly (Uint8Array | null)[]): BytesColumn {
  const offsets = new Uint32Array(payloads.length + 1);
  payloads.forEach((payload, row) => offsets[row + 1] = offsets[row] + (payload?.length ?? 0));
  const bytes = new Uint8Array(offsets[payloads.length]);
  payloads.forEach((payload, row) => payload && bytes.set(payload, offsets[row]));
  const nulls = payloads.includes(null) ? Uint8Array.from(payloads, (payload) => Number(payload === null)) : null;
  return bytesColumn("binary", bytes, offsets, nulls);
}

/** Sets aside the messages that are too large, or that should be text and are not, and gives the rest their type. */
export function checkPayloads(
  all: Batch,
  column: number,
  payload: "text" | "binary",
): { messages: Batch; failed?: { rows: Batch; reasons: string[] } } {
  const { bytes, offsets } = all.columns[column] as BytesColumn;
  const typed = ({ length, columns }: Batch): Batch => {
    const { bytes, offsets, nulls } = columns[column] as BytesColumn;
    return {
      length,
      columns: payload === "text" ? columns.with(column, bytesColumn("string", bytes, offsets, nulls)) : columns,
    };
  };
  if (bytes.length <= MAX_MESSAGE_BYTES && (payload === "binary" || isEachUtf8(bytes, offsets))) {
    return { messages: typed(all) };
  }
  const faults = new Map<number, string>();
  for (let row = 0; row < all.length; row++) {
    const message = bytes.subarray(offsets[row], offsets[row + 1]);
    if (message.length > MAX_MESSAGE_BYTES) faults.set(row, `The message is over ${MAX_MESSAGE_BYTES / 2 ** 20} MB`);
    else if (payload === "text" && !isUtf8(message)) {
      faults.set(row, 'The message is not UTF-8 text; "payload: binary" would take it');
    }
  }
  return {
    messages: typed(takeRows(all, otherRows(faults.keys(), all.length))),
    failed: { rows: takeRows(all, Int32Array.from(faults.keys())), reasons: [...faults.values()] },
  };
}

/** Valid as a whole, with no character that straddles two messages. */
function isEachUtf8(bytes: Uint8Array, offsets: Uint32Array): boolean {
  for (let row = 0; offsets[row] < bytes.length; row++) if ((bytes[offsets[row]] & 0xc0) === 0x80) return false;
  return isUtf8(bytes);
}
