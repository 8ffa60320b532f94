import type { Work } from "../pacer.ts";
import type { RowOrder } from "./row_order.ts";

const ROWS_PER_TURN = 4096;

/** Stable, in place. */
export function* mergeSort(rows: Int32Array, order: RowOrder): Work {
  const { length } = rows;
  let from = rows, to: Int32Array = new Int32Array(length);
  for (let width = 1; width < length; width *= 2) {
    for (let start = 0; start < length; start += 2 * width) {
      const middle = Math.min(start + width, length), end = Math.min(middle + width, length);
      for (let at = start, left = start, right = middle; at < end; at++) {
        to[at] = right === end || (left < middle && order(from[left], from[right]) <= 0) ? from[left++] : from[right++];
        if (at % ROWS_PER_TURN === 0) yield;
      }
    }
    [from, to] = [to, from];
  }
  if (from !== rows) rows.set(from);
}

/** Stable, and the quickest way for a few rows. */
export function insertionSort(rows: Int32Array, start: number, end: number, order: RowOrder): void {
  for (let next = start + 1; next < end; next++) {
    const row = rows[next];
    let at = next;
    for (; at > start && order(rows[at - 1], row) > 0; at--) rows[at] = rows[at - 1];
    rows[at] = row;
  }
}
