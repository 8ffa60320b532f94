import { type Batch, batchBytes } from "../../engine/batch.ts";
import { SamovarError } from "../../engine/errors.ts";

/** Where a run keeps its rows while it lasts. */
export interface Keeper {
  /** False if there is no room, and the rows cannot be kept. */
  reserve(bytes: number): boolean;
  /** Called once: with every row if the run finished and they were all kept. */
  ended(batches?: readonly Batch[]): void;
}

/**
 * One run of a service, read by any number of queries from its first row. It goes only as far as its furthest reader
 * asks, and stops when the last one leaves. Once its rows no longer fit, it goes at the pace of the slowest.
 */
export class SharedRun {
  readonly #stop = new AbortController();
  readonly #source: AsyncGenerator<Batch>;
  /** Absent once the rows are no longer being kept. */
  #keeper?: Keeper;
  readonly #batches: Batch[] = [];
  /** The number of the first of `#batches`. */
  #first = 0;
  readonly #readers = new Set<{ next: number }>();
  #changed = Promise.withResolvers<void>();
  #pulling = false;
  #end?: { readonly failed: boolean; readonly error?: unknown };

  constructor(start: (signal: AbortSignal) => AsyncGenerator<Batch>, keeper: Keeper) {
    this.#source = start(this.#stop.signal);
    this.#keeper = keeper;
  }

  /** To be begun at once, and only while the keeper has not been told of an end. */
  async *read(signal: AbortSignal): AsyncGenerator<Batch> {
    const reader = { next: 0 }, notify = (): void => this.#notify();
    this.#readers.add(reader);
    signal.addEventListener("abort", notify);
    try {
      while (true) {
        signal.throwIfAborted();
        const batch = this.#batches[reader.next - this.#first];
        if (batch) {
          reader.next++;
          this.#dropRead();
          yield batch;
        } else if (this.#end) {
          if (this.#end.failed) throw this.#end.error;
          return;
        } else {
          if (!this.#pulling && (this.#keeper || this.#batches.length === 0)) this.#pull();
          await this.#changed.promise;
        }
      }
    } finally {
      signal.removeEventListener("abort", notify);
      this.#readers.delete(reader);
      this.#dropRead();
      if (this.#readers.size === 0 && !this.#end) {
        this.#stopKeeping();
        this.#stop.abort(new SamovarError("cancelled", "No query needs these rows any more"));
        await this.#source.return(undefined);
      }
    }
  }

  async #pull(): Promise<void> {
    this.#pulling = true;
    try {
      const { done, value } = await this.#source.next();
      if (done) {
        this.#end = { failed: false };
        this.#stopKeeping([...this.#batches]);
      } else {
        this.#batches.push(value);
        if (this.#keeper?.reserve(batchBytes(value)) === false) this.#stopKeeping();
      }
    } catch (error) {
      this.#end = { failed: true, error };
      this.#stopKeeping();
    }
    this.#pulling = false;
    this.#notify();
  }

  #stopKeeping(batches?: readonly Batch[]): void {
    this.#keeper?.ended(batches);
    this.#keeper = undefined;
  }

  #dropRead(): void {
    if (this.#keeper) return;
    const slowest = Math.min(...Array.from(this.#readers, ({ next }) => next));
    this.#first += this.#batches.splice(0, slowest - this.#first).length;
    if (this.#batches.length === 0) this.#notify();
  }

  #notify(): void {
    this.#changed.resolve();
    this.#changed = Promise.withResolvers();
  }
}
