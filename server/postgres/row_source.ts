import { type Batch, type Batches, sliceBatch } from "../../engine/batch.ts";
import { SamovarError } from "../../engine/errors.ts";
import type { ResultField } from "../../services/api.ts";
import { unlessAborted } from "../../streaming/unless_aborted.ts";

/** A result that is worked out only as far as its rows are taken. */
export class RowSource {
  readonly #batches: AsyncGenerator<Batch>;
  #left?: Batch;
  #isRunning = false;

  /** The batches must end when `stop` aborts. */
  constructor(
    readonly fields: readonly ResultField[],
    batches: Batches,
    private readonly stop = new AbortController(),
  ) {
    this.#batches = (async function* (): AsyncGenerator<Batch> {
      yield* batches;
    })();
  }

  /** Whether it holds a query's place and memory. */
  get isRunning(): boolean {
    return this.#isRunning;
  }

  /** The next rows, up to `count` in all. A fault or the signal closes the source. */
  async *take(count: number, signal: AbortSignal): AsyncGenerator<Batch> {
    this.stop.signal.throwIfAborted();
    try {
      while (count > 0) {
        signal.throwIfAborted();
        const batch = this.#left ?? await this.#next(signal);
        if (!batch) return;
        this.#left = batch.length > count ? sliceBatch(batch, count) : undefined;
        yield this.#left ? sliceBatch(batch, 0, count) : batch;
        count -= batch.length;
      }
    } catch (error) {
      this.close();
      throw error;
    }
  }

  close(): void {
    this.stop.abort(CLOSED);
    this.#isRunning = false;
    // Nobody is left to hear how it ends.
    this.#batches.return(undefined).catch(() => {});
  }

  async #next(signal: AbortSignal): Promise<Batch | undefined> {
    const { done, value } = await unlessAborted(this.#batches.next(), signal);
    this.#isRunning = !done;
    return value;
  }
}

const CLOSED = new SamovarError("cancelled", "The query was stopped before its end");
