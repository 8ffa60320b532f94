import { type Batch, batchOf, sliceBatch, splitBatch } from "../batch.ts";
import { gather, scratchSpace } from "../compiler/selection.ts";
import type { AggregatePlan, DistinctPlan, LimitPlan, Plan, ScanPlan, ValuesPlan } from "../plan.ts";
import { Aggregation } from "./aggregation.ts";
import { KeyTable } from "./key_table.ts";
import { compilePipeline } from "./pipeline.ts";
import { type Operator, type PlanContext, Run } from "./run.ts";
import { sortOperator } from "./sort.ts";

export type { NodeProfile, PlanContext, PlanProfile } from "./run.ts";

export interface ExecutablePlan {
  /** Puts out no empty batches. Any number of runs may be under way at once. */
  run(context: PlanContext): AsyncIterable<Batch>;
}

export function compilePlan(plan: Plan): ExecutablePlan {
  const operator = compileNode(plan);
  return { run: (context) => operator(new Run(context)) };
}

function compileNode(plan: Plan): Operator {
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

function pipelineOperator(plan: Plan): Operator {
  const { source, apply } = compilePipeline(plan), input = compileNode(source);
  return async function* (run): AsyncGenerator<Batch> {
    for await (const batch of input(run)) {
      const selection = apply(batch, run.context.evaluation);
      if (selection.count > 0) yield gather(selection);
    }
  };
}

function aggregateOperator(plan: AggregatePlan): Operator {
  const { source, apply } = compilePipeline(plan.input), input = compileNode(source);
  const aggregation = new Aggregation(plan);
  return async function* (run): AsyncGenerator<Batch> {
    const { evaluation } = run.context, { groups, add } = aggregation.start();
    for await (const batch of input(run)) add(apply(batch, evaluation), evaluation);
    yield* run.paced(groups.partials().map((partial) => aggregation.finish(partial)));
  };
}

const rowIds = scratchSpace();

function distinctOperator(plan: DistinctPlan): Operator {
  const { source, apply } = compilePipeline(plan.input), input = compileNode(source);
  const types = plan.fields.map(({ type }) => type);
  return async function* (run): AsyncGenerator<Batch> {
    const seen = new KeyTable(types);
    for await (const batch of input(run)) {
      const added = seen.assign(apply(batch, run.context.evaluation), rowIds(batch.length));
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
