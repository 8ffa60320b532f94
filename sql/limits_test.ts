import assert from "node:assert/strict";
import { SamovarError } from "../engine/errors.ts";
import { tableOf, TestDatabase } from "../tests/support/sql.ts";
import { SqlGenerator } from "../tests/support/sql_generator.ts";
import { MAX_COLUMNS, MAX_DEPTH, MAX_NESTING, MAX_SQL_BYTES } from "./limits.ts";

const database = new TestDatabase({ t: tableOf({ n: "integer" }, [[1], [null]]) });

function series(length: number, item: (i: number) => string, separator: string) {
  return Array.from({ length }, (_, i) => item(i)).join(separator);
}

function nest(depth: number, before: string, inner: string, after: string) {
  return before.repeat(depth) + inner + after.repeat(depth);
}

Deno.test("long and deep expressions within the limits run", async (test) => {
  const conditions = {
    ors: series(5000, (i) => `n = ${5000 - i}`, " OR "),
    list: `n IN (${series(50_000, String, ",")})`,
    "list of casts": `n::number IN (${series(50_000, (i) => `${i}.0`, ",")})`,
    branches: `CASE n ${series(5000, (i) => `WHEN ${i} THEN ${i}`, " ")} END = 1`,
    coalesce: `COALESCE(${series(5000, () => "n", ",")}) = 1`,
    sum: `${series(MAX_DEPTH - 1, () => "n", " + ")} > 0`,
    cases: nest(MAX_NESTING - 5, "CASE WHEN n > 0 THEN ", "true", " END"),
    logic: nest(MAX_NESTING / 2 - 5, "(n = 1 AND ", "true", " OR n = 2)"),
  };
  for (const [name, where] of Object.entries(conditions)) {
    await test.step(name, async () => assert.deepEqual(await database.rows(`SELECT n FROM t WHERE ${where}`), [[1]]));
  }
});

Deno.test("long chains of joins, subqueries and set operations within the limits run", async (test) => {
  const queries = {
    "comma joins": `SELECT t0.n FROM ${series(200, (i) => `t t${i * 7 % 200}`, ",")} WHERE ${
      series(199, (i) => `t${i}.n = t${i + 1}.n`, " AND ")
    }`,
    "left joins": `SELECT n FROM t ${series(200, (i) => `LEFT JOIN t t${i} USING (n)`, " ")} WHERE n = 1`,
    unions: series(3000, () => "SELECT n FROM t WHERE n = 1", " UNION "),
    excepts: `SELECT 1 EXCEPT ${series(400, (i) => `SELECT ${i + 2}`, " EXCEPT ")}`,
    values: `SELECT * FROM (VALUES ${series(50_000, (i) => `(${i})`, ",")}) v (n) WHERE n = 1`,
    "derived tables": `SELECT n FROM ${nest(50, "(SELECT n + n - n AS n FROM ", "t", ")")} WHERE n = 1`,
    correlated: `SELECT ${nest(90, "(SELECT ", "t.n", ")")} FROM t WHERE n = 1`,
    doubling: `WITH a0 AS (SELECT n FROM t), ${
      series(60, (i) => `a${i + 1} AS (SELECT n FROM a${i} JOIN a${i} b USING (n))`, ",")
    } SELECT * FROM a60`,
  };
  for (const [name, sql] of Object.entries(queries)) {
    await test.step(name, async () => assert.deepEqual(await database.rows(sql), [[1]]));
  }
});

Deno.test("SQL past a limit is refused", async () => {
  const selections = [
    `'${"é".repeat(MAX_SQL_BYTES / 2)}'`,
    nest(100_000, "(", "1", ")"),
    nest(100_000, "NOT ", "true", ""),
    nest(50_000, "(SELECT ", "1", ")"),
    `1 FROM ${nest(100_000, "(", "t", ")")}`,
    nest(100_000, "", "1", "+1"),
    nest(100_000, "", "1", "::int"),
    `${nest(60, "NULLIF(", "n", ", 0)")} FROM t`,
    `${nest(60, "(", "n > 0", ") BETWEEN false AND true")} FROM t`,
    `n IN (${series(5000, String, ",")}) AS a FROM t WHERE ${series(5000, () => "a", " OR ")}`,
    `${series(MAX_COLUMNS + 1, () => "*", ",")} FROM t`,
    `'${"x".repeat(500_000)}' AS a WHERE ${series(300, () => "a", " || ")} = ''`,
    `${series(40_000, (i) => `n = ${i}`, " OR ")} FROM t`,
    "1e100000",
    `1 FROM ${series(100_000, () => "t", ",")}`,
    `1 FROM t ${"NATURAL FULL JOIN t ".repeat(40_000)}`,
    `1 ${"EXCEPT SELECT 1 ".repeat(50_000)}`,
    `1 ${"UNION SELECT 1 ".repeat(50_000)}`,
    series(MAX_COLUMNS, (i) => `(SELECT ${i})`, ","),
    `${series(MAX_COLUMNS, (i) => `rank() OVER (ORDER BY n + ${i})`, ",")} FROM t`,
    `${nest(40, "(SELECT ", "1", " AS a WHERE a = 1)")}`,
    `(${series(10_000, () => "1", ",")}) < (${series(10_000, () => "1", ",")})`,
    `(WITH ${series(10_000, (i) => `a${i} AS (SELECT 1)`, ",")} SELECT 1)`,
  ];
  for (const sql of selections) {
    await assert.rejects(database.plan(`SELECT ${sql}`), { code: "limit_exceeded" }, sql.slice(0, 40));
  }
});

Deno.test("random and mutated SQL runs, or gives an error with a place", async () => {
  const generator = new SqlGenerator(11), generated = new TestDatabase(generator.tables);
  const pieces =
    ("( ) , . * ' \" [ ] ; -- /* :: $1 ? ${X} \0 \ud800 1e9 .5 [2026/13/01] NULL NOT IN IS AS BY SELECT FROM " +
      "JOIN LEFT ON USING NATURAL EXISTS ANY ALL VALUES RECURSIVE ROWS t1.* UNION WITH OVER DISTINCT CASE END HAVING LIMIT COUNT(*) c1 t.* PARAMETER( IIF( trim( extract( json_build_object( " +
      "INTERVAL DATE REGEX __proto__ constructor(").split(" ");
  let planned = 0;
  for (let i = 0; i < 3000; i++) {
    const tokens = generator.query().split(/(?=[ (),])|(?<=[(])/);
    for (let edits = 1 + generator.below(2); edits > 0; edits--) {
      const noise = String.fromCharCode(generator.below(256));
      const inserted = generator.pick(["", noise, ` ${generator.pick(pieces)} `, generator.pick(tokens)]);
      tokens.splice(generator.below(tokens.length), generator.below(3), inserted);
    }
    const sql = i % 4 ? tokens.join("") : `SELECT ${series(1 + i % 7, () => generator.pick(pieces), " ")}`;
    const plan = await generated.plan(sql).catch((error) =>
      assert.ok(error instanceof SamovarError && error.place, `${sql}\n${error.stack}`)
    );
    if (!plan) continue;
    await generated.run(plan).catch((error) => assert.ok(error instanceof SamovarError, `${sql}\n${error.stack}`));
    planned++;
  }
  assert.ok(planned > 100);
});
