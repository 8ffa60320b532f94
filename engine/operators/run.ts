import { setImmediate } from "node:timers/promises";
import type { Batch, Batches } from "../batch.ts";
import type { Evaluation } from "../expression.ts";
import type { ScanPlan } from "../plan.ts";

export interface PlanContext {
  /** The node's columns, in batches of any size. */
  scan(node: ScanPlan): Batches;
  readonly evaluation: Evaluation;
  readonly signal?: AbortSignal;
}

/** Puts out batches that are not empty. It keeps no state between runs. */
export type Operator = (run: Run) => AsyncIterable<Batch>;

const TURN_MILLISECONDS = 10;

/** What the operators of one execution share. */
export class Run {
  #turnEnds = performance.now() + TURN_MILLISECONDS;

  constructor(readonly context: PlanContext) {}

  /** To be asked between pieces of work. Throws if the run was cancelled. */
  shouldPause(): boolean {
    this.context.signal?.throwIfAborted();
    return performance.now() >= this.#turnEnds;
  }

  /** Lets the rest of the process have a turn. */
  async pause(): Promise<void> {
    await setImmediate();
    this.context.signal?.throwIfAborted();
    this.#turnEnds = performance.now() + TURN_MILLISECONDS;
  }

  /** Passes batches on, pausing when their making and their use have taken a whole turn. */
  async *paced(batches: Iterable<Batch>): AsyncGenerator<Batch> {
    for (const batch of batches) {
      if (this.shouldPause()) await this.pause();
      yield batch;
    }
  }
}
