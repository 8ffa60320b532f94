import { type Batch, sliceBatch } from "../../engine/batch.ts";
import { isDataError, quoted } from "../../engine/errors.ts";
import type { PrepareContext, StepIo } from "../../engine/step.ts";

/** Whether the step's first input is a stream. Any other cannot be one: each batch would meet only some of its rows. */
export function readsStream(context: PrepareContext): boolean {
  const [first, ...tables] = context.inputs, endless = tables.find((input) => input.endless);
  if (!endless) return first.endless;
  const advice = first.endless
    ? "join two streams over a window, in a query"
    : `a stream must come first in "from", with ${quoted(first.step)} as the table`;
  throw context.problem(
    endless.path,
    `The rows of ${quoted(endless.step)} never end, so they cannot be a table; ${advice}`,
  );
}

/** What `make` gave for the stream's first batch, from inputs that are the same for every batch. */
export async function oncePerStream<T>(io: StepIo, key: object, make: () => Promise<T>): Promise<T> {
  const kept = await io.resource(key, async () => ({ value: await make(), [Symbol.asyncDispose]: async () => {} }));
  return kept.value;
}

/**
 * Puts out what `work` makes of a stream's rows, each of which it must treat by itself. Rows that make it fail are
 * found by halving and rejected, since trying their batch again would stop the stream for good.
 */
export async function emitOrReject(
  io: StepIo,
  rows: Batch,
  work: (rows: Batch) => AsyncIterable<Batch>,
): Promise<void> {
  let results: Batch[];
  try {
    results = await Array.fromAsync(work(rows));
  } catch (error) {
    if (!isDataError(error)) throw error;
    if (rows.length === 1) return await io.reject(rows, [error.message]);
    await emitOrReject(io, sliceBatch(rows, 0, rows.length >>> 1), work);
    return await emitOrReject(io, sliceBatch(rows, rows.length >>> 1), work);
  }
  for (const batch of results) await io.emit(batch);
}
