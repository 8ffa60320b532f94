import { type Batch, concatBatches, sliceBatch, takeRows } from "./batch.ts";
import { isDataError } from "./errors.ts";

/** Rows, and the result of the work on them. */
export interface Worked<Result> {
  readonly rows: Batch;
  readonly result: Result;
}

export interface Sifted<Result> {
  readonly passed?: Worked<Result>;
  readonly failed?: { readonly rows: Batch; readonly reasons: readonly string[] };
}

/**
 * Does `work` on a batch. If some rows' values make it fail, it finds them by halving, and `join`s the results of the
 * pieces between them. So `work` must treat each row by itself and keep no state. Arrays need no `join`.
 */
export function sift<Item>(batch: Batch, work: (rows: Batch) => Item[]): Sifted<Item[]>;
export function sift<Result>(
  batch: Batch,
  work: (rows: Batch) => Result,
  join: (pieces: readonly Worked<Result>[]) => Result,
): Sifted<Result>;
export function sift(
  batch: Batch,
  work: (rows: Batch) => unknown,
  join = (pieces: readonly Worked<unknown>[]): unknown => pieces.flatMap(({ result }) => result),
): Sifted<unknown> {
  const pieces: Worked<unknown>[] = [];
  const failures: number[] = [];
  const reasons: string[] = [];
  const attempt = (start: number, end: number): void => {
    const rows = sliceBatch(batch, start, end);
    try {
      pieces.push({ rows, result: work(rows) });
    } catch (error) {
      if (!isDataError(error)) throw error;
      if (rows.length > 1) {
        const middle = (start + end) >>> 1;
        attempt(start, middle);
        attempt(middle, end);
      } else {
        failures.push(start);
        reasons.push(error.message);
      }
    }
  };
  attempt(0, batch.length);
  if (pieces[0]?.rows === batch) return { passed: pieces[0] };
  // The work is not done again on the rows that passed, because with `random()` it might then fail on others.
  return {
    passed: pieces.length > 0
      ? { rows: takeRows(batch, otherRows(failures, batch.length)), result: join(pieces) }
      : undefined,
    failed: failures.length > 0 ? { rows: takeRows(batch, Int32Array.from(failures)), reasons } : undefined,
  };
}

/** Joins results that are batches. */
export function joinBatches(pieces: readonly Worked<Batch>[]): Batch {
  const fields = pieces[0].result.columns.map(({ type }) => ({ name: "", type }));
  return concatBatches(fields, pieces.map(({ result }) => result));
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
