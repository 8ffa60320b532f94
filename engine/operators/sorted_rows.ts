import { type Batch, BATCH_ROWS, batchBytes, concatenating, takeRows } from "../batch.ts";
import { flatten } from "../column.ts";
import type { MemoryBudget } from "../memory.ts";
import type { Work } from "../pacer.ts";
import type { SortKey } from "../plan.ts";
import type { Field } from "../types.ts";
import { SORT_BYTES_PER_ROW, sortRows } from "./radix_sort.ts";

export interface SortedRows {
  readonly all: Batch;
  /** Row numbers of `all`, in order. */
  readonly order: Int32Array;
}

/** Gathers rows to be sorted, and charges for them as they come. */
export class SortBuffer {
  rows = 0;
  readonly #batches: Batch[] = [];
  #bytes = 0;

  constructor(readonly fields: readonly Field[], readonly keys: readonly SortKey[], readonly memory: MemoryBudget) {}

  add({ length, columns }: Batch): void {
    if (length === 0) return;
    const isKey = (index: number): boolean => this.keys.some(({ column }) => column === index);
    const batch = {
      length,
      columns: columns.map((column, i) => column.encoding === "bytes" && isKey(i) ? flatten(column) : column),
    };
    // The batches and their joined copy are both alive for a while.
    this.memory.resize(this.#bytes += 2 * batchBytes(batch) + SORT_BYTES_PER_ROW * length);
    this.#batches.push(batch);
    this.rows += length;
  }

  /** Empties the buffer. The charge stays until rows are next added. */
  *sort(limit = Infinity): Work<SortedRows> {
    this.rows = this.#bytes = 0;
    const all = yield* concatenating(this.fields, this.#batches.splice(0));
    return { all, order: yield* sortRows(all, this.keys, limit) };
  }
}

export function* inOrder({ all, order }: SortedRows): Generator<Batch> {
  for (let start = 0; start < order.length; start += BATCH_ROWS) {
    yield takeRows(all, order.subarray(start, start + BATCH_ROWS));
  }
}
