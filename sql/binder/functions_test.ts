import assert from "node:assert/strict";
import { batchOf, pickColumns, rowsOf, splitBatch } from "../../engine/batch.ts";
import { selectAll } from "../../engine/compiler/selection.ts";
import { Aggregation } from "../../engine/operators/aggregation.ts";
import { mergeableAggregate } from "../../engine/operators/mergeable.ts";
import { MemoryBudget } from "../../engine/memory.ts";
import { compilePlan } from "../../engine/operators/mod.ts";
import { atOnce } from "../../engine/pacer.ts";
import { nodesOf } from "../../engine/plan.ts";
import { seeded } from "../../tests/support/seeded.ts";
import { tableOf, TestDatabase } from "../../tests/support/sql.ts";
import { bindExpression } from "../mod.ts";

const { int, pick } = seeded(2);
const table = tableOf(
  { id: "integer", g: "integer", x: "number", d: "decimal", s: "string" },
  Array.from(
    { length: 300 },
    (_, id) => [id, int(0, 4), pick([null, 1e9 + int(0, 9)]), `${int(0, 99)}.5`, pick(["a", "b", null])],
  ),
);
const database = new TestDatabase({ t: table }), evaluation = { timeZone: "UTC", now: 0 };
const valuesOf = async (list) => (await database.rows(`SELECT ${list}`))[0];

Deno.test("an untyped NULL is any operand, and leaves integer arithmetic as it is", async () => {
  const nulls =
    `- NULL, + NULL, NULL + NULL, NULL % NULL, NULL || NULL, NOT NULL, SUM(NULL), AVG(- NULL), MIN(NULL) + 1,
    COALESCE(NULL, NULL) + 1, NULLIF(NULL, NULL) * 2, - CASE WHEN 1 = 1 THEN NULL END, CASE NULL WHEN 1 THEN 2 END,
    NULL BETWEEN NULL AND 1, NULL IN (NULL, 1), ABS(NULL), GREATEST(NULL, NULL), STDDEV(NULL), FIRST(NULL), date_trunc(NULL, NULL),
    CASE COALESCE(NULL, NULL) WHEN 1 THEN 2 END, CAST(- NULL AS REAL)`;
  assert.deepEqual(new Set(await valuesOf(nulls)), new Set([null]));
  assert.deepEqual(await valuesOf("COALESCE(- NULL, 5) / 2, COALESCE(SUM(NULL), NULL * NULL, 7) / 2"), [2, 3]);
});

Deno.test("a NULL constant makes a call NULL without its other operands being evaluated", async () => {
  assert.deepEqual(await valuesOf("id / 0 = NULL, 1 / id BETWEEN NULL AND NULL, concat(id, NULL) FROM t"), [
    null,
    null,
    "0",
  ]);
});

Deno.test("json_build_object nests JSON, and quotes text that only looks like it", async () => {
  const cases = [
    ["json_build_object('b', 1.50, 'c', 9007199254740993)", '{"b":1.50,"c":9007199254740993}'],
    [`'{"b":[1,"x"]}' -> 'b'`, '[1,"x"]'],
    [`'{"b":[1]}' ->> 'b'`, '"[1]"'],
    [`'{}' -> 'b'`, "null"],
    [`COALESCE('{}' -> 'b', '[]')`, "[]"],
    [`CASE WHEN true THEN json_extract_path('{"b":"x"}', 'b') END`, '"x"'],
    ["'[1]'::json", "[1]"],
    ["'[1]'", '"[1]"'],
  ];
  for (const [value, json] of cases) {
    assert.deepEqual(await valuesOf(`json_build_object('a', ${value})`), [`{"a":${json}}`], value);
  }
  await assert.rejects(valuesOf(`json_build_object('a', '1, "b": 2'::json)`), { code: "invalid_value" });
});

Deno.test("an aggregate that keeps its values can pause while it finishes a large group", async () => {
  const values = Array.from({ length: 50_001 }, (_, i) => (i * 7919) % 50_001),
    rows = [...values, 70, 9].map((n) => [n]);
  const sorted = rows.flat().sort((a, b) => a - b), large = tableOf({ n: "integer" }, rows);
  const cases = [
    ["median(n)", sorted[25_001]],
    ["percentile_disc(0.1) WITHIN GROUP (ORDER BY n)", sorted[5000]],
    ["mode() WITHIN GROUP (ORDER BY n)", 9],
    ["mode() WITHIN GROUP (ORDER BY n DESC)", 70],
    ["string_agg(n::text, ',' ORDER BY n)", sorted.join()],
    ["last(n ORDER BY n)", 50_000],
  ];
  for (const [call, expected] of cases) {
    const plan = await new TestDatabase({ large }).plan(`SELECT ${call} FROM large`);
    const aggregation = new Aggregation(nodesOf(plan).find((node) => node.kind === "aggregate")!);
    const { groups, add } = aggregation.start();
    for (const batch of splitBatch(batchOf(large.fields, large.rows))) add(selectAll(batch), evaluation);
    assert.ok([...aggregation.finish(aggregation.partial(groups.snapshot()))].length > 10, `${call} pauses`);
    assert.deepEqual(rowsOf(atOnce(aggregation.finish(aggregation.partial(groups.snapshot())))), [[expected]]);
  }
});

Deno.test("a plus sign leaves text as it is, and a minus sign refuses it", async () => {
  assert.deepEqual(await valuesOf("+ MIN(+ s) FROM t"), ["a"]);
  await assert.rejects(valuesOf("- s FROM t"), { code: "type_mismatch" });
});

Deno.test("other dialects' type names cast", async () => {
  const casts = "CAST(1 AS REAL) / 2, CAST(1 AS FLOAT), CAST('7' AS SIGNED), CAST(12 AS TEXT), CAST(123 AS VARCHAR(2))";
  assert.deepEqual(await valuesOf(casts), [0.5, 1, 7, "12", "12"]);
});

Deno.test("Java masks and the one-operand age work in SQL", async () => {
  assert.deepEqual(
    await valuesOf(
      `STR_TO_DATE('29.03.2026', 'dd.MM.yyyy'), NUMBER_TO_STR(1234, '#,##0.00'), STR_TO_NUMBER('12%', '0%'), age(DATE '1968-11-30')`,
    ),
    ["2026-03-29T00:00:00.000Z", "1,234.00", "0.12", "1 year 1 mon 1 day"],
  );
});

Deno.test("the engine's own types do not leave a step's expression", () => {
  const typeOf = (text) => bindExpression(text, { fields: [], timeZone: "UTC" }).type;
  assert.deepEqual(["now() - now()", "now() AT TIME ZONE 'CET'"].map(typeOf), ["string", "timestamp"]);
});

Deno.test("text that would grow too long is refused", async () => {
  const large = "repeat('x', 100000)";
  for (
    const call of [
      "repeat('ab', 9223372036854775807)",
      "lpad('a', 2000000000)",
      "format('%2000000000s', 1)",
      `replace(${large}, 'x', ${large})`,
      `regexp_replace(${large}, 'x', ${large}, 'g')`,
      `string_agg(${large}, '') FROM t`,
      "length(repeat('x', 15000000 + id)) FROM t",
    ]
  ) await assert.rejects(valuesOf(call), { code: "out_of_range", message: /at most \d+ characters/ }, call);
});

Deno.test("aggregates merged from slices equal those over all the rows", async () => {
  const calls = `round(stddev(x), 9), var_pop(d), round(corr(x, id), 9), median(x), mode() WITHIN GROUP (ORDER BY s),
    percentile_disc(0.3) WITHIN GROUP (ORDER BY d DESC), first(s), last(x), first(id) FILTER (WHERE s = 'b'), bool_or(id = 99),
    string_agg(s, ', '), string_agg(s, '' ORDER BY d), count(*) FILTER (WHERE x > 0), sum(id * INTERVAL '1h')`;
  const plan = nodesOf(await database.plan(`SELECT g, ${calls} FROM t GROUP BY g`)).find(({ kind }) =>
    kind === "aggregate"
  );
  const aggregate = mergeableAggregate(plan);
  const add = (state, from, to) =>
    state.add(pickColumns(batchOf(table.fields, table.rows.slice(from, to)), aggregate.scan.columns), evaluation);
  const partials = [[0, 3], [3, 3], [3, 120], [120, 300]].map(([from, to]) => {
    const state = aggregate.start();
    add(state, from, to);
    const partial = state.partial();
    add(state, 0, 50);
    return partial;
  });
  const merged = aggregate.merge([aggregate.merge(partials.slice(0, 3)), partials[3]]);
  const texts = (rows) =>
    rows.map((row) => row.map((value) => typeof value === "number" ? value.toPrecision(11) : String(value)));
  assert.deepEqual(texts(rowsOf(atOnce(aggregate.finish(merged)))), texts(await database.run(plan)));
});

Deno.test("the values that an aggregate keeps count against the memory budget", async () => {
  const run = async (call) => {
    const plan = await database.plan(`SELECT ${call} FROM t`);
    const scan = ({ columns }) => new Array(300).fill(pickColumns(batchOf(table.fields, table.rows), columns));
    return await Array.fromAsync(compilePlan(plan).run({ evaluation, scan, memory: new MemoryBudget(1e6) }));
  };
  await run("stddev(id)");
  for (const call of ["median(id)", "string_agg(s, ',')"]) await assert.rejects(run(call), { code: "limit_exceeded" });
});
