import type { Batch, Batches } from "../batch.ts";
import type { Evaluation } from "../expression.ts";
import { MemoryBudget } from "../memory.ts";
import { inTurns, pause, type Work } from "../pacer.ts";
import type { Plan, ScanPlan } from "../plan.ts";

/** What one node did, over all the times that it ran. */
export interface NodeProfile {
  /** The rows that it put out. */
  rows: number;
  /** By `performance.now()`. */
  startMs: number;
  endMs: number;
  /** The time that it took to put out its rows, its inputs' time included. */
  busyMs: number;
}

/** A node that never started has no entry. */
export type PlanProfile = Map<Plan, NodeProfile>;

export interface PlanContext {
  /** The node's columns, in batches of any size. */
  scan(node: ScanPlan): Batches;
  readonly evaluation: Evaluation;
  readonly signal?: AbortSignal;
  /** Charged for the rows and groups that operators hold, for as long as they hold them. */
  readonly memory?: MemoryBudget;
  /** Filled in as the plan runs. */
  readonly profile?: PlanProfile;
}

/** Puts out batches that are not empty. It keeps no state between runs. */
export type Operator = (run: Run) => AsyncIterable<Batch>;

/** What the operators of one execution share. */
export class Run {
  constructor(readonly context: PlanContext) {}

  /** To be awaited between pieces of work, so that the rest of the process has a turn. Throws once cancelled. */
  pause(): Promise<void> | undefined {
    const { signal } = this.context;
    signal?.throwIfAborted();
    return pause()?.then(() => signal?.throwIfAborted());
  }

  finish<Result>(work: Work<Result>): Promise<Result> {
    return inTurns(work, this.context.signal);
  }

  /** One operator's share of the budget, to be disposed of when it ends. */
  memory(): MemoryBudget {
    return new MemoryBudget(Infinity, this.context.memory);
  }

  /** Passes batches on, pausing when their making and their use have taken a whole turn. */
  async *paced(batches: Iterable<Batch>): AsyncGenerator<Batch> {
    for (const batch of batches) {
      await this.pause();
      yield batch;
    }
  }
}
