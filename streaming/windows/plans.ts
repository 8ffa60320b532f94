import type { Batch } from "../../engine/batch.ts";
import { type Evaluation, exactText } from "../../engine/expression.ts";
import { type MergeableAggregate, mergeableAggregate } from "../../engine/operators/mergeable.ts";
import { compilePlan } from "../../engine/operators/mod.ts";
import { inTurns } from "../../engine/pacer.ts";
import { mapInputs, nodesOf, type Plan, type ScanPlan } from "../../engine/plan.ts";
import type { WindowQuery } from "./query.ts";

/** Runs a plan with these rows as the window's. */
export type Run = (rows: readonly Batch[], evaluation: Evaluation) => Promise<Batch[]>;

/** A query whose aggregate can be computed slice by slice. */
export interface SlicedQuery {
  readonly aggregate: MergeableAggregate;
  /** Equal for queries that make the same partial of the same rows, whatever follows their aggregate. */
  readonly kind: string;
  /** The rest of the query, over the merged slices. */
  finish(partial: Batch, evaluation: Evaluation): Promise<Batch[]>;
  /** Slices must be merged in the order of their rows. */
  readonly followsRowOrder: boolean;
}

const ORDERED_AGGREGATES = ["first", "last", "string_agg"];

export function runnerOf(query: WindowQuery, signal: AbortSignal, plan: Plan = query.plan): Run {
  const executable = compilePlan(plan);
  return (rows, evaluation) =>
    Array.fromAsync(
      query.execute(executable, (node) => node.table === query.table ? rows : undefined, evaluation, signal),
    );
}

export function slicedQuery(query: WindowQuery, signal: AbortSignal): SlicedQuery | undefined {
  const { plan, table } = query, nodes = nodesOf(plan);
  // Slices serve only a query that reads the window once, and not once for each row of something else.
  if (nodes.filter((node) => node.kind === "apply" || (node.kind === "scan" && node.table === table)).length > 1) {
    return undefined;
  }
  for (const node of nodes) {
    if (node.kind !== "aggregate") continue;
    const aggregate = mergeableAggregate(node);
    if (aggregate?.scan.table !== table) continue;
    const merged: ScanPlan = { kind: "scan", table, fields: node.fields, columns: [...node.fields.keys()] };
    const withMerged = (part: Plan): Plan =>
      part === node ? merged : nodesOf(part).includes(node) ? mapInputs(part, withMerged) : part;
    const rest = runnerOf(query, signal, withMerged(plan));
    return {
      aggregate,
      kind: exactText([node, query.timeZone]),
      finish: async (partial, evaluation) => await rest([await inTurns(aggregate.finish(partial), signal)], evaluation),
      followsRowOrder: node.aggregates.some(({ name }) => ORDERED_AGGREGATES.includes(name)),
    };
  }
}

/** A slice's aggregate while rows are still being added, perhaps on top of what it was at a checkpoint. */
export class OpenPartial {
  readonly #aggregate: MergeableAggregate;
  readonly #accumulator: ReturnType<MergeableAggregate["start"]>;
  readonly #earlier?: Batch;

  constructor(aggregate: MergeableAggregate, earlier?: Batch) {
    this.#aggregate = aggregate;
    this.#accumulator = aggregate.start();
    this.#earlier = earlier;
  }

  /** Takes the scan's columns. */
  add(rows: Batch, evaluation: Evaluation): void {
    this.#accumulator.add(rows, evaluation);
  }

  partial(): Batch {
    const partial = this.#accumulator.partial();
    return this.#earlier ? this.#aggregate.merge([this.#earlier, partial]) : partial;
  }
}
