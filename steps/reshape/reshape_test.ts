import assert from "node:assert/strict";
import { seeded } from "../../tests/support/seeded.ts";
import { grid, problemsIn, runSteps } from "../../tests/support/transformation.ts";

type Row = [string | null, string | null, number | null, number | null];

/** Runs the steps on many small tables, and compares each step that the model names. */
async function agree(steps: string[], model: (rows: Row[]) => Record<string, unknown[]>) {
  for (let seed = 0; seed < 30; seed++) {
    const { int, pick } = seeded(seed);
    const rows = Array.from({ length: int(0, 12) }, (): Row => [
      pick([null, "a", "b", "é"]),
      pick([null, "", "x", "x; y", ";"]),
      pick([null, 1, 2, 3]),
      pick([null, 0.5, 4]),
    ]);
    const output = await runSteps(grid("g", { k: "string", t: "string", n: "integer", x: "number" }, rows), ...steps);
    for (const [name, expected] of Object.entries(model(rows))) {
      assert.deepEqual(output[name], expected, `${seed} ${name}`);
    }
  }
}

Deno.test("split-to-rows agrees with splitting each row", () =>
  agree([
    "{name: replaced, type: split-to-rows, field: t, separator: ;}",
    "{name: added, type: split-to-rows, from: g, field: t, separator: ;, as: p, position: i, trim: true}",
  ], (rows) => ({
    replaced: rows.flatMap((row) => (row[1]?.split(";") ?? [null]).map((piece) => row.with(1, piece))),
    added: rows.flatMap((row) => row[1]?.split(";").map((p, i) => [...row, p.trim(), i + 1]) ?? [[...row, null, null]]),
  })));

Deno.test("unpivot agrees with listing each row's fields", () =>
  agree([
    "{name: all, type: unpivot, fields: [x, n]}",
    "{name: some, type: unpivot, from: g, fields: [x, n], skipNulls: true}",
  ], (rows) => {
    const all = rows.flatMap(([k, t, n, x]) => [[k, t, "x", x], [k, t, "n", n]]);
    return { all, some: all.filter((row) => row[3] !== null) };
  }));

Deno.test("pivot agrees with aggregating each cell", () =>
  agree([
    "{name: listed, type: pivot, by: [k], field: n, values: [1, 2], aggregate: COUNT(x) * 2}",
    "{name: named, type: pivot, from: g, field: k, values: {ay: a, none: null}, aggregate: COUNT(*) > 1}",
  ], (rows) => ({
    listed: [...Map.groupBy(rows, ([k]) => k)].map(([k, group]) => [
      k,
      ...[1, 2].map((n) => group.filter((row) => row[2] === n))
        .map((cell) => cell.length ? cell.filter((row) => row[3] !== null).length * 2 : null),
    ]),
    named: [["a", null].map((k) => rows.filter((row) => row[0] === k).length).map((n) => n ? n > 1 : null)],
  })));

Deno.test("distinct keeps the first of equal rows", () =>
  agree(["{name: whole, type: distinct}", "{name: keyed, type: distinct, from: g, by: [k, n]}"], (rows) => {
    const firsts = (key: (row: Row) => unknown) =>
      [...Map.groupBy(rows, (row) => JSON.stringify(key(row))).values()].map(([first]) => first);
    return { whole: firsts((row) => row), keyed: firsts(([k, , n]) => [k, n]) };
  }));

Deno.test("switch sends each row to its first true case, or on", () =>
  agree([
    "{name: rest, type: switch, cases: {big: n > 2, __proto__: n > 1 OR k = 'a'}}",
    "{name: big, type: filter, where: true, from: {step: rest, port: big}}",
    "{name: next, type: filter, where: true, from: {step: rest, port: __proto__}}",
  ], (rows) => ({
    big: [],
    next: [],
    rest: [],
    ...Object.groupBy(rows, ([k, , n]) => n === 3 ? "big" : n === 2 || k === "a" ? "next" : "rest"),
  })));

Deno.test("sequence counts all rows, or each key's", () =>
  agree([
    "{name: all, type: sequence, field: i}",
    "{name: keyed, type: sequence, from: g, field: i, by: [k], start: 10, step: -5}",
  ], (rows) => ({
    all: rows.map((row, i) => [...row, i + 1]),
    keyed: rows.map((row, i) => [...row, 10 - 5 * rows.slice(0, i).filter(([k]) => k === row[0]).length]),
  })));

Deno.test("sequence is exact to 64 bits, and rejects rows past that", async () => {
  const { s, bad } = await runSteps(
    grid("g", { n: "integer" }, [[1], [2], [3]]),
    "{name: s, type: sequence, field: i, start: 9223372036854775806}",
    "{name: bad, type: select, from: {step: s, port: rejected}, fields: [n]}",
  );
  assert.deepEqual([s, bad], [[[1, "9223372036854775806"], [2, "9223372036854775807"]], [[3]]]);
});

Deno.test("rows that multiply keep their order across batches", async () => {
  const { wrong } = await runSteps(
    "{name: g, type: generate-rows, count: 20000, fields: {n: row_number, a: \"'0,1,2'\", b: \"'3,4,5'\"}}",
    "{name: u, type: unpivot, fields: [a, b]}",
    "{name: p, type: split-to-rows, field: value}",
    "{name: s, type: sequence, field: i, start: 6}",
    "{name: wrong, type: group-by, aggregates: {rows: COUNT(*), off: 'MAX(ABS(n * 6 + CAST(value AS integer) - i))'}}",
  );
  assert.deepEqual(wrong, [[120_000, 0]]);
});

for (
  const [step, expected] of [
    ["type: split-to-rows, field: n", /Only a string can be split/],
    ["type: split-to-rows, field: s, as: N", /already a field named "N"/],
    ["type: unpivot, fields: [n, s]", /no type in common/],
    ["type: pivot, field: n, values: [one], aggregate: COUNT(*)", /:4:47: Cannot read "one" as an integer/],
    ["type: switch, cases: {rejected: n > 1}", /already has a port/],
    ["type: sequence, field: i, step: 0", /must not be 0/],
  ] as const
) {
  Deno.test(`refuses ${step}`, async () =>
    assert.match(await problemsIn(grid("g", { n: "integer", s: "string" }, []), `{name: x, ${step}}`), expected));
}
