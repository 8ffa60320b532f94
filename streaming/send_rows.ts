import { type Batch, takeRows } from "../engine/batch.ts";
import { otherRows, sift } from "../engine/sift.ts";
import type { StepIo } from "../engine/step.ts";

/** Why the broker will never take a message, by its index among those sent. */
export type Refusals = Map<number, string>;

/** A producer's run: makes each batch's messages, sends them, rejects the rows that fail at either, and passes on the rest. */
export async function sendRows<Message>(
  io: StepIo,
  messagesOf: (rows: Batch) => Message[],
  send: (messages: readonly Message[]) => Promise<Refusals | void>,
): Promise<void> {
  for await (const batch of io.input) {
    if (batch.length === 0) continue;
    const { passed, failed } = sift(batch, messagesOf);
    const refusals = passed && await send(passed.result);
    if (failed) await io.reject(failed.rows, failed.reasons);
    if (!passed) continue;
    let { rows } = passed;
    if (refusals && refusals.size > 0) {
      const refused = Int32Array.from(refusals.keys()).sort();
      await io.reject(takeRows(rows, refused), Array.from(refused, (row) => refusals.get(row)!));
      rows = takeRows(rows, otherRows(refused, rows.length));
    }
    io.counters.output += rows.length;
    if (rows.length > 0) await io.emit(rows);
  }
}
