import type { Batch } from "../batch.ts";
import { compileFilter } from "../compiler/filter.ts";
import { compileView } from "../compiler/projection.ts";
import { selectAll, type Selection } from "../compiler/selection.ts";
import type { Evaluation } from "../expression.ts";
import type { FilterPlan, Plan, ProjectPlan } from "../plan.ts";
import type { Run } from "./run.ts";

/** The filters and projections at the top of a plan, fused so that no row is copied for a filter's sake. */
export interface Pipeline {
  /** The first node that is neither. */
  readonly source: Plan;
  /** Takes a batch from `source`. The result must be used before any `await`. */
  apply(batch: Batch, evaluation: Evaluation): Selection;
}

/** An input whose top filters and projections its reader applies. */
export type FusedInput = (run: Run) => { batches: AsyncIterable<Batch>; apply: Pipeline["apply"] };

export function compilePipeline(plan: Plan): Pipeline {
  if (plan.kind !== "filter" && plan.kind !== "project") return { source: plan, apply: selectAll };
  const { source, apply } = compilePipeline(plan.input), stage = compileStage(plan);
  return { source, apply: (batch, evaluation) => stage(apply(batch, evaluation), evaluation) };
}

export function compileStage(plan: FilterPlan | ProjectPlan): (rows: Selection, evaluation: Evaluation) => Selection {
  return plan.kind === "filter" ? compileFilter(plan.predicate) : compileView(plan.expressions);
}
