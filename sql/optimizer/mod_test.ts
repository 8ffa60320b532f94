import assert from "node:assert/strict";
import { isDataError } from "../../engine/errors.ts";
import { nodesOf } from "../../engine/plan.ts";
import { tableOf, TestDatabase } from "../../tests/support/sql.ts";
import { SqlGenerator } from "../../tests/support/sql_generator.ts";
import { parseQuery } from "../mod.ts";
import { planUnoptimized } from "../plan_query.ts";
import { optimize } from "./mod.ts";

Deno.test("an optimized plan gives the plain plan's rows and raises no new error", async () => {
  const generator = new SqlGenerator(3), database = new TestDatabase(generator.tables);
  let compared = 0;
  for (let i = 0; i < 400; i++) {
    const sql = generator.query();
    const { plan } = await planUnoptimized(parseQuery(sql), database.options);
    const expected = await database.run(plan).catch((error) => assert.ok(isDataError(error), sql));
    if (!expected) continue;
    assert.deepEqual(await database.run(optimize(plan, "UTC")), expected, sql);
    compared++;
  }
  assert.ok(compared > 300);
});

Deno.test("scans are narrowed, sorts limited, and literals never make a row a decimal", async () => {
  const database = new TestDatabase({ t: tableOf({ a: "string", qty: "integer", b: "string", temp: "number" }, []) });
  const plan = await database.plan("SELECT temp * 1.8 FROM t WHERE qty > 3.5 ORDER BY 1 LIMIT 3 OFFSET 2");
  assert.deepEqual(nodesOf(plan).find((node) => node.kind === "scan")?.columns, [1, 3]);
  assert.equal(nodesOf(plan).find((node) => node.kind === "sort")?.limit, 5);
  assert.doesNotMatch(JSON.stringify(plan), /cast|decimal/);
});

Deno.test("the clock and chance are left for the run", async () => {
  const plan = await new TestDatabase({}).plan("SELECT now(), random() + 1");
  assert.deepEqual(plan.kind === "project" && plan.expressions.map(({ kind }) => kind), ["call", "call"]);
});
