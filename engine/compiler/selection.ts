import { type Batch, BATCH_ROWS, takeRows } from "../batch.ts";

/** Some of a batch's rows: the first `count` of `rows`, in ascending order. Filters pass this on instead of copying. */
export interface Selection {
  readonly batch: Batch;
  readonly rows: Int32Array;
  readonly count: number;
}

const EVERY_ROW = rowNumbers(BATCH_ROWS);

export function rowNumbers(length: number): Int32Array {
  const rows = new Int32Array(length);
  for (let row = 0; row < length; row++) rows[row] = row;
  return rows;
}

export function selectAll(batch: Batch): Selection {
  return { batch, rows: batch.length <= BATCH_ROWS ? EVERY_ROW : rowNumbers(batch.length), count: batch.length };
}

/** The selected rows as a batch of their own. */
export function gather({ batch, rows, count }: Selection): Batch {
  return count === batch.length ? batch : takeRows(batch, count === rows.length ? rows : rows.subarray(0, count));
}

/** Space for a number per row that is reused from call to call, so it must be done with before any `await`. */
export function scratchSpace(): (length: number) => Int32Array {
  let shared: Int32Array | undefined;
  return (length) => length <= BATCH_ROWS ? shared ??= new Int32Array(BATCH_ROWS) : new Int32Array(length);
}
