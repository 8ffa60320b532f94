import { type Batch, BATCH_ROWS, concatBatches } from "../../engine/batch.ts";
import type { Field } from "../../engine/types.ts";
import type { Arrived } from "./log_storage.ts";

/** The same rows in fewer batches. Each batch has a fixed cost in the store, in memory and in every feed. */
export function joinArrived(fields: readonly Field[], arrived: readonly Arrived[]): Arrived[] {
  const runs: { batches: Batch[]; rows: number; arrivedAt: number }[] = [];
  for (const { batch, arrivedAt } of arrived) {
    const run = runs.at(-1);
    if (run?.arrivedAt === arrivedAt && run.rows + batch.length <= BATCH_ROWS && codedAlike(run.batches[0], batch)) {
      run.batches.push(batch);
      run.rows += batch.length;
    } else runs.push({ batches: [batch], rows: batch.length, arrivedAt });
  }
  return runs.map(({ batches, arrivedAt }) => ({ batch: concatBatches(fields, batches), arrivedAt }));
}

/** Otherwise joining them would spell out their strings. */
function codedAlike(one: Batch, other: Batch): boolean {
  return one.columns.every((column, i) => {
    const twin = other.columns[i];
    return column.encoding === "dictionary" && twin.encoding === "dictionary"
      ? column.dictionary === twin.dictionary
      : column.encoding === twin.encoding;
  });
}
