import { type Batch, sliceBatch, takeRows } from "../engine/batch.ts";
import { isDataError } from "../engine/errors.ts";

/** The rows of a batch that work could be done on, with its result, and those that it could not. */
export interface Sifted<Result> {
  readonly passed?: { readonly rows: Batch; readonly result: Result };
  readonly failed?: { readonly rows: Batch; readonly reasons: readonly string[] };
}

/**
 * Does `work` on a batch. If a row's values make it fail, it finds those rows by halving, and does the work on the rest.
 * So `work` must treat each row by itself and keep no state.
 */
export function sift<Result>(batch: Batch, work: (rows: Batch) => Result): Sifted<Result> {
  const reasons = new Map<number, string>();
  const attempt = (start: number, end: number): { rows: Batch; result: Result } | undefined => {
    const rows = sliceBatch(batch, start, end);
    try {
      return { rows, result: work(rows) };
    } catch (error) {
      if (!isDataError(error)) throw error;
      if (rows.length <= 1) reasons.set(start, error.message);
      else {
        const middle = (start + end) >>> 1;
        attempt(start, middle);
        attempt(middle, end);
      }
    }
  };
  const whole = attempt(0, batch.length);
  if (whole) return { passed: whole };

  const failed = { rows: takeRows(batch, Int32Array.from(reasons.keys())), reasons: [...reasons.values()] };
  const rows = takeRows(batch, otherRows(reasons.keys(), batch.length));
  return { passed: rows.length > 0 ? { rows, result: work(rows) } : undefined, failed };
}

/** The row numbers below `length` that are not among `rows`, in order. */
export function otherRows(rows: Iterable<number>, length: number): Int32Array {
  const taken = new Uint8Array(length);
  for (const row of rows) taken[row] = 1;
  const others = new Int32Array(length);
  let count = 0;
  for (let row = 0; row < length; row++) if (!taken[row]) others[count++] = row;
  return others.subarray(0, count);
}
