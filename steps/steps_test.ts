import assert from "node:assert/strict";
import * as fc from "fast-check";
import { batchOf, rowsOf } from "../engine/batch.ts";
import { SamovarError } from "../engine/errors.ts";
import { ManualClock } from "../tests/support/manual_clock.ts";
import { compileSteps, runSteps } from "../tests/support/transformation.ts";
import { sift } from "../engine/sift.ts";

const GRID =
  "{name: grid, type: data-grid, fields: {k: string, n: integer}, rows: [[a, 2], [b, 0], [a, null], [b, 5]]}";
const rejectsOf = (step: string) => `{name: bad, type: select, from: {step: ${step}, port: rejected}, fields: [k, n]}`;

Deno.test("data-grid keeps values and field order as written", async () => {
  const { grid } = await runSteps(
    "{name: grid, type: data-grid, fields: {s: string, 2: integer, 1: decimal, at: timestamp}, rows: [" +
      "[007, 9223372036854775807, 0.10000000000000000000001, 1000], [1.10, -9007199254740993, 1.10, 2026-01-01 10:00:00]]}",
  );
  assert.deepEqual(grid, [
    ["007", "9223372036854775807", "0.10000000000000000000001", "1970-01-01T00:00:01.000Z"],
    ["1.10", "-9007199254740993", "1.10", "2026-01-01T10:00:00.000Z"],
  ]);
});

Deno.test("filter sends false and NULL to else, and a failing row to rejected", async () => {
  const { f, rest, bad } = await runSteps(
    GRID,
    "{name: f, type: filter, where: 10 / n > 2}",
    "{name: rest, type: select, from: {step: f, port: else}, fields: [n]}",
    "{name: bad, type: select, from: {step: f, port: rejected}, fields: [n, rejected_reason]}",
  );
  assert.deepEqual([f, rest], [[["a", 2]], [[null], [5]]]);
  assert.match(JSON.stringify(bad), /^\[\[0,"[^"]*by zero"\]\]$/i);
});

Deno.test("every row comes out once, even when which rows fail is random", async () => {
  const { f, rest, bad } = await runSteps(
    "{name: g, type: generate-rows, count: 500}",
    "{name: f, type: filter, where: 'row_number % 2 = 1 / CASE WHEN random() < 0.2 THEN 0 ELSE 1 END'}",
    "{name: rest, type: select, from: {step: f, port: else}, fields: [row_number]}",
    "{name: bad, type: select, from: {step: f, port: rejected}, fields: [row_number]}",
  );
  assert.ok(f.every((n) => Number(n) % 2 === 1) && rest.every((n) => Number(n) % 2 === 0));
  assert.deepEqual(
    [...f, ...rest, ...bad].map(Number).sort((a, b) => a - b),
    Array.from({ length: 500 }, (_, i) => i + 1),
  );
});

Deno.test("calculate works in order, and takes YAML numbers and booleans", async () => {
  const { c, bad } = await runSteps(
    GRID,
    "{name: c, type: calculate, fields: {n: 10 / n, 1: 1, __proto__: n + 1, t: true}}",
    rejectsOf("c"),
  );
  assert.deepEqual(c, [["a", 5, 1, 6, true], ["a", null, 1, null, true], ["b", 2, 1, 3, true]]);
  assert.deepEqual(bad, [["b", 0]]);
});

Deno.test("a rejected row that nothing reads fails the run, which names it", async () => {
  await assert.rejects(
    runSteps(GRID, "{name: c, type: calculate, fields: {x: 1 / n}}"),
    /Step "c" failed: .*zero.*k="b", n=0/,
  );
});

Deno.test("select reorders, renames and converts", async () => {
  const { s } = await runSteps(
    "{name: grid, type: data-grid, fields: {day: string, n: integer}, rows: [[29.03.2026, 1]]}",
    "{name: s, type: select, fields: [{field: N, as: text, type: string}, {field: day, type: date, format: dd.MM.yyyy}]}",
  );
  assert.deepEqual(s, [["1", "2026-03-29"]]);
});

Deno.test("group-by leaves a rejected row out of every aggregate", async () => {
  const { g, bad, all, keys } = await runSteps(
    GRID,
    "{name: g, type: group-by, by: [k], aggregates: {rows: COUNT(*), x: SUM(10 / n) + 1}}",
    rejectsOf("g"),
    "{name: all, type: group-by, from: grid, aggregates: {rows: COUNT(*)}}",
    "{name: keys, type: group-by, from: grid, by: [k]}",
  );
  assert.deepEqual([g, bad, all, keys], [[["a", 2, 6], ["b", 1, 3]], [["b", 0]], [[4]], [["a"], ["b"]]]);
});

Deno.test("sort places NULL as the largest value unless told otherwise", async () => {
  const order = async (by: string) => (await runSteps(GRID, `{name: s, type: sort, by: [${by}]}`)).s.join(" ");
  assert.equal(await order("n"), "b,0 a,2 b,5 a,");
  assert.equal(await order("{field: n, descending: true}"), "a, b,5 a,2 b,0");
  assert.equal(await order("k, {field: n, nulls: first}"), "a, a,2 b,0 b,5");
});

Deno.test("log shows a bounded number of rows and passes all", async () => {
  const { log, peek } = await runSteps(
    "{name: g, type: generate-rows, count: 40000}",
    "{name: peek, type: log, limit: 2}",
  );
  assert.deepEqual(log, ["peek: row_number=1", "peek: row_number=2", "peek: further rows are not shown (limit: 2)"]);
  assert.deepEqual([peek.length, peek.at(-1)], [40000, [40000]]);
});

Deno.test("endless generate-rows keeps its rate, and waits while the stream is full", async () => {
  const [{ prepared }] =
    (await compileSteps("{name: g, type: generate-rows, rate: 25, fields: {n: row_number * 2}}")).steps;
  assert.ok("endless" in prepared);
  const clock = new ManualClock(1000);
  const rows: unknown[] = [];
  const full = Promise.withResolvers<void>();
  let room: Promise<void> | undefined;
  const source = await prepared.endless.open({
    clock,
    identity: { id: "test", lasting: false },
    accept: ({ messages }) => rows.push(...rowsOf(messages).flat()),
    room: () => room,
    log() {},
    report() {},
  });
  await clock.advance(1000);
  assert.equal(rows.length, 25);
  room = full.promise;
  await clock.advance(5000);
  assert.equal(rows.length, 25);
  room = undefined;
  full.resolve();
  await clock.advance(1000);
  await source.close();
  await clock.advance(1000);
  assert.deepEqual(rows, Array.from({ length: 50 }, (_, i) => 2 * i + 2));
});

Deno.test("sift agrees with trying each row alone", async () => {
  await fc.assert(
    fc.property(fc.array(fc.nat(9), { minLength: 1, maxLength: 60 }), (values) => {
      const { passed, failed } = sift(
        batchOf([{ name: "n", type: "integer" }], values.map((n) => [n])),
        (batch) =>
          rowsOf(batch).map(([n]) => {
            if (Number(n) < 3) throw new SamovarError("invalid_value", String(n));
            return n;
          }),
      );
      assert.deepEqual(passed?.result ?? [], values.filter((n) => n >= 3));
      assert.deepEqual(failed?.reasons ?? [], values.filter((n) => n < 3).map(String));
      assert.deepEqual(failed ? rowsOf(failed.rows).flat() : [], values.filter((n) => n < 3));
    }),
    { seed: 1 },
  );
});
