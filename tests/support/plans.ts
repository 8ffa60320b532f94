import assert from "node:assert/strict";
import { type Batch, type Batches, rowsOf } from "../../engine/batch.ts";
import { isDataError } from "../../engine/errors.ts";
import { aggregateOverloadsOf } from "../../engine/operators/aggregates.ts";
import { compilePlan, type PlanContext } from "../../engine/operators/mod.ts";
import type { Plan, ScanPlan } from "../../engine/plan.ts";
import type { Type } from "../../engine/types.ts";
import { withZones } from "../../engine/zones.ts";
import { FIELDS, RandomRows } from "./random_rows.ts";
import { interpretPlan } from "./row_interpreter.ts";

export const evaluation = { timeZone: "UTC", now: 0 };

/** Two tables of random rows. */
export const SCAN: ScanPlan = { kind: "scan", table: "t", fields: FIELDS, columns: FIELDS.map((_, i) => i) };
export const OTHER_SCAN: ScanPlan = { ...SCAN, table: "other" };

/** The overloads that the row interpreter knows and random rows can feed. */
export const AGGREGATES = ["count", "sum", "avg", "min", "max"].flatMap((name) =>
  aggregateOverloadsOf(name).map(({ parameters, returns }) => ({ name, parameters, returns }))
).filter(({ parameters }) => parameters.every((type) => type === "any" || FIELDS.some((field) => field.type === type)));

export const fieldsOf = (typed: readonly { type: Type }[]) => typed.map(({ type }, i) => ({ name: `f${i}`, type }));

/** With its numbers as the cache holds them. */
export const measured = ({ length, columns }: Batch) => ({ length, columns: columns.map(withZones) });

export async function execute(plan: Plan, batches: Batches, context: Partial<PlanContext> = {}) {
  const output = await Array.fromAsync(compilePlan(plan).run({ scan: () => batches, evaluation, ...context }));
  assert.ok(output.every(({ length }) => length > 0));
  return output.flatMap(rowsOf);
}

/** The result, or the code of the data error. */
export async function outcome(compute: () => unknown) {
  try {
    return await compute();
  } catch (error) {
    if (!isDataError(error)) throw error;
    return error.code;
  }
}

export function testAgainstInterpreter(
  name: string,
  seeds: number,
  mostRows: number,
  make: (random: RandomRows) => Plan,
) {
  Deno.test(`${name} agrees with a row interpreter`, async () => {
    for (let seed = 0; seed < seeds; seed++) {
      const random = new RandomRows(seed),
        plan = make(random),
        rows = random.rows(mostRows),
        other = random.rows(mostRows);
      const scan = ({ table }: ScanPlan) =>
        random.batches(table === OTHER_SCAN.table ? other : rows)
          .map((batch) => random.below(8) < [0, 7, 8][seed % 3] ? measured(batch) : batch);
      const expected = await outcome(() => interpretPlan(plan, rows, { other }));
      assert.deepEqual(await outcome(() => execute(plan, [], { scan })), expected, `seed ${seed}`);
    }
  });
}
