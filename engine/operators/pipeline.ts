import type { Batch } from "../batch.ts";
import { compileFilter } from "../compiler/filter.ts";
import { compileColumns } from "../compiler/projection.ts";
import { selectAll, type Selection } from "../compiler/selection.ts";
import type { Evaluation } from "../expression.ts";
import type { Plan } from "../plan.ts";

/** The filters and projections at the top of a plan, fused so that no row is copied for a filter's sake. */
export interface Pipeline {
  /** The first node that is neither. */
  readonly source: Plan;
  /** Takes a batch from `source`. The result must be used before any `await`. */
  apply(batch: Batch, evaluation: Evaluation): Selection;
}

export function compilePipeline(plan: Plan): Pipeline {
  if (plan.kind !== "filter" && plan.kind !== "project") return { source: plan, apply: selectAll };
  const { source, apply } = compilePipeline(plan.input);
  if (plan.kind === "filter") {
    const filter = compileFilter(plan.predicate);
    return { source, apply: (batch, evaluation) => filter(apply(batch, evaluation), evaluation) };
  }
  const project = compileColumns(plan.expressions);
  return { source, apply: (batch, evaluation) => selectAll(project(apply(batch, evaluation), evaluation)) };
}
