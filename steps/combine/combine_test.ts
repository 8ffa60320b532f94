import assert from "node:assert/strict";
import { MemoryBudget } from "../../engine/memory.ts";
import { seeded } from "../../tests/support/seeded.ts";
import {
  compileSteps,
  grid,
  openProject,
  outputsOf,
  problemsIn,
  runSteps,
  withSteps,
} from "../../tests/support/transformation.ts";

type Row = (number | null)[];

function tables(seed: number) {
  const { int, pick } = seeded(seed);
  const rows = (keys: Row): Row[] => Array.from({ length: int(0, 8) }, () => [pick(keys), pick([null, 1, 2, 3])]);
  const [left, right] = [rows([null, 1, 2, 3]), rows([null, 1, 2, 2.5, 4])];
  const steps = [grid("r", { k: "number", b: "integer" }, right), grid("l", { k: "integer", a: "integer" }, left)];
  return { left, right, steps };
}

Deno.test("join agrees with nested loops, for each kind, with keys, a condition or both", async () => {
  for (let seed = 0; seed < 40; seed++) {
    const { left, right, steps } = tables(seed);
    const cases = ["inner", "left", "right", "full"].flatMap((kind) => [
      { kind, keys: ["k"] },
      { kind, keys: ["k"], condition: "a <= r_b" },
      { kind, condition: "a <= r_b" },
    ]) as { kind: string; keys?: string[]; condition?: string }[];
    cases.push({ kind: "cross" });
    const joins = cases.map((each, i) => ({
      name: `j${i}`,
      type: "join",
      from: "l",
      with: "r",
      prefix: "r_",
      ...each,
    }));
    const output = await runSteps(...steps, ...joins);
    cases.forEach(({ kind, keys, condition }, i) => {
      const matches = ([k, a]: Row, [rk, b]: Row) =>
        (!keys || (k !== null && k === rk)) && (!condition || (a !== null && b !== null && a <= b));
      const pair = (l: Row, r: Row) => keys ? [l[0] ?? r[0], l[1], r[1]] : [...l, ...r];
      const expected = left.flatMap((l) => {
        const found = right.filter((r) => matches(l, r));
        return (found.length === 0 && /left|full/.test(kind) ? [[null, null]] : found).map((r) => pair(l, r));
      });
      const unmatched = /right|full/.test(kind) ? right.filter((r) => !left.some((l) => matches(l, r))) : [];
      assert.deepEqual(output[`j${i}`], [...expected, ...unmatched.map((r) => pair([null, null], r))], `${seed} j${i}`);
    });
  }
});

Deno.test("lookup takes the first match, and gives a miss its defaults or the missing port", async () => {
  for (let seed = 0; seed < 40; seed++) {
    const { left, right, steps } = tables(seed);
    const lookup = { type: "lookup", from: "l", table: "r", keys: { k: "k" } };
    const { plain, filled, hits, misses } = await runSteps(
      ...steps,
      { ...lookup, name: "plain" },
      { ...lookup, name: "filled", fields: [{ field: "b", as: "c", default: -1 }] },
      { ...lookup, name: "hits" },
      "{name: misses, type: select, from: {step: hits, port: missing}, fields: [k, a]}",
    );
    const match = ([k]: Row) => right.find((r) => k !== null && r[0] === k);
    assert.deepEqual(plain, left.map((l) => [...l, match(l)?.[1] ?? null]));
    assert.deepEqual(filled, left.map((l) => [...l, match(l) ? match(l)![1] : -1]));
    assert.deepEqual(hits, left.filter(match).map((l) => [...l, match(l)![1]]));
    assert.deepEqual(misses, left.filter((l) => !match(l)));
  }
});

Deno.test("union matches fields by name, fills in NULLs and widens types", async () => {
  const compiled = await compileSteps(
    grid("a", { n: "integer", at: "date", only: "string" }, [[1, "2026-01-02", "x"]]),
    grid("b", { more: "boolean", AT: "timestamp", n: "decimal" }, [[true, "2026-01-03 04:00:00", "2.50"]]),
    "{name: u, type: union, from: [b, a]}",
  );
  assert.deepEqual(compiled.steps[2].prepared.fields.map(({ name }) => name), ["more", "AT", "n", "only"]);
  assert.deepEqual((await outputsOf(compiled)).u, [
    [true, "2026-01-03T04:00:00.000Z", "2.50", null],
    [null, "2026-01-02T00:00:00.000Z", "1", "x"],
  ]);
});

Deno.test("sql reads steps and ports as tables, as often as it likes, and a variable stays a value", async () => {
  await using opened = await openProject({
    "main.yaml": "parameters: {WHO: {}}\n" + withSteps(
      "{name: people, type: data-grid, fields: {who: string, age: integer}, rows: [[ann, 30], [bo, 5], [cy, 40]]}",
      "{name: adults, type: filter, where: age > 17}",
      `{name: q, type: sql, from: [adults, {step: adults, port: else}], sql: "SELECT a.who, c.who AS child, ` +
        `(SELECT COUNT(*) FROM Adults o WHERE o.age >= a.age) AS rank FROM adults a, adults.\\"else\\" c ` +
        `WHERE a.who <> '\${WHO}' ORDER BY 1"}`,
    ),
  });
  const rowsFor = async (WHO: string) => (await outputsOf(await opened.compile({ WHO }))).q;
  assert.deepEqual(await rowsFor("cy"), [["ann", "bo", 2]]);
  assert.deepEqual(await rowsFor("ann' AND 'a' = 'b"), [["ann", "bo", 2], ["cy", "bo", 1]]);
});

const many = (name: string) => `{name: ${name}, type: generate-rows, count: 150000, fields: {n: row_number}}`;
const countOf = (from: string) => `{name: ${from}_count, type: group-by, from: ${from}, aggregates: {n: COUNT(*)}}`;

Deno.test("inputs that share an ancestor, or cross, are buffered within the budget instead of deadlocking", async () => {
  const compiled = await compileSteps(
    many("a"),
    many("b"),
    "{name: self, type: lookup, from: a, table: a, keys: [n]}",
    "{name: ab, type: join, from: a, with: b, keys: [n]}",
    "{name: ba, type: join, from: b, with: a, keys: [n]}",
    "{name: all, type: union, from: [self, ab, ba, a]}",
    countOf("all"),
  );
  const memory = new MemoryBudget(2 ** 28);
  assert.deepEqual((await outputsOf(compiled, { memory }, ["all_count"])).all_count, [[600_000]]);
  assert.equal(memory.usedBytes, 0);
});

Deno.test("only a deadlock makes an input grow, and that is charged", async () => {
  const run = async (second: string) =>
    outputsOf(
      await compileSteps(many("a"), second, "{name: u, type: union, from: [a, b]}", countOf("u")),
      { memory: new MemoryBudget(100_000) },
      ["u_count"],
    );
  assert.deepEqual((await run(many("b"))).u_count, [[300_000]]);
  await assert.rejects(run("{name: b, type: select, fields: [n]}"), /out of memory/);
});

for (
  const step of [
    "type: sort, by: [n]",
    "type: distinct",
    "type: group-by, by: [n]",
    "type: sequence, field: i, by: [n]",
    "type: pivot, by: [n], field: m, values: [1], aggregate: COUNT(*)",
    "type: lookup, from: b, table: a, keys: [n], fields: []",
    "type: join, from: b, with: a, keys: [n], prefix: r_",
  ]
) {
  Deno.test(`a step of ${step} is held to the memory budget`, async () => {
    const compiled = await compileSteps(
      grid("b", { n: "integer" }, [[1]]),
      "{name: a, type: generate-rows, count: 50000, fields: {n: row_number, m: 1}}",
      `{name: s, ${step}}`,
    );
    const memory = new MemoryBudget(100_000);
    await assert.rejects(outputsOf(compiled, { memory }, ["s"]), /Step "s" failed: out of memory/);
    assert.equal(memory.usedBytes, 0);
  });
}

const SOURCES = [
  "{name: live, type: generate-rows, rate: 1, fields: {k: 1, x: 2}}",
  "{name: l, type: data-grid, fields: {k: integer, s: string}, rows: []}",
  "{name: r, type: data-grid, fields: {k: integer, s: string}, rows: []}",
];

for (
  const [step, expected] of [
    ["type: join, from: l, with: rr, keys: [k]", /:6:42: Unknown step "rr"; did you mean "r"/],
    ["type: join, from: l, with: x, keys: [k]", /:6:42: The steps form a cycle: "x" reads "x"/],
    ["type: join, from: l, with: {step: r, port: else}, keys: [k]", /:6:58: Step "r" has no port "else"/],
    ["type: join, from: l, keys: [k]", /"with"/],
    ["type: join, with: r, keys: [k]", /The step above is this step's "with"/],
    ["type: join, from: l, with: r, keys: [k]", /Both "l" and "r" give a field named "s"; set a "prefix"/],
    ["type: join, from: l, with: r", /needs "keys", a "condition" or both/],
    ["type: join, from: l, with: r, keys: {k: s}", /"k" \(integer\) and "s" \(string\) have no type in common/],
    ["type: join, from: live, with: r, keys: [x]", /Unknown field "x" in "r"/],
    ["type: join, from: live, with: r, keys: [k], kind: full", /:6:65: A full join lists the rows that nothing/],
    ["type: lookup, from: l, table: live, keys: [k]", /:6:45: The rows of "live" never end/],
    ["type: lookup, from: l, table: r, keys: [k]", /already a field named "s"/],
    ["type: union, from: [live, l]", /Step "l" ends, so it cannot be merged/],
    ["type: distinct, from: live", /remember an endless stream/],
    ["type: sql, from: l, sql: SELECT * FROM r", /:6:54: Unknown table "r".*the steps in "from": l/],
    ["type: sql, from: [l, r], sql: SELECT * FROM l", /does not read "r"/],
    ["type: sql, from: live, sql: SELECT COUNT(*) FROM live", /treat each of them alone/],
    ["type: sql, from: live, sql: SELECT * FROM live LIMIT 1", /treat each of them alone/],
    ["type: sql, from: live, sql: SELECT a.k FROM live a JOIN live b USING (k)", /treat each of them alone/],
    ["type: sql, from: [live, r], sql: SELECT s FROM r LEFT JOIN live USING (k)", /treat each of them alone/],
    ["type: sql, from: [live, r], sql: SELECT k FROM live UNION ALL SELECT k FROM r", /treat each of them alone/],
  ] as const
) {
  Deno.test(`refuses ${step}`, async () => assert.match(await problemsIn(...SOURCES, `{name: x, ${step}}`), expected));
}
