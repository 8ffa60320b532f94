import { batchOf, pickColumns, rowsOf, splitBatch } from "../../engine/batch.ts";
import type { SamovarError } from "../../engine/errors.ts";
import { failureText, TOO_MANY_ROWS } from "../../engine/failure.ts";
import { compilePlan } from "../../engine/operators/mod.ts";
import type { Plan } from "../../engine/plan.ts";
import type { Field, Type, Value } from "../../engine/types.ts";
import { comparator } from "../../engine/values/compare.ts";
import { fromJson, toJson } from "../../engine/values/convert.ts";
import { parseQuery, type PlanOptions, planQuery } from "../../sql/mod.ts";
import type { JsonCell } from "../../wire/values.ts";
import { measured } from "./plans.ts";

export interface TestTable {
  readonly fields: readonly Field[];
  readonly rows: readonly (readonly Value[])[];
}

export function tableOf(types: Record<string, Type>, rows: readonly (readonly JsonCell[])[]): TestTable {
  const fields = Object.entries(types).map(([name, type]) => ({ name, type }));
  return { fields, rows: rows.map((row) => row.map((cell, i) => fromJson(cell, fields[i].type, { timeZone: "UTC" }))) };
}

/** Tables in memory that SQL can be run on. */
export class TestDatabase {
  readonly options: PlanOptions;
  /** How many scans have started. */
  scans = 0;
  readonly #tables: ReadonlyMap<string, TestTable>;

  constructor(tables: Record<string, TestTable>, options: Partial<PlanOptions> = {}) {
    this.#tables = new Map(Object.entries(tables));
    const resolve: PlanOptions["catalog"]["resolve"] = ({ name }) => {
      const id = name.toLowerCase(), table = this.#tables.get(id);
      return Promise.resolve(table && { id, fields: table.fields, rows: table.rows.length });
    };
    this.options = { timeZone: "UTC", catalog: { resolve, names: () => Object.keys(tables) }, ...options };
  }

  async plan(sql: string): Promise<Plan> {
    return (await planQuery(parseQuery(sql), this.options)).plan;
  }

  /** Runs a plan on batches of a few rows, so that results cross batch boundaries. Every other scan is as if cached. */
  async run(plan: Plan): Promise<Value[][]> {
    const batches = compilePlan(plan).run({
      evaluation: { timeZone: this.options.timeZone, now: 0 },
      scan: ({ table, columns }) => {
        this.scans++;
        const { fields, rows } = this.#tables.get(table)!;
        const pieces = [...splitBatch(pickColumns(batchOf(fields, rows), columns), 7)];
        return this.scans % 2 === 0 ? pieces : pieces.map(measured);
      },
    });
    return (await Array.fromAsync(batches)).flatMap(rowsOf);
  }

  async rows(sql: string): Promise<JsonCell[][]> {
    const plan = await this.plan(sql);
    return (await this.run(plan)).map((row) => row.map((value, i) => toJson(value, plan.fields[i].type)));
  }
}

/** Equal, but for the rounding that comes of adding floats in another order. */
export function isAlike(a: Value, b: Value, type: Type): boolean {
  if (a === null || b === null) return a === b;
  return comparator(type)(a, b) === 0 || (type === "number" && Math.abs(Number(a) / Number(b) - 1) < 1e-12);
}

/** SQL leaves the order of evaluation open, so one plan may meet these errors on rows that another never looks at. */
export function mayComeEarly(error: SamovarError): boolean {
  return error.code === "out_of_range" || failureText(error) === TOO_MANY_ROWS;
}
