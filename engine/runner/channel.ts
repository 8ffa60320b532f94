import type { Batch } from "../batch.ts";

/** How many batches may wait for one reader before its writers must wait. */
export const CHANNEL_BATCHES = 4;

/** A bounded queue from any number of writers to one reader. */
export class Channel {
  #batches: Batch[] = [];
  #writers = 0;
  #closed = false;
  #change?: PromiseWithResolvers<void>;

  /** The reader has left. */
  get closed(): boolean {
    return this.#closed;
  }

  get full(): boolean {
    return this.#batches.length >= CHANNEL_BATCHES;
  }

  /** No batch is to come, besides those that wait. */
  get ended(): boolean {
    return this.#writers === 0 || this.#closed;
  }

  addWriter(): void {
    this.#writers++;
  }

  removeWriter(): void {
    this.#writers--;
    this.wake();
  }

  put(batch: Batch): void {
    if (this.#closed) return;
    this.#batches.push(batch);
    this.wake();
  }

  take(): Batch | undefined {
    const batch = this.#batches.shift();
    if (batch) this.wake();
    return batch;
  }

  close(): void {
    this.#closed = true;
    this.#batches = [];
    this.wake();
  }

  /** Resolves when whoever waits should look again. */
  changed(): Promise<void> {
    return (this.#change ??= Promise.withResolvers()).promise;
  }

  wake(): void {
    this.#change?.resolve();
    this.#change = undefined;
  }
}
