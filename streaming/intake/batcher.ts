import { type Batch, batchBytes, concatBatches, sliceBatch } from "../../engine/batch.ts";
import type { Intake } from "../../engine/step.ts";
import type { Field } from "../../engine/types.ts";

/** A batch closes at this size whatever its settings, so that no setting can exhaust memory. */
export const MAX_BATCH_BYTES = 64 * 2 ** 20;

/** 0 turns a trigger off. */
export interface BatchTriggers {
  readonly rows: number;
  /** Milliseconds. */
  readonly duration: number;
}

/**
 * Cuts messages into batches. The cut by time falls just before each multiple of the duration, and goes by when
 * messages were received, so a late timer misdates nothing.
 */
export class Batcher {
  readonly #fields: readonly Field[];
  readonly #triggers: BatchTriggers;
  readonly #intake: Pick<Intake, "clock" | "deliver">;
  #parts: Batch[] = [];
  #rows = 0;
  #bytes = 0;
  /** When the open batch is due. */
  #deadline = Infinity;
  #cancelTimer?: () => void;

  constructor(fields: readonly Field[], triggers: BatchTriggers, intake: Pick<Intake, "clock" | "deliver">) {
    this.#fields = fields;
    this.#triggers = triggers;
    this.#intake = intake;
  }

  add(messages: Batch, receivedAt: number): void {
    this.catchUp(receivedAt);
    const { rows, duration } = this.#triggers;
    for (let at = 0; at < messages.length;) {
      const part = sliceBatch(messages, at, Math.min(messages.length, rows ? at + rows - this.#rows : Infinity));
      this.#parts.push(part);
      this.#rows += part.length;
      this.#bytes += batchBytes(part);
      at += part.length;
      if (this.#rows === rows || this.#bytes >= MAX_BATCH_BYTES) this.#cut(receivedAt);
    }
    if (!duration || !this.#rows) return;
    this.#deadline = (Math.floor(receivedAt / duration) + 1) * duration;
    this.#wakeAtDeadline();
  }

  catchUp(now: number): void {
    if (now >= this.#deadline) this.#cut(this.#deadline - 1);
  }

  /** Delivers what it holds. */
  close(): void {
    const now = this.#intake.clock.now();
    this.catchUp(now);
    if (this.#rows) this.#cut(now);
    this.#cancelTimer?.();
  }

  #wakeAtDeadline(): void {
    const { clock } = this.#intake;
    this.#cancelTimer ??= clock.after(this.#deadline - clock.now(), () => {
      this.#cancelTimer = undefined;
      this.catchUp(clock.now());
      if (this.#rows) this.#wakeAtDeadline();
    });
  }

  #cut(arrivedAt: number): void {
    const batch = concatBatches(this.#fields, this.#parts);
    [this.#parts, this.#rows, this.#bytes, this.#deadline] = [[], 0, 0, Infinity];
    this.#intake.deliver(batch, arrivedAt);
  }
}
