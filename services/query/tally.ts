import type { Batch } from "../../engine/batch.ts";
import type { QueryResult, QueryTotals } from "../api.ts";

/** The upper bounds of the durations that are counted apart, in seconds. */
const BOUNDS = [0.001, 0.005, 0.025, 0.1, 0.5, 2.5, 10, 60, Infinity];

/** Counts callers' queries, whichever door they came by. */
export class QueryTally implements QueryTotals {
  readonly outcomes = { ok: 0, failed: 0, cancelled: 0 };
  readonly cache = { hit: 0, miss: 0, off: 0 };
  readonly within = new Map(BOUNDS.map((bound) => [bound, 0]));
  seconds = 0;

  async count(starting: Promise<QueryResult>, signal?: AbortSignal): Promise<QueryResult> {
    const result = await this.countFailure(starting, signal);
    return { ...result, batches: this.#watch(result, signal) };
  }

  /** A query that cannot be planned never gets as far as running. */
  async countFailure<T>(planning: Promise<T>, signal?: AbortSignal): Promise<T> {
    try {
      return await planning;
    } catch (error) {
      this.outcomes[signal?.aborted ? "cancelled" : "failed"]++;
      throw error;
    }
  }

  async *#watch({ batches, stats }: QueryResult, signal?: AbortSignal): AsyncGenerator<Batch> {
    // Stays so if the reader leaves early.
    let outcome: keyof QueryTotals["outcomes"] = "cancelled";
    try {
      yield* batches;
      outcome = "ok";
      const { cache, ms } = stats();
      this.cache[cache]++;
      this.seconds += ms / 1000;
      for (const [bound, count] of this.within) if (ms / 1000 <= bound) this.within.set(bound, count + 1);
    } catch (error) {
      if (!signal?.aborted) outcome = "failed";
      throw error;
    } finally {
      this.outcomes[outcome]++;
    }
  }
}
