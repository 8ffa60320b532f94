import { type Batch, type Batches, batchOf, pickColumns } from "../../engine/batch.ts";
import type { Evaluation } from "../../engine/expression.ts";
import { compilePlan } from "../../engine/operators/mod.ts";
import type { PlanProfile } from "../../engine/operators/run.ts";
import type { Plan, ScanPlan } from "../../engine/plan.ts";
import type { Field } from "../../engine/types.ts";
import { explainPlan } from "../../sql/mod.ts";
import type { OpenTable, Reading } from "../tables.ts";
import { conditionsOn, filtersOverScans, holdsInAnyZone } from "./conditions.ts";
import type { Prepared } from "./prepare.ts";

export const EXPLAIN_FIELDS: readonly Field[] = [{ name: "QUERY PLAN", type: "string" }];

export type Scanner = (node: ScanPlan, table: OpenTable, evaluation: Evaluation, reading: Reading) => Batches;

/** Reads a plan's scans, telling each table which rows and columns are wanted. */
export function scannerFor(plan: Plan, hasOwnZone = false): Scanner {
  const filters = filtersOverScans(plan);
  return async function* (node, table, evaluation, reading): AsyncGenerator<Batch> {
    const conditions = conditionsOn(node, filters.get(node) ?? [], evaluation);
    const request = { columns: node.columns, conditions: hasOwnZone ? conditions.filter(holdsInAnyZone) : conditions };
    for await (const batch of table.scan(request, reading)) yield pickColumns(batch, node.columns);
  };
}

export async function* execute(
  { plan, sources, explain, hasOwnZone }: Prepared,
  evaluation: Evaluation,
  reading: Reading,
  profile: PlanProfile | undefined = explain === "analyze" ? new Map() : undefined,
): AsyncGenerator<Batch> {
  const scanner = scannerFor(plan, hasOwnZone), { signal, memory } = reading;
  const scan = (node: ScanPlan): Batches => scanner(node, sources.get(node.table)!.open, evaluation, reading);
  if (explain !== "plan") {
    for await (const batch of compilePlan(plan).run({ scan, evaluation, signal, memory, profile })) {
      if (!explain) yield batch;
    }
  }
  if (explain) yield batchOf(EXPLAIN_FIELDS, explainPlan(plan, profile).map((line) => [line]));
}
