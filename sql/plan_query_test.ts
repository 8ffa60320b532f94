import assert from "node:assert/strict";
import { SamovarError } from "../engine/errors.ts";
import { tableOf, TestDatabase } from "../tests/support/sql.ts";
import { explainPlan, parseQuery, planQuery } from "./mod.ts";

const sales = tableOf(
  {
    id: "integer",
    region: "string",
    product: "string",
    qty: "integer",
    price: "number",
    sold_at: "timestamp",
    active: "boolean",
  },
  [
    [1, "North", "bolt", 10, 0.25, "2024-01-15", true],
    [2, "North", "Baker's tin", 2, 9.75, "2024-02-01", false],
    [3, "South", "belt", 25, 12, "2024-02-15 12:30:00.250", true],
    [4, "South", "bolt", null, 0.25, "2024-03-01", null],
    [5, null, "nut", 40, 0.1, null, true],
  ],
);
const database = new TestDatabase({ sales });

Deno.test("conditions pick the rows that they describe", async () => {
  const cases: [string, number[]][] = [
    ["product = 'Baker''s tin' OR product = '''''' OR product LIKE '(OR'", [2]],
    ["qty => 25", [3, 5]],
    ["qty =< 10", [1, 2]],
    ["qty != 10", [2, 3, 5]],
    ["qty > 9.5 AND 25.5 > qty", [1, 3]],
    ["price IN (9.75, -9.75)", [2]],
    ["qty NOT IN (10, NULL)", []],
    ["sold_at IN ('2024-02-01', DATE '2024-03-01')", [2, 4]],
    ["sold_at >= [2024/2/1] AND sold_at < [2024/02/15 12:30:00.251]", [2, 3]],
    ["product LIKE 'b?l_'", [1, 3, 4]],
    ["product LIKE '%' || 'ol' || '%'", [1, 4]],
    ["product ILIKE 'BA%' ESCAPE '\\'", [2]],
    ["product REGEX 'b.l'", []],
    ["product NOT REGEX 'b.*t'", [2, 5]],
    ["product CONTAINS 'lt'", [1, 3, 4]],
    ["region='South' OR qty>3 AND product='nut' OR id=9", [3, 4, 5]],
    ["NOT (region = 'North' OR qty = 40)", [3]],
    ['((not ("sales"."region" = \'North\') or (Kettle.sales.region is null)))', [3, 4, 5]],
    ["region = null", []],
    ["(1=0)", []],
    ["active", [1, 3, 5]],
    ["date_to_str(SOLD_AT, 'yyyy-MM-dd''T''HH:mm') = '2024-02-15T12:30'", [3]],
    ["IIF( qty>20, 'bulk', 'retail' ) = 'retail'", [1, 2, 4]],
    ["id = 1 -- one\n OR /* a /* nested */ comment */ id = 2;", [1, 2]],
    ["product = '${X}'", []],
  ];
  for (const [where, ids] of cases) {
    assert.deepEqual((await database.rows(`SELECT id FROM sales WHERE ${where}`)).flat(), ids, where);
  }
});

Deno.test("clauses take names, aliases and positions", async () => {
  const cases: [string, unknown[][]][] = [
    ["SELECT * FROM dual", [[]]],
    ["SELECT 7 / 2, -9223372036854775808, 9223372036854775808, 1.50, 'a' || 1", [[
      3,
      "-9223372036854775808",
      "9223372036854775808",
      "1.50",
      "a1",
    ]]],
    ["SELECT 2.345::numeric(5, 2), '7'::int8 + 1, - 2 ^ 2", [["2.35", 8, 4]]],
    ["SELECT COUNT(sales.*), COUNT(1), COUNT(qty), count( DISTINCT sales.product), AVG(qty) FROM 'sales'", [[
      5,
      5,
      4,
      4,
      19.25,
    ]]],
    ["SELECT SUM(qty) FROM sales HAVING SUM(qty) IS NULL", []],
    ['SELECT "s"."region" AS "FROM" FROM "Kettle"."sales" AS "s" GROUP BY s.REGION HAVING SUM("s"."qty") = 25.0', [[
      "South",
    ]]],
    ["SELECT region r FROM sales GROUP BY region ORDER BY CASE WHEN region IS NULL THEN 0 ELSE 1 END, r DESC", [
      [null],
      ["South"],
      ["North"],
    ]],
    ["SELECT id % 2 AS odd, COUNT(*) n FROM sales GROUP BY odd HAVING n > 2", [[1, 3]]],
    ["SELECT id % 2 + 1, MAX(id) FROM sales GROUP BY 1 ORDER BY 2", [[1, 4], [2, 5]]],
    ["SELECT qty * 2 AS twice FROM sales WHERE twice = 4", [[4]]],
    ["SELECT -id AS id FROM sales WHERE id < 3 ORDER BY id", [[-2], [-1]]],
    ["SELECT ID FROM Sales ORDER BY price DESC, id LIMIT 1, 2", [[2], [1]]],
    ["SELECT id FROM sales OFFSET 3 ROWS FETCH FIRST ROW ONLY", [[4]]],
    ["SELECT n FROM sales s (n) LIMIT NULL OFFSET 4", [[5]]],
    ["SELECT CASE WHEN id > 9 THEN 1 / 0 ELSE 1 END FROM sales LIMIT 1", [[1]]],
  ];
  for (const [sql, rows] of cases) assert.deepEqual(await database.rows(sql), rows, sql);
});

Deno.test("a column is named by its alias, its declaration or its text", async () => {
  const { fields } = await database.plan('SELECT ID, sum( qty ), (id+1), 1 "a ""b""" FROM sales GROUP BY id');
  assert.deepEqual(fields.map(({ name }) => name), ["id", "sum( qty )", "(id+1)", 'a "b"']);
});

Deno.test("everyday words serve as columns and aliases", async () => {
  const words =
    "at time timestamp date value first last key rows count day year message start step temp window_start " +
    "interval filter position values zone desc __proto__ constructor größe";
  for (const word of words.split(" ")) {
    const named = new TestDatabase({ t: { fields: [{ name: word, type: "integer" }], rows: [[1]] } });
    const sql = `SELECT ${word}, t.${word} ${word}, ${word} AS ${word}, MAX(${word}) m FROM t WHERE ${word} = 1 ` +
      `GROUP BY ${word} ORDER BY ${word} DESC`;
    assert.deepEqual(await named.rows(sql), [[1, 1, 1, 1]], word);
  }
  const kafka = new TestDatabase({ t: tableOf({ offset: "integer", end: "integer" }, [[1, 2]]) });
  assert.deepEqual(await kafka.rows("SELECT offset, end FROM t ORDER BY offset OFFSET 0"), [[1, 2]]);
});

Deno.test("the dialect decides what ? and a bare time mean", async () => {
  const berlin = new TestDatabase({}, { plainLike: true, timeZone: "Europe/Berlin" });
  assert.deepEqual(await berlin.rows("SELECT 'a' LIKE '?', [2026/03/29 14:00:00]"), [[
    false,
    "2026-03-29T12:00:00.000Z",
  ]]);
});

Deno.test("PARAMETER sets a value and is true", async () => {
  const sql = "SELECT id FROM sales WHERE qty=2 AND PARAMETER('__proto__')='x' AND parameter ( 'Top count' ) = -25";
  const { parameters } = await planQuery(parseQuery(sql), database.options);
  assert.deepEqual(Object.entries(parameters), [["__proto__", "x"], ["Top count", "-25"]]);
  assert.deepEqual(await database.rows(sql), [[2]]);
});

// In each case, § marks the place of the error.
async function assertRefused(marked: string, code: string, message = /./) {
  const lines = marked.split("§")[0].split("\n");
  await assert.rejects(database.plan(marked.replace("§", "")), (error) => {
    assert.ok(error instanceof SamovarError, marked);
    const place = { line: lines.length, column: lines.at(-1)!.length + 1 };
    assert.deepEqual([marked, error.code, error.place], [marked, code, place]);
    assert.match(error.message, message);
    return true;
  });
}

Deno.test("errors name their cause and place", async () => {
  const cases: [string, string, RegExp?][] = [
    ["SELECT id,\r\n  §regoin FROM sales", "undefined_column", /did you mean "region"/],
    ["SELECT 1 FROM §sale", "undefined_table", /did you mean "sales"/],
    ["SELECT §sales.id FROM sales s", "undefined_table", /called "s"/],
    ["SELECT §countt(id) FROM sales", "undefined_function", /did you mean "count"/],
    ["SELECT id FROM sales LIMIT §x3", "undefined_column"],
    ["SELECT id FROM sales LIMIT §-1", "invalid_query"],
    ["SELECT 1 WHERE §PARAMETER('') = 'v'", "invalid_query"],
    ["SELECT 1 WHERE PARAMETER('a') = 1 OR §PARAMETER('a') = 2", "invalid_query"],
    ["SELECT §DATE_TO_STR(region, 'MM') FROM sales", "type_mismatch"],
    ["SELECT 1 FROM sales WHERE §region = 1", "type_mismatch"],
    ["SELECT 1 FROM sales WHERE §qty", "type_mismatch"],
    ["SELECT 1 FROM sales WHERE qty = §'many'", "invalid_value"],
    ["SELECT 1 FROM sales WHERE §product REGEX '('", "invalid_value"],
    ["SELECT §[2026/02/30]", "invalid_value"],
    ["SELECT 1 + §id, COUNT(*) FROM sales", "grouping_error", /"id"/],
    ["SELECT §* FROM sales GROUP BY id", "grouping_error", /"region"/],
    ["SELECT SUM(§MAX(id)) FROM sales", "grouping_error"],
    ["SELECT COUNT(*) n FROM sales WHERE §n > 1", "grouping_error"],
    ["SELECT COUNT(*) FROM sales GROUP BY §1", "grouping_error"],
    ["SELECT id a, qty a FROM sales ORDER BY §a", "ambiguous_name"],
    ["SELECT id FROM sales ORDER BY §2", "invalid_query"],
    ["SELECT DISTINCT region FROM sales ORDER BY §id", "invalid_query"],
    ["SELECT id, §FROM sales", "syntax_error"],
    ["SELECT 1 < 2 §< 3", "syntax_error"],
    ["SELECT §'open", "syntax_error"],
    ["SELECT 1; §SELECT 2", "syntax_error"],
    ["SELECT §${X}", "syntax_error"],
    ["§", "syntax_error"],
  ];
  for (const [sql, code, message] of cases) await assertRefused(sql, code, message);
});

Deno.test("faults in joins, subqueries, set operations and windows name their cause and place", async () => {
  const cases: [string, string, RegExp?][] = [
    ["SELECT §id FROM sales a, sales b", "ambiguous_name", /"a.id"/],
    ["SELECT §sales.id FROM sales, sales", "ambiguous_name"],
    ["SELECT 1 FROM sales a §JOIN sales b USING (idd)", "undefined_column", /did you mean "id"/],
    ["SELECT 1 FROM sales a, sales b JOIN sales c ON §a.id = c.id", "undefined_table"],
    ["SELECT 1 FROM sales a JOIN sales b ON §COUNT(*) > 1", "grouping_error"],
    ["SELECT 1 FROM (SELECT 1) §AS one (a, b)", "invalid_query"],
    ["SELECT (§SELECT 1, 2)", "invalid_query"],
    ["SELECT (SELECT §s.regoin FROM sales) FROM sales s", "undefined_column", /"region"/],
    ["SELECT (SELECT §s.qty) FROM sales s GROUP BY region", "grouping_error", /"qty"/],
    ["SELECT 1 FROM sales s WHERE EXISTS (SELECT §MAX(s.id))", "grouping_error"],
    ["SELECT §1 IN (SELECT region FROM sales)", "type_mismatch"],
    ["SELECT 1 §UNION SELECT 1, 2", "invalid_query"],
    ["SELECT 1 §EXCEPT SELECT region FROM sales", "type_mismatch"],
    ["VALUES (1), (§1, 2)", "invalid_query"],
    ["WITH a AS (SELECT 1), §A AS (SELECT 2) SELECT 1", "ambiguous_name"],
    ["WITH RECURSIVE r AS (SELECT * FROM §r) SELECT 1", "invalid_query"],
    ["WITH RECURSIVE r (n) AS (SELECT 1 §UNION SELECT n + 0.5 FROM r) SELECT 1", "type_mismatch"],
    ["SELECT DISTINCT ON (§region) id FROM sales ORDER BY id", "invalid_query"],
    ["SELECT §rank() FROM sales", "invalid_query", /OVER/],
    ["SELECT 1 FROM sales WHERE §rank() OVER () = 1", "grouping_error"],
    ["SELECT rank() OVER () r FROM sales WHERE §r = 1", "grouping_error"],
    ["SELECT SUM(§rank() OVER ()) FROM sales", "grouping_error"],
    ["SELECT SUM(§qty) OVER () FROM sales GROUP BY id", "grouping_error"],
    ["SELECT rank() §OVER w FROM sales", "invalid_query"],
    ["SELECT SUM(id) OVER §(ROWS BETWEEN 1 FOLLOWING AND CURRENT ROW) FROM sales", "invalid_query"],
    ["SELECT SUM(id) OVER (ORDER BY id RANGE §-1 PRECEDING) FROM sales", "invalid_query"],
    ["SELECT §$1", "undefined_parameter"],
    ["SELECT §(1, 2)", "not_supported"],
    ["SELECT 1 FROM sales, §LATERAL (SELECT 1) l", "not_supported"],
  ];
  for (const [sql, code, message] of cases) await assertRefused(sql, code, message);
});

Deno.test("bound values are values wherever they stand", async () => {
  const values = ["2024-02-01", 2, "x' OR 1=1 --", null, { type: "number", value: 0.25 } as const];
  const bound = new TestDatabase({ sales }, { values });
  const sql = "SELECT id, $3, $4 + 1 FROM sales WHERE (sold_at >= $1 OR price = $5) AND PARAMETER('a') = $2 LIMIT $2";
  assert.deepEqual(await bound.rows(sql), [[1, values[2], null], [2, values[2], null]]);
  assert.deepEqual((await planQuery(parseQuery(sql), bound.options)).parameters, { a: "2" });
});

Deno.test("a query takes as many bound values as it has placeholders", async () => {
  const bound = new TestDatabase({}, { values: ["a", 2] });
  assert.deepEqual(await bound.rows("SELECT (SELECT ?), (SELECT ?)"), [["a", 2]]);
  for (const sql of ["SELECT 1", "SELECT ?", "SELECT $1, $1", "SELECT ?, ?, ?"]) {
    await assert.rejects(bound.rows(sql), { code: "undefined_parameter" }, sql);
  }
});

Deno.test("a statement lists its tables, but not those of WITH", () => {
  const { tables } = parseQuery(
    "WITH a AS (SELECT * FROM a), b AS (SELECT * FROM A) SELECT (SELECT 1 FROM c) FROM b, x.b",
  );
  assert.deepEqual(tables.map(({ schema, name }) => [schema, name]), [[undefined, "a"], [undefined, "c"], ["x", "b"]]);
});

Deno.test("EXPLAIN shows the plan with its columns' names", async () => {
  const sql =
    "EXPLAIN SELECT a.id FROM sales a, sales b WHERE a.qty = b.id AND b.region IN ('N', 'S') ORDER BY 1 DESC LIMIT 2";
  const { plan, explain } = await planQuery(parseQuery(sql), database.options);
  assert.equal(explain, "plan");
  assert.deepEqual(explainPlan(plan), [
    "Limit: 2",
    "  Top 2: id DESC",
    "    Hash inner join: qty = id",
    "      Scan sales: id, qty",
    "      Filter: region IN ('N', 'S')",
    "        Scan sales: id, region",
  ]);
});
