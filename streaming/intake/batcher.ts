import { type Batch, batchBytes, concatBatches, sliceBatch } from "../../engine/batch.ts";
import type { BatchTriggers, Position } from "../../engine/endless_step.ts";
import type { Field } from "../../engine/types.ts";
import type { Chunk } from "./spool.ts";

/** A batch closes at this size whatever its settings, so that no setting can exhaust memory. */
export const MAX_BATCH_BYTES = 64 * 2 ** 20;
const MAX_SPOOL_PATIENCE_MS = 100;
/** A timer fires a millisecond or two late, and the sync after it takes about one more. */
const SYNC_LEAD_MS = 3;

/**
 * How long work may be put off, so that more messages share the fixed cost of a read or a sync. It is a small part of
 * the delay that the batch's duration allows.
 */
export function gatherMs(triggers?: BatchTriggers): number {
  return Math.min(Math.max(Math.floor((triggers?.duration ?? 0) / 4), 2), 25);
}

/**
 * How long messages may wait for others to share their sync: a tenth of the duration, and never past its next multiple.
 * A batch of few rows asks for promptness as a short one does, so each row counts as a millisecond.
 */
export function spoolPatience({ rows, duration }: BatchTriggers, now: number): number {
  if (!duration) return 0;
  const allowed = Math.floor(Math.min(duration, rows || Infinity) / 10);
  return Math.min(allowed, MAX_SPOOL_PATIENCE_MS, slackBeforeCut(duration, now));
}

/** How long a sync can be put off and still be done by the next cut by time, where windows end. */
function slackBeforeCut(duration: number, now: number): number {
  return Math.max(duration - now % duration - SYNC_LEAD_MS, 0);
}

/**
 * How long a batch's rows may wait to share a sync. After a full one more messages are likely, and their sync with them.
 * One that was cut by time does not wait, because a window may have ended with it.
 */
export function commitPatience(triggers: BatchTriggers | undefined, rows: number | undefined, now: number): number {
  if (!triggers?.duration || !rows) return gatherMs(triggers);
  if (rows !== triggers.rows) return 0;
  return Math.min(gatherMs(triggers) + spoolPatience(triggers, now), slackBeforeCut(triggers.duration, now));
}

export interface ClosedBatch {
  readonly batch: Batch;
  readonly arrivedAt: number;
  /** Where the source stands after the chunks that end in this batch. */
  readonly position?: Position;
  /** The stream's time, if that is not its arrival. */
  readonly time?: number;
}

/**
 * Cuts messages into batches. The cut by time falls just before each multiple of the duration, and goes by when
 * messages were received, so neither a backlog nor a restart misdates anything. Without triggers, a chunk is a batch.
 */
export class Batcher {
  readonly closed: ClosedBatch[] = [];
  readonly #fields: readonly Field[];
  readonly #triggers?: BatchTriggers;
  #parts: Batch[] = [];
  #rows = 0;
  #bytes = 0;
  #position?: Position;
  #deadline = Infinity;

  constructor(fields: readonly Field[], triggers?: BatchTriggers) {
    this.#fields = fields;
    this.#triggers = triggers;
  }

  /** When the open batch is due. */
  get deadline(): number {
    return this.#deadline;
  }

  add({ messages, receivedAt, position, time }: Chunk): void {
    this.catchUp(receivedAt);
    const { rows = 0, duration = 0 } = this.#triggers ?? {};
    let at = 0;
    do {
      const part = sliceBatch(messages, at, Math.min(messages.length, rows ? at + rows - this.#rows : Infinity));
      if (part.length) this.#parts.push(part);
      this.#rows += part.length;
      this.#bytes += part.length && batchBytes(part);
      at += part.length;
      if (at === messages.length && position) this.#position = { ...this.#position, ...position };
      // A position with no messages before it has nothing to wait for.
      const due = this.#rows
        ? !(rows || duration) || this.#rows === rows || this.#bytes >= MAX_BATCH_BYTES
        : this.#position;
      if (due) this.#cut(receivedAt, time);
    } while (at < messages.length);
    if (duration && this.#rows) this.#deadline = (Math.floor(receivedAt / duration) + 1) * duration;
  }

  /** No message still to come was received before `now`. */
  catchUp(now: number): void {
    if (now >= this.#deadline) this.#cut(this.#deadline - 1);
  }

  /** Closes the open batch early. */
  flush(now: number): void {
    this.catchUp(now);
    if (this.#rows) this.#cut(now);
  }

  #cut(arrivedAt: number, time?: number): void {
    this.closed.push({ batch: concatBatches(this.#fields, this.#parts), arrivedAt, position: this.#position, time });
    [this.#parts, this.#rows, this.#bytes, this.#position, this.#deadline] = [[], 0, 0, undefined, Infinity];
  }
}
