// The SQL generator's queries as steps of one transformation.
import { toJson } from "../../engine/values/convert.ts";
import { printPlan } from "../../spark/plan.ts";
import { Statement } from "../../spark/statement.ts";
import { TestDatabase } from "../support/sql.ts";
import { SqlGenerator } from "../support/sql_generator.ts";
import type { Step } from "./spark.ts";

/** Spark takes long to plan more than this, and a test has little time. */
const MAX_PRINTED = Number(Deno.env.get("SPARK_QUERY_SIZE") ?? 6000);

/** Leaves out the queries that overflow or have an extreme to overflow with, as the order of evaluation is open. */
export async function generatedSteps(seed: number, count: number) {
  const generator = new SqlGenerator(seed), database = new TestDatabase(generator.tables), refusals: string[] = [];
  const tables = Object.entries(generator.tables).map(([name, { fields, rows }]): Step => ({
    name,
    type: "data-grid",
    fields: Object.fromEntries(fields.map(({ name, type }) => [name, type])),
    rows: rows.map((row) => row.map((value, i) => toJson(value, fields[i].type))),
  }));
  const queries: Step[] = [];
  while (queries.length < count) {
    const sql = generator.query(), from = tables.map(({ name }) => name).filter((name) => sql.match(`[ (]${name} `));
    try {
      const plan = await database.plan(sql), statement = new Statement("UTC", 0);
      await database.run(plan);
      const printed = statement.query(printPlan(statement, plan, (table) => table));
      if (from.length === 0 || printed.length > MAX_PRINTED) continue;
      if (/extreme|922337|900719/.test(sql) && /raise_error\(.*64-bit/.test(printed)) continue;
      queries.push({ name: `query${queries.length}`, type: "sql", from, sql });
    } catch (error) {
      if ((error as { code: string }).code === "not_supported") refusals.push((error as Error).message);
    }
  }
  // Each table is handed to Spark once.
  const shared = tables.flatMap((
    grid,
  ): Step[] => [{ ...grid, name: `${grid.name}_grid` }, { name: grid.name, type: "pass" }]);
  return { steps: [...shared, ...queries], queries, refusals };
}
