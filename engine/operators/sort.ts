import { type Batch, BATCH_ROWS, concatBatches, pickColumns, rowAt, takeRows } from "../batch.ts";
import type { Column } from "../column.ts";
import { compileFilter } from "../compiler/filter.ts";
import { gather, rowNumbers, selectAll } from "../compiler/selection.ts";
import type { SortPlan } from "../plan.ts";
import type { Field } from "../types.ts";
import { comesBefore, type RowOrder, rowOrder } from "./row_order.ts";
import type { Operator, Run } from "./run.ts";

export function sortOperator({ fields, keys, limit = Infinity }: SortPlan, input: Operator): Operator {
  const types = fields.map(({ type }) => type);
  return async function* (run): AsyncGenerator<Batch> {
    if (limit === 0) return;
    let held: Batch[] = [], heldRows = 0;
    /** Once a top-N has its N rows, this drops those that cannot displace the last of them. */
    let contenders: ReturnType<typeof compileFilter> | undefined;
    for await (const batch of input(run)) {
      if (heldRows >= limit + Math.max(limit, BATCH_ROWS / 16)) {
        const all = await collect(fields, held, run);
        const best = takeRows(all, await sortRows(all.length, rowOrder(all, keys), limit, run));
        [held, heldRows] = [[best], limit];
        contenders = compileFilter(comesBefore(rowAt(best, limit - 1), types, keys));
      }
      const kept = contenders ? gather(contenders(selectAll(batch), run.context.evaluation)) : batch;
      if (kept.length > 0) held.push(kept);
      heldRows += kept.length;
    }
    const all = await collect(fields, held.splice(0), run);
    const rows = await sortRows(all.length, rowOrder(all, keys), limit, run);
    for (let start = 0; start < rows.length; start += BATCH_ROWS) {
      await run.pause();
      yield takeRows(all, rows.length <= BATCH_ROWS ? rows : rows.subarray(start, start + BATCH_ROWS));
    }
  };
}

/** The batches as one, copied a column at a time so that the run can pause in between. */
async function collect(fields: readonly Field[], batches: readonly Batch[], run: Run): Promise<Batch> {
  if (batches.length === 1) return batches[0];
  const columns: Column[] = [];
  for (const [index, field] of fields.entries()) {
    columns.push(concatBatches([field], batches.map((batch) => pickColumns(batch, [index]))).columns[0]);
    await run.pause();
  }
  return { length: batches.reduce((sum, { length }) => sum + length, 0), columns };
}

/** The first `limit` row numbers in order, ties as they came. */
async function sortRows(length: number, order: RowOrder, limit: number, run: Run): Promise<Int32Array> {
  const sort = new MergeSort(length, order, limit);
  while (!sort.advance(BATCH_ROWS)) await run.pause();
  return limit < length ? sort.rows.slice(0, limit) : sort.rows;
}

/** A bottom-up merge sort that can stop anywhere. It keeps only the first `limit` rows of each run. */
class MergeSort {
  rows: Int32Array;
  #merged: Int32Array;
  #width = 1;
  /** Where the two runs being merged start, and how many rows have been taken from each. */
  #start = 0;
  #takenLeft = 0;
  #takenRight = 0;

  constructor(readonly length: number, readonly order: RowOrder, readonly limit: number) {
    this.rows = rowNumbers(length);
    this.#merged = new Int32Array(length);
  }

  /** Moves at most `budget` rows. Returns whether `rows` is sorted. */
  advance(budget: number): boolean {
    while (this.#width < this.length) {
      if (budget === 0) return false;
      budget -= this.#merge(budget);
      if (this.#start < this.length) continue;
      [this.rows, this.#merged] = [this.#merged, this.rows];
      this.#width *= 2;
      this.#start = 0;
    }
    return true;
  }

  #merge(budget: number): number {
    const { rows, order, length } = this, merged = this.#merged, start = this.#start;
    const middle = Math.min(start + this.#width, length), end = Math.min(middle + this.#width, length);
    const full = start + Math.min(end - start, this.limit);
    let left = start + this.#takenLeft, right = middle + this.#takenRight;
    const from = left + this.#takenRight, to = Math.min(full, from + budget);
    for (let at = from; at < to; at++) {
      merged[at] = right === end || (left < middle && order(rows[left], rows[right]) <= 0)
        ? rows[left++]
        : rows[right++];
    }
    if (to === full) this.#start = end;
    this.#takenLeft = to === full ? 0 : left - start;
    this.#takenRight = to === full ? 0 : right - middle;
    return to - from;
  }
}
