import assert from "node:assert/strict";
import { tableOf, TestDatabase } from "../../tests/support/sql.ts";

const database = new TestDatabase({
  a: tableOf({ k: "integer", x: "string" }, [[0, "p"], [1, "q"], [null, "r"]]),
  b: tableOf({ y: "integer", k: "integer" }, [[0, 7], [5, 1], [6, 1]]),
});

async function assertRows(cases: [string, unknown[][]][]) {
  for (const [sql, rows] of cases) assert.deepEqual(await database.rows(sql), rows, sql);
}

Deno.test("joins, set operations and rows take their rarer forms", () =>
  assertRows([
    ["SELECT * FROM a FULL JOIN b USING (k) WHERE y = 0", [[7, null, 0]]],
    ["SELECT COUNT(*) FROM a JOIN b JOIN a c ON c.k = b.k ON a.k = c.k", [[2]]],
    ["SELECT ALL COUNT(*), + - 1 FROM ( a AS cor0 CROSS JOIN a )", [[9, -1]]],
    ["SELECT *, k FROM a GROUP BY k, x HAVING k NOT BETWEEN 1 AND 2 ORDER BY k", [[0, "p", 0]]],
    ["SELECT NULL IN (), 1 NOT IN (), (1, NULL) < (2, 0), (1, 2) IN ((1, 3), (1, 2))", [[false, true, true, true]]],
    ["SELECT - CAST(NULL AS INTEGER), NULL + NULL, SUM(NULL), 1 + CASE WHEN true THEN NULL END", [[
      null,
      null,
      null,
      null,
    ]]],
    ["SELECT * FROM ((SELECT NULL) UNION (SELECT 2) UNION ALL SELECT '1' ORDER BY 1) u", [[1], [2], [null]]],
    ["SELECT 2 IN ((SELECT 1) UNION SELECT 2), ((SELECT 1) + 1)", [[true, 2]]],
    ["SELECT 1 UNION SELECT 2 INTERSECT SELECT 3", [[1]]],
    ["(SELECT k FROM a ORDER BY k LIMIT 2) ORDER BY k DESC", [[1], [0]]],
    ["SELECT DISTINCT ON (k) y FROM b ORDER BY k, y DESC", [[6], [0]]],
    ["SELECT (SELECT a.k > 0), COUNT(*) FROM a WHERE k = 1 GROUP BY (SELECT a.k > 0)", [[true, 1]]],
    ["SELECT (SELECT SUM(b.y)) FROM b", [[11]]],
    ["SELECT k, SUM(SUM(y)) OVER (ORDER BY k DESC) FROM b GROUP BY k ORDER BY k", [[1, 11], [7, 0]]],
    [
      "SELECT COUNT(*) OVER (ORDER BY d RANGE '1 day' PRECEDING) FROM (VALUES ([2026/01/01]), ([2026/01/02]), ([2026/01/04])) v (d)",
      [[1], [2], [1]],
    ],
  ]));

Deno.test("a subquery fails only where its answer is used", async () => {
  await assertRows([
    ["SELECT CASE WHEN k <> 1 THEN (SELECT y FROM b WHERE k = a.k) END FROM a", [[null], [null], [null]]],
    ["SELECT CASE WHEN k > 0 THEN (SELECT 4 / a.k) END FROM a", [[null], [4], [null]]],
    ["SELECT CASE WHEN k > 0 THEN 5 / k IN (SELECT y FROM b) END FROM a", [[null], [true], [null]]],
    ["SELECT COALESCE(x, (SELECT x FROM a)) FROM a", [["p"], ["q"], ["r"]]],
    ["SELECT (SELECT SUM(30 / y) FROM b WHERE k = a.k AND 1 / y = 0) FROM a", [[null], [11], [null]]],
  ]);
  await assert.rejects(database.rows("SELECT (SELECT y FROM b WHERE k = a.k) FROM a"), /more than one row/);
  await assert.rejects(database.rows("SELECT (SELECT 4 / a.k) FROM a"), { code: "division_by_zero" });
});

Deno.test("chance and spelling survive sharing", () =>
  assertRows([
    ["WITH r AS (SELECT random() n FROM a) SELECT COUNT(*) FROM r JOIN r s USING (n)", [[3]]],
    ["SELECT COUNT(DISTINCT (SELECT random() + b.k)), COUNT(DISTINCT (SELECT random())) FROM b", [[3, 1]]],
    ["SELECT (SELECT d::text) FROM (VALUES (1.0), (1.00)) v (d)", [["1.0"], ["1.00"]]],
  ]));

Deno.test("LIMIT ends an endless recursion", () =>
  assertRows([["WITH RECURSIVE r (n) AS (SELECT 1 UNION ALL SELECT n + 1 FROM r) SELECT n FROM r LIMIT 2", [[1], [
    2,
  ]]]]));
