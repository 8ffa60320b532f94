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
  ];
  for (const sql of selections) {
    await assert.rejects(database.plan(`SELECT ${sql}`), { code: "limit_exceeded" }, sql.slice(0, 40));
  }
});

Deno.test("random and mutated SQL runs, or gives an error with a place", async () => {
  const generator = new SqlGenerator(11), generated = new TestDatabase(generator.tables);
  const pieces =
    ("( ) , . * ' \" [ ] ; -- /* :: $1 ? ${X} \0 \ud800 1e9 .5 [2026/13/01] NULL NOT IN IS AS BY SELECT FROM " +
      "JOIN UNION WITH OVER DISTINCT CASE END HAVING LIMIT COUNT(*) c1 t.* PARAMETER( IIF( trim( extract( json_build_object( " +
      "INTERVAL DATE REGEX __proto__ constructor(").split(" ");
  let planned = 0;
  for (let i = 0; i < 6000; i++) {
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
