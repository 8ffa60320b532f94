import { type Batch, batchOf, sliceBatch, splitBatch } from "../batch.ts";
import { gather, scratchSpace, selectAll } from "../compiler/selection.ts";
import type {
  AggregatePlan,
  DistinctPlan,
  FilterPlan,
  LimitPlan,
  Plan,
  ProjectPlan,
  ScanPlan,
  ValuesPlan,
} from "../plan.ts";
import { widened } from "../zones.ts";
import { Aggregation } from "./aggregation.ts";
import { compileDirectGroups, type DirectGroups } from "./direct_groups.ts";
import { joinOperator } from "./join.ts";
import { KeyTable } from "./key_table.ts";
import { compilePipeline, compileStage, type FusedInput } from "./pipeline.ts";
import { profiled } from "./profile.ts";
import { type Operator, type PlanContext, Run } from "./run.ts";
import { setOperationOperator, unionOperator } from "./set_operations.ts";
import { sortOperator } from "./sort.ts";
import { subplanOperator } from "./subplans/mod.ts";
import { windowOperator } from "./window.ts";

export type { NodeProfile, PlanContext, PlanProfile } from "./run.ts";

export interface ExecutablePlan {
  /** Puts out no empty batches. Any number of runs may be under way at once. */
  run(context: PlanContext): AsyncIterable<Batch>;
}

export function compilePlan(plan: Plan): ExecutablePlan {
  const operator = compileNode(plan);
  return {
    async *run(context): AsyncGenerator<Batch> {
      for await (const batch of operator(new Run(context))) yield { ...batch, columns: batch.columns.map(widened) };
    },
  };
}

function compileNode(plan: Plan): Operator {
  const operator = operatorFor(plan);
  return (run) => run.context.profile ? profiled(plan, operator(run), run.context.profile) : operator(run);
}

/** Under a profile the filters and projections run apart, to be told apart. */
function compileFused(plan: Plan): FusedInput {
  const { source, apply } = compilePipeline(plan), input = compileNode(source);
  let apart = source === plan ? input : undefined;
  return (run) =>
    run.context.profile
      ? { batches: (apart ??= compileNode(plan))(run), apply: selectAll }
      : { batches: input(run), apply };
}

function operatorFor(plan: Plan): Operator {
  switch (plan.kind) {
    case "scan":
      return scanOperator(plan);
    case "values":
      return valuesOperator(plan);
    case "filter":
    case "project":
      return pipelineOperator(plan);
    case "aggregate":
      return aggregateOperator(plan);
    case "sort":
      return sortOperator(plan, compileNode(plan.input));
    case "distinct":
      return distinctOperator(plan);
    case "limit":
      return limitOperator(plan);
    case "join":
      return joinOperator(plan, compileFused(plan.left), compileFused(plan.right));
    case "window":
      return windowOperator(plan, compileNode(plan.input));
    case "apply":
    case "cached":
    case "with":
    case "recursive":
    case "reference":
      return subplanOperator(plan, compileNode);
    case "union":
      return unionOperator(plan.inputs.map((input) => compileNode(input)));
    case "set-operation":
      return setOperationOperator(plan, compileNode(plan.left), compileNode(plan.right));
  }
}

function scanOperator(plan: ScanPlan): Operator {
  return async function* (run): AsyncGenerator<Batch> {
    for await (const batch of run.context.scan(plan)) {
      for (const piece of splitBatch(batch)) {
        await run.pause();
        yield piece;
      }
    }
    run.context.signal?.throwIfAborted();
  };
}

function valuesOperator({ fields, rows }: ValuesPlan): Operator {
  const batch = batchOf(fields, rows);
  return (run) => run.paced(splitBatch(batch));
}

function pipelineOperator(plan: FilterPlan | ProjectPlan): Operator {
  const input = compileFused(plan.input), stage = compileStage(plan);
  return async function* (run): AsyncGenerator<Batch> {
    const { evaluation } = run.context, { batches, apply } = input(run);
    for await (const batch of batches) {
      const selection = stage(apply(batch, evaluation), evaluation);
      if (selection.count > 0) yield gather(selection);
    }
  };
}

function aggregateOperator(plan: AggregatePlan): Operator {
  const input = compileFused(plan.input), aggregation = new Aggregation(plan);
  const startDirect = compileDirectGroups(plan.keys, aggregation);
  return async function* (run): AsyncGenerator<Batch> {
    using memory = run.memory();
    const { evaluation } = run.context, { batches, apply } = input(run), { groups, add } = aggregation.start();
    let direct: DirectGroups | undefined, isFirst = true;
    for await (const batch of batches) {
      if (!direct) await run.finish(groups.makeRoom(batch.length));
      let selection = apply(batch, evaluation);
      if (selection.count === 0) continue;
      if (isFirst) [direct, isFirst] = [startDirect(selection.batch), false];
      if (direct && !direct.add(selection, evaluation)) {
        // Other work may filter during the pauses.
        selection = selectAll(gather(selection));
        await run.finish(groups.adopt(direct.pieces()));
        direct = undefined;
      }
      if (!direct) add(selection, evaluation);
      memory.resize((direct ?? groups).bytes);
    }
    for (const piece of (direct ?? groups).pieces()) {
      await run.pause();
      yield await run.finish(aggregation.finish(aggregation.partial(piece)));
    }
  };
}

const rowIds = scratchSpace();

function distinctOperator(plan: DistinctPlan): Operator {
  const input = compileFused(plan.input);
  const types = plan.fields.map(({ type }) => type);
  return async function* (run): AsyncGenerator<Batch> {
    using memory = run.memory();
    const seen = new KeyTable(types), { batches, apply } = input(run);
    for await (const batch of batches) {
      const added = seen.assign(apply(batch, run.context.evaluation), rowIds(batch.length));
      memory.resize(seen.bytes);
      if (added.count > 0) yield gather(added);
    }
  };
}

function limitOperator(plan: LimitPlan): Operator {
  const input = compileNode(plan.input), { offset, count } = plan;
  return async function* (run): AsyncGenerator<Batch> {
    if (count === 0) return;
    let passed = 0;
    for await (const batch of input(run)) {
      const start = Math.max(offset - passed, 0), end = Math.min(offset + count - passed, batch.length);
      if (start < end) yield sliceBatch(batch, start, end);
      passed += batch.length;
      if (passed >= offset + count) return;
    }
  };
}
