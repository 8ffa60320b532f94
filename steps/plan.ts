import { type Batch, batchBytes, type Batches, pickColumns } from "../engine/batch.ts";
import { MemoryBudget } from "../engine/memory.ts";
import { compilePlan, type ExecutablePlan } from "../engine/operators/mod.ts";
import { nodesOf, type Plan, type ScanPlan } from "../engine/plan.ts";
import type { FiniteStep, StepIo } from "../engine/step.ts";
import type { Field } from "../engine/types.ts";
import { columnsOf } from "../sql/build.ts";
import { pruneColumns } from "../sql/optimizer/prune_columns.ts";
import { spread, variants, type Wanted } from "./columns.ts";

/** Reads every field of one of the step's inputs. */
export function scanOf(fields: readonly Field[], input = 0): ScanPlan {
  return { kind: "scan", table: String(input), fields, columns: [...fields.keys()] };
}

/** The plan that gives just these of its columns, and computes and scans no more than they need. */
export function narrowed(plan: Plan, columns: readonly number[]): Plan {
  if (columns.length === plan.fields.length) return plan;
  const all = columnsOf(plan.fields), fields = columns.map((i) => plan.fields[i]);
  return pruneColumns({ kind: "project", fields, input: plan, expressions: columns.map((i) => all[i]) });
}

/** A plan over a step's inputs, compiled for the columns that are wanted. */
export class StepPlan {
  readonly #executable: ExecutablePlan;
  readonly #scans: readonly ScanPlan[];
  /** The inputs that are scanned more than once. */
  readonly #repeated: ReadonlySet<string>;

  constructor(private readonly whole: Plan, private readonly columns: readonly number[]) {
    const plan = narrowed(whole, columns);
    this.#executable = compilePlan(plan);
    this.#scans = scansOf(plan);
    const looped = nodesOf(plan).flatMap((node) =>
      node.kind === "apply" ? scansOf(node.subquery) : node.kind === "recursive" ? scansOf(node.step) : []
    );
    const byTable = Map.groupBy([...this.#scans, ...looped], ({ table }) => table);
    this.#repeated = new Set([...byTable].flatMap(([table, scans]) => scans.length > 1 ? [table] : []));
  }

  /** The columns that it reads of each input. */
  needs(inputs: number): number[][] {
    const needs = Array.from({ length: inputs }, (): number[] => []);
    for (const { table, columns } of this.#scans) needs[Number(table)].push(...columns);
    return needs;
  }

  async *run(io: StepIo, inputs: readonly Batches[]): AsyncGenerator<Batch> {
    using memory = memoryOf(io);
    const kept = new Map<string, Promise<readonly Batch[]>>();
    const repeated = this.#repeated;
    async function* scan({ table, columns }: ScanPlan): AsyncGenerator<Batch> {
      const rows = inputs[Number(table)];
      if (repeated.has(table) && !Array.isArray(rows) && !kept.has(table)) kept.set(table, readAll(rows, memory));
      for await (const batch of await kept.get(table) ?? rows) yield pickColumns(batch, columns);
    }
    for await (
      const batch of this.#executable.run({ scan, evaluation: io.evaluation, signal: io.signal, memory: io.memory })
    ) {
      yield spread(this.whole.fields, this.columns, batch);
    }
  }
}

export function stepPlans(plan: Plan): (wanted: Wanted) => StepPlan {
  return variants(plan.fields, (columns) => new StepPlan(plan, columns));
}

/** A step that runs a plan over its inputs. */
export function planStep(plan: Plan, inputs = 1): FiniteStep {
  const planFor = stepPlans(plan);
  return {
    fields: plan.fields,
    portable: () => ({ kind: "plan", plan }),
    needs: (wanted) => planFor(wanted()).needs(inputs),
    async run(io): Promise<void> {
      for await (const batch of planFor(io).run(io, io.inputs)) await io.emit(batch);
    },
  };
}

export function scansOf(plan: Plan): ScanPlan[] {
  return nodesOf(plan).filter((node) => node.kind === "scan");
}

/** A share of the run's budget, which is given back on disposal. */
export function memoryOf(io: StepIo): MemoryBudget {
  return new MemoryBudget(Infinity, io.memory);
}

export async function readAll(rows: Batches, memory?: MemoryBudget): Promise<Batch[]> {
  const batches: Batch[] = [];
  for await (const batch of rows) {
    memory?.reserve(batchBytes(batch));
    batches.push(batch);
  }
  return batches;
}
