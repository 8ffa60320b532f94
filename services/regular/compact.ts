import { type Batch, BATCH_ROWS, batchBytes, concatBatches, splitBatch } from "../../engine/batch.ts";
import { pause } from "../../engine/pacer.ts";
import { StringCoders } from "../../engine/string_coders.ts";
import type { Field } from "../../engine/types.ts";
import { withZones } from "../../engine/zones.ts";

/** The same rows in the form that is quickest to query: full batches, with repeated strings coded and numbers measured. */
export async function compact(fields: readonly Field[], batches: readonly Batch[]): Promise<Batch[]> {
  const coders = new StringCoders(fields);
  const full: Batch[] = [];
  for (let from = 0, to = 0, rows = 0; to < batches.length;) {
    rows += batches[to++].length;
    if (rows + (batches[to]?.length ?? Infinity) <= BATCH_ROWS) continue;
    for (const piece of splitBatch(concatBatches(fields, batches.slice(from, to)))) {
      full.push({ length: piece.length, columns: coders.code(piece).columns.map(withZones) });
      await pause();
    }
    [from, rows] = [to, 0];
  }
  return full;
}

/** The memory that keeping these batches takes, with their dictionaries. */
export function bytesKept(batches: readonly Batch[]): number {
  const dictionaries = new Set(
    batches.flatMap(({ columns }) => columns.flatMap((c) => c.encoding === "dictionary" ? [c.dictionary] : [])),
  );
  let bytes = batches.reduce((sum, batch) => sum + batchBytes(batch), 1024);
  for (const dictionary of dictionaries) for (const text of dictionary) bytes += 24 + text.length;
  return bytes;
}
