import type { Batch } from "../../engine/batch.ts";
import type { Clock } from "../../engine/clock.ts";
import type { Evaluation } from "../../engine/expression.ts";
import type { ExecutablePlan } from "../../engine/operators/mod.ts";
import type { Plan, ScanPlan } from "../../engine/plan.ts";
import type { ServiceLog } from "../log/service_log.ts";
import type { WindowSpec } from "./spec.ts";

/** A query, and the windows of a log to run it on. */
export interface WindowQuery {
  readonly log: ServiceLog;
  readonly spec: WindowSpec;
  readonly plan: Plan;
  /** The `table` of the plan's scans that read the window. */
  readonly table: string;
  /** Whatever else decides the result, such as the parameters of the other tables. */
  readonly terms?: string;
  readonly timeZone: string;
  readonly clock: Clock;
  /** Runs a plan. `own` has every column of the scans that are the window's, and nothing for other tables. */
  execute(
    plan: ExecutablePlan,
    own: (node: ScanPlan) => readonly Batch[] | undefined,
    evaluation: Evaluation,
    signal: AbortSignal,
  ): AsyncIterable<Batch>;
}
