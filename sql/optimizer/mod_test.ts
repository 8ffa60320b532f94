import assert from "node:assert/strict";
import { isDataError } from "../../engine/errors.ts";
import { nodesOf } from "../../engine/plan.ts";
import type { Value } from "../../engine/types.ts";
import { isAlike, mayComeEarly, tableOf, TestDatabase } from "../../tests/support/sql.ts";
import { SqlGenerator } from "../../tests/support/sql_generator.ts";
import { explainPlan, parseQuery, printExpression } from "../mod.ts";
import { planUnoptimized } from "../plan_query.ts";

Deno.test("an optimized plan gives the plain plan's rows", async () => {
  const generator = new SqlGenerator(3), database = new TestDatabase(generator.tables);
  let compared = 0;
  for (let i = 0; i < 400; i++) {
    const sql = generator.query();
    const { plan } = await planUnoptimized(parseQuery(sql), database.options);
    const expected = await database.run(plan).catch((error) => assert.ok(isDataError(error), sql));
    if (!expected) continue;
    const actual = await database.run(await database.plan(sql)).catch((error) => assert.ok(mayComeEarly(error), sql));
    if (!actual) continue;
    assert.equal(actual.length, expected.length, sql);
    const agree = (row: Value[], r: number) =>
      row.every((value, c) => isAlike(value, expected[r][c], plan.fields[c].type));
    assert.ok(actual.every(agree), sql);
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

const keyed = tableOf({ k: "integer", v: "integer" }, Array.from({ length: 50 }, (_, i) => [i % 10, i]));
const pair = new TestDatabase({ a: keyed, b: keyed });

async function linesOf(sql: string, pattern: RegExp) {
  return explainPlan(await pair.plan(sql)).map((line) => line.trim()).filter((line) => pattern.test(line));
}

Deno.test("conditions reach each scan through joins, unions, projections and groups", async () => {
  const cases: [string, string[]][] = [
    ["SELECT 1 FROM a JOIN b USING (k) WHERE k = 3 AND b.v > 1", ["k = 3", "v > 1 AND k = 3"]],
    ["SELECT 1 FROM a LEFT JOIN b ON a.k = b.k AND b.v > 1 WHERE a.k < 3", ["k < 3", "v > 1 AND k < 3"]],
    ["SELECT 1 FROM a FULL JOIN b ON a.k = b.k WHERE a.v > 1 AND b.v > 2", ["v > 1", "v > 2"]],
    ["SELECT * FROM (SELECT k + 1 n FROM a UNION SELECT v FROM b) WHERE n = 2", ["(k + 1) = 2", "v = 2"]],
    ["WITH g AS (SELECT k, SUM(v) FROM a WHERE v > 0 GROUP BY k) SELECT * FROM g WHERE k = 1", ["v > 0 AND k = 1"]],
  ];
  for (const [sql, expected] of cases) {
    const filters = nodesOf(await pair.plan(sql)).filter((node) => node.kind === "filter");
    assert.ok(filters.every(({ input }) => input.kind === "scan"), sql);
    assert.deepEqual(filters.map(({ predicate, fields }) => printExpression(predicate, fields)), expected, sql);
  }
});

Deno.test("equalities become hash joins", async () => {
  const cases: [string, string[]][] = [
    ["SELECT 1 FROM a, a c, b WHERE a.k = b.k AND c.v = b.v", ["Hash inner join: v = v", "Hash inner join: k = k"]],
    ["SELECT 1 FROM a WHERE v IN (SELECT k FROM b)", ["Hash semi join: v = k"]],
    ["SELECT 1 FROM a WHERE NOT EXISTS (SELECT * FROM b WHERE k = a.v AND v > a.k)", ["Hash anti join: v = k, v > k"]],
    ["SELECT (SELECT COUNT(*) FROM b WHERE k = a.v) FROM a", ["Hash left join: v = key"]],
    ["SELECT 1 FROM a, b WHERE a.k = b.k AND a.v = 1 OR a.k = b.k AND b.v = 2", [
      "Hash inner join: k = k, v = 1 OR v = 2",
    ]],
  ];
  for (const [sql, expected] of cases) assert.deepEqual(await linesOf(sql, /join|Subquery/), expected, sql);
});

Deno.test("subqueries and WITH read each table once", async () => {
  const queries = [
    "SELECT (SELECT v FROM b WHERE k = a.k ORDER BY v DESC LIMIT 1) FROM a",
    "SELECT v FROM a WHERE v > ALL (SELECT v FROM b WHERE v < a.v)",
    "SELECT (SELECT COUNT(*) FROM (VALUES (1), (2)) x (n) WHERE n + a.k IN (SELECT v FROM b)) FROM a",
    "WITH c AS (SELECT * FROM a, b) SELECT 1 FROM c UNION SELECT 2 FROM c",
    "WITH RECURSIVE r (n) AS (SELECT MAX(v) FROM a UNION SELECT v - 1 FROM r JOIN b ON v = n) SELECT * FROM r",
  ];
  for (const sql of queries) {
    pair.scans = 0;
    await pair.rows(sql);
    assert.equal(pair.scans, 2, sql);
  }
  assert.deepEqual(await linesOf(queries[0], /Cache/), ["Cache: k = outer_0"]);
});
