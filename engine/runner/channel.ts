import { type Batch, batchBytes } from "../batch.ts";
import type { MemoryBudget } from "../memory.ts";

/** How many batches may wait for one reader before its writers must wait. */
export const CHANNEL_BATCHES = 4;

/** A bounded queue from any number of writers to one reader. */
export class Channel {
  #entries: { readonly batch: Batch; readonly charged: number }[] = [];
  #writers = 0;
  #closed = false;
  #stretched = false;
  #change?: PromiseWithResolvers<void>;

  /** `memory` is charged for the batches beyond the bound. */
  constructor(private readonly memory?: MemoryBudget) {}

  /** The reader has left. */
  get closed(): boolean {
    return this.#closed;
  }

  /** How many rows wait. */
  get rows(): number {
    return this.#entries.reduce((sum, { batch }) => sum + batch.length, 0);
  }

  get full(): boolean {
    return this.#entries.length >= CHANNEL_BATCHES && !this.#stretched;
  }

  /** No batch is to come, besides those that wait. */
  get ended(): boolean {
    return this.#writers === 0 || this.#closed;
  }

  /** A reader would have to wait. */
  get dry(): boolean {
    return this.#entries.length === 0 && !this.ended;
  }

  addWriter(): void {
    this.#writers++;
  }

  removeWriter(): void {
    this.#writers--;
    this.wake();
  }

  /** Makes room for one more batch. */
  stretch(): void {
    this.#stretched = true;
    this.wake();
  }

  put(batch: Batch): void {
    if (this.#closed) return;
    const charged = this.#stretched && this.memory ? batchBytes(batch) : 0;
    if (charged) this.memory?.reserve(charged);
    this.#stretched = false;
    this.#entries.push({ batch, charged });
    this.wake();
  }

  take(): Batch | undefined {
    const entry = this.#entries.shift();
    if (!entry) return undefined;
    if (entry.charged) this.memory?.release(entry.charged);
    this.wake();
    return entry.batch;
  }

  close(): void {
    this.#closed = true;
    for (const { charged } of this.#entries.splice(0)) this.memory?.release(charged);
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

/** A reader that keeps every batch and never makes its writer wait. */
export class Tap extends Channel {
  constructor(private readonly batches: Batch[]) {
    super();
  }

  override put(batch: Batch): void {
    this.batches.push(batch);
  }
}
