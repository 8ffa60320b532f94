import { type Batch, pickColumns, splitBatch } from "../batch.ts";
import { selectAll } from "../compiler/selection.ts";
import { traitsOf } from "../compiler/traits.ts";
import type { Evaluation } from "../expression.ts";
import type { Work } from "../pacer.ts";
import { type AggregatePlan, nodesOf, type ScanPlan } from "../plan.ts";
import { expressionsOf } from "../plan_expressions.ts";
import { compileFold } from "./accumulator.ts";
import { Aggregation, inLoops } from "./aggregation.ts";
import { Groups, partialOf } from "./groups.ts";
import { compilePipeline } from "./pipeline.ts";

export interface PartialAggregate {
  /** Takes the scan's columns. After it throws, the state is not to be used. */
  add(batch: Batch, evaluation: Evaluation): void;
  /** The keys and state so far. Later rows do not change it. */
  partial(): Batch;
}

/** An aggregate that can be computed over slices of its input, and the slices merged. */
export interface MergeableAggregate {
  readonly scan: ScanPlan;
  start(): PartialAggregate;
  /** Takes partials oldest first, perhaps none. */
  merge(partials: readonly Batch[]): Batch;
  /** The plan's `fields`. */
  finish(partial: Batch): Work<Batch>;
}

/** Undefined unless merging slices gives what the plan would give over all their rows. */
export function mergeableAggregate(plan: AggregatePlan): MergeableAggregate | undefined {
  const { source: scan, apply } = compilePipeline(plan.input);
  const varies = nodesOf(plan).flatMap(expressionsOf).map(traitsOf).some((traits) =>
    traits.readsNow || traits.volatile
  );
  if (scan.kind !== "scan" || varies) return undefined;
  const aggregation = new Aggregation(plan), { keyFields, slotTypes, accumulators } = aggregation;
  if (accumulators.some(({ call, overload }) => call.distinct || !overload.merge)) return undefined;

  const keyIndexes = keyFields.map((_, index) => index);
  const mergers = inLoops(accumulators).map((some) =>
    compileFold(some.flatMap(({ partialColumns }) => partialColumns), (writer) => {
      for (const accumulator of some) accumulator.writeMerge(writer, accumulator.overload.merge!);
    })
  );
  return {
    scan,
    start(): PartialAggregate {
      const { groups, add } = aggregation.start();
      return {
        add(batch, evaluation): void {
          for (const piece of splitBatch(batch)) add(apply(piece, evaluation), evaluation);
        },
        partial: () => aggregation.partial(groups.snapshot()),
      };
    },
    merge(partials): Batch {
      const filled = partials.filter(({ length }) => length > 0);
      if (filled.length === 1) return filled[0];
      const groups = new Groups(keyFields, slotTypes);
      for (const partial of filled) {
        for (const piece of splitBatch(partial)) {
          const target = groups.place(selectAll(pickColumns(piece, keyIndexes)));
          for (const merge of mergers) merge(selectAll(piece), undefined, target);
        }
      }
      return partialOf(groups.snapshot());
    },
    finish: (partial) => aggregation.finish(partial),
  };
}
