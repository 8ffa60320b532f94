import type { Column } from "../column.ts";
import type { Work } from "../pacer.ts";
import { sortRows } from "./radix_sort.ts";
import { ranksOf } from "./sort_words.ts";

/** What `FrameMiddle` needs for each row. */
export const MIDDLE_BYTES_PER_ROW = 24;

/** Finds the middle rows of a moving frame in logarithmic time, by counting its values' ranks in a Fenwick tree. */
export class FrameMiddle {
  readonly #counts: Int32Array;
  #size = 0;
  #start = 0;
  #end = 0;

  private constructor(readonly column: Column, readonly sorted: Int32Array, readonly ranks: Int32Array) {
    this.#counts = new Int32Array(sorted.length + 1);
  }

  static *of(column: Column, length: number): Work<FrameMiddle> {
    const sorted = yield* sortRows({ length, columns: [column] }, [{
      column: 0,
      descending: false,
      nullsFirst: false,
    }]);
    return new FrameMiddle(column, sorted, yield* ranksOf(sorted));
  }

  /** Moves one end of the frame a row towards its place. Returns false once both are there. */
  step(start: number, end: number): boolean {
    if (this.#end < end) this.#count(this.#end++, 1);
    else if (this.#start > start) this.#count(--this.#start, 1);
    else if (this.#start < start) this.#count(this.#start++, -1);
    else if (this.#end > end) this.#count(--this.#end, -1);
    else return false;
    return true;
  }

  /** None, one or two rows, whose median is the frame's. */
  rows(): number[] {
    const size = this.#size, half = size >> 1;
    return size === 0 ? [] : size % 2 === 1 ? [this.#nth(half)] : [this.#nth(half - 1), this.#nth(half)];
  }

  #count(row: number, change: number): void {
    if (this.column.nulls?.[row]) return;
    this.#size += change;
    for (let at = this.ranks[row] + 1; at < this.#counts.length; at += at & -at) this.#counts[at] += change;
  }

  #nth(skipped: number): number {
    const counts = this.#counts;
    let rank = 0;
    for (let stride = 1 << 31 - Math.clz32(counts.length); stride > 0; stride >>= 1) {
      if (rank + stride < counts.length && counts[rank + stride] <= skipped) skipped -= counts[rank += stride];
    }
    return this.sorted[rank];
  }
}
