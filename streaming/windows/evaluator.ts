import { type Batch, pickColumns } from "../../engine/batch.ts";
import type { Evaluation } from "../../engine/expression.ts";
import { type MergeableAggregate, mergeableAggregate } from "../../engine/operators/mergeable.ts";
import { compilePlan } from "../../engine/operators/mod.ts";
import { mapInputs, nodesOf, type Plan, type ScanPlan } from "../../engine/plan.ts";
import { pause } from "../../engine/pacer.ts";
import type { LogView } from "../log/service_log.ts";
import type { Cut, Cutter } from "./cutter.ts";
import type { WindowQuery } from "./query.ts";
import { type SliceBounds, SliceQueue } from "./slice_queue.ts";

/** Answers one query for one window after another. */
export interface Evaluator {
  /** Does what it can for a cut that is still open. Returns the oldest row that it will read again. */
  anticipate(cut: Cut, evaluation: Evaluation): Promise<number>;
  evaluate(cut: Cut, evaluation: Evaluation): Promise<Batch[]>;
  /** The memory that it holds. */
  readonly bytes: number;
}

/** Runs a plan with these rows as the window's. */
type Run = (rows: readonly Batch[], evaluation: Evaluation) => Promise<Batch[]>;

export function evaluatorFor(query: WindowQuery, cutter: Cutter, signal: AbortSignal): Evaluator {
  const { plan, table, log } = query, nodes = nodesOf(plan);
  const runOf = (plan: Plan): Run => {
    const executable = compilePlan(plan);
    return (rows, evaluation) =>
      Array.fromAsync(query.execute(executable, (node) => node.table === table ? rows : undefined, evaluation, signal));
  };
  // Slices serve only a query that reads the window once, and not once for each row of something else.
  const readsOnce =
    nodes.filter((node) => node.kind === "apply" || (node.kind === "scan" && node.table === table)).length === 1;
  for (const node of readsOnce ? nodes : []) {
    const aggregate = node.kind === "aggregate" ? mergeableAggregate(node) : undefined;
    if (aggregate?.scan.table !== table) continue;
    const merged: ScanPlan = { kind: "scan", table, fields: node.fields, columns: [...node.fields.keys()] };
    const withMerged = (part: Plan): Plan =>
      part === node ? merged : nodesOf(part).includes(node) ? mapInputs(part, withMerged) : part;
    return new SliceEvaluator(aggregate, runOf(withMerged(plan)), log, cutter, signal);
  }
  const run = runOf(plan);
  return {
    anticipate: (cut) => Promise.resolve(cut.from),
    evaluate: (cut, evaluation) => run(log.read(cut.from, cut.to), evaluation),
    bytes: 0,
  };
}

type Accumulator = ReturnType<MergeableAggregate["start"]>;

/** Aggregates each row once, as it comes, and merges slices to make a window. */
class SliceEvaluator implements Evaluator {
  readonly #aggregate: MergeableAggregate;
  /** The rest of the query, over the aggregate's result. */
  readonly #rest: Run;
  readonly #log: LogView;
  readonly #cutter: Cutter;
  readonly #signal: AbortSignal;
  readonly #slices: SliceQueue;
  #open?: SliceBounds & { readonly accumulator: Accumulator };
  /** The first row that is in no slice yet. */
  #nextRow = 0;

  constructor(aggregate: MergeableAggregate, rest: Run, log: LogView, cutter: Cutter, signal: AbortSignal) {
    this.#aggregate = aggregate;
    this.#rest = rest;
    this.#log = log;
    this.#cutter = cutter;
    this.#signal = signal;
    this.#slices = new SliceQueue((partials) => aggregate.merge(partials));
  }

  get bytes(): number {
    return this.#slices.bytes;
  }

  async anticipate(cut: Cut, evaluation: Evaluation): Promise<number> {
    // A limit can move a sliding window's start to any row, so that window keeps its rows.
    if (this.#cutter.slides && this.#cutter.spec.limit !== Infinity) return cut.from;
    await this.#absorb(cut, evaluation);
    return cut.to;
  }

  async evaluate(cut: Cut, evaluation: Evaluation): Promise<Batch[]> {
    await this.#absorb(cut, evaluation);
    const partial = this.#cutter.slides ? await this.#mergeSlices(cut, evaluation) : this.#takeOpenSlice();
    return await this.#rest([this.#aggregate.finish(partial)], evaluation);
  }

  async #absorb(cut: Cut, evaluation: Evaluation): Promise<void> {
    for (let row = Math.max(this.#nextRow, cut.from); row < cut.to; row = this.#nextRow) {
      const { end, endRow } = this.#cutter.slides ? this.#cutter.sliceOf(row) : { end: cut.end, endRow: cut.to };
      if (this.#open?.end !== end) this.#closeSlice();
      this.#open ??= { end, firstRow: row, accumulator: this.#aggregate.start() };
      this.#nextRow = Math.min(endRow, cut.to);
      await this.#add(this.#open.accumulator, row, this.#nextRow, evaluation);
    }
  }

  async #add(accumulator: Accumulator, from: number, to: number, evaluation: Evaluation): Promise<void> {
    for (const batch of this.#log.read(from, to)) {
      accumulator.add(pickColumns(batch, this.#aggregate.scan.columns), evaluation);
      await pause();
      this.#signal.throwIfAborted();
    }
  }

  #takeOpenSlice(): Batch {
    const accumulator = this.#open?.accumulator ?? this.#aggregate.start();
    this.#open = undefined;
    return accumulator.partial();
  }

  #closeSlice(): void {
    if (this.#open) this.#slices.push(this.#open, this.#takeOpenSlice());
  }

  async #mergeSlices(cut: Cut, evaluation: Evaluation): Promise<Batch> {
    this.#closeSlice();
    const limited = this.#cutter.spec.limit !== Infinity;
    // Without a limit the window's first rows may be long gone, and with them any way to number them.
    await this.#slices.dropWhile(({ firstRow, end }) => limited ? firstRow < cut.from : end <= cut.start);
    const partials = this.#slices.partials();
    const firstSliced = this.#slices.firstRow ?? cut.to;
    if (limited && cut.from < firstSliced) {
      // A limit cut into a slice.
      const head = this.#aggregate.start();
      await this.#add(head, cut.from, firstSliced, evaluation);
      partials.unshift(head.partial());
    }
    return partials.length === 1 ? partials[0] : this.#aggregate.merge(partials);
  }
}
