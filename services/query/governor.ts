import type { Batch, Batches } from "../../engine/batch.ts";
import type { Clock } from "../../engine/clock.ts";
import { formatDuration } from "../../engine/duration.ts";
import { SamovarError } from "../../engine/errors.ts";
import { MemoryBudget } from "../../engine/memory.ts";
import type { Limits } from "../project/limits.ts";

/** What one execution may use. The signal also aborts when its time is up. */
export interface Allowance {
  readonly signal: AbortSignal;
  readonly memory: MemoryBudget;
}

/** Holds queries to the project's limits on time, memory and number. */
export class Governor {
  readonly #clock: Clock;
  #limits!: Limits;
  #memory!: MemoryBudget;
  #running = 0;

  constructor(clock: Clock, limits: Limits) {
    this.#clock = clock;
    this.limits = limits;
  }

  set limits(limits: Limits) {
    if (limits.queryMemory !== this.#limits?.queryMemory) this.#memory = new MemoryBudget(2 * limits.queryMemory);
    this.#limits = limits;
  }

  get running(): number {
    return this.#running;
  }

  /** Takes one of the places for callers' queries, until it is disposed of. */
  admit(): Disposable {
    const { concurrentQueries } = this.#limits;
    if (this.#running >= concurrentQueries) {
      throw new SamovarError("too_many_queries", `${concurrentQueries} queries are running already; try again shortly`);
    }
    this.#running++;
    return { [Symbol.dispose]: () => void this.#running-- };
  }

  newBudget(): MemoryBudget {
    return new MemoryBudget(this.#limits.queryMemory, this.#memory);
  }

  /** Runs the work within its limits. Time that its reader takes over each batch does not count. */
  async *govern(outer: AbortSignal | undefined, work: (allowance: Allowance) => Batches): AsyncGenerator<Batch> {
    const { queryTime } = this.#limits, clock = this.#clock, stop = new AbortController();
    const forward = (): void => stop.abort(outer?.reason);
    const expire = (): void =>
      stop.abort(
        new SamovarError("limit_exceeded", `The query ran past the time limit of ${formatDuration(queryTime)}`),
      );
    outer?.throwIfAborted();
    outer?.addEventListener("abort", forward);
    using memory = this.newBudget();
    let deadline = clock.elapsed() + queryTime, cancel = clock.after(queryTime, expire);
    try {
      for await (const batch of work({ signal: stop.signal, memory })) {
        cancel();
        const left = deadline - clock.elapsed();
        yield batch;
        deadline = clock.elapsed() + left;
        if (left <= 0) expire();
        cancel = clock.after(left, expire);
      }
    } catch (error) {
      throw stop.signal.aborted ? stop.signal.reason : error;
    } finally {
      cancel();
      outer?.removeEventListener("abort", forward);
    }
  }
}
