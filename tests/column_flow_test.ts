import assert from "node:assert/strict";
import { batchOf } from "../engine/batch.ts";
import { traceColumn } from "../engine/runner/trace.ts";
import { seeded } from "./support/seeded.ts";
import { compileSteps, grid, outputsOf } from "./support/transformation.ts";

const NAMES = ["a", "b", "c"];
const FIELDS = NAMES.map((name) => ({ name, type: "integer" as const }));
type Row = (number | null)[];

/** A random graph of steps over the source `s`, in which every link ends with the fields a, b and c. */
function randomGraph(seed: number) {
  const { int, pick } = seeded(seed);
  const rows = (): Row[] => Array.from({ length: int(2, 9) }, () => NAMES.map(() => pick([null, 0, 1, 1, 2, 2, 3])));
  const source = rows(), types = Object.fromEntries(NAMES.map((name) => [name, "integer"]));
  const steps: object[] = [grid("t", types, rows()), grid("s", types, source)];
  const outputs: unknown[] = ["t", "s"];
  for (let link = int(1, 4); link > 0; link--) {
    const name = `step${link}`, from = outputs.at(-1), other = pick(outputs.slice(0, -1));
    const [x, y, z] = pick([["a", "b", "c"], ["b", "c", "a"], ["c", "a", "b"]]);
    const risky = pick([`6 / ${y}`, `${y} + 1`, y]);
    const [options, kept, port] = pick<[object, string[], string?]>([
      [{ type: "filter", where: `${risky} > 1` }, NAMES, pick([undefined, "else", "rejected"])],
      [{ type: "switch", cases: { one: `${x} = 1`, two: `${risky} > 2` } }, NAMES, pick([undefined, "two"])],
      [{ type: "calculate", fields: { d: risky, [x]: pick(["d", z]) } }, [x, "d", y]],
      [{ type: "calculate", fields: { [x]: risky } }, NAMES, pick([undefined, "rejected"])],
      [{ type: "sort", by: [x] }, NAMES],
      [{ type: "log", fields: [x] }, NAMES],
      [{ type: "distinct", by: [x, y] }, NAMES],
      [{ type: "sequence", field: "i", by: pick([[], [x]]) }, [x, y, "i"]],
      [{ type: "group-by", by: [x], aggregates: { n: "COUNT(*)", m: `MAX(${risky})` } }, [x, "n", "m"]],
      [{ type: "group-by", aggregates: { n: "COUNT(*)", m: `MAX(${risky})`, o: `SUM(${z})` } }, ["o", "n", "m"]],
      [{ type: "pivot", by: [x], field: y, values: { p: 1, q: 2 }, aggregate: `SUM(${z})` }, [x, "p", "q"]],
      [{ type: "unpivot", fields: [x, y], skipNulls: pick([true, false]) }, [z, "value", z]],
      [{ type: "union", from: [from, other] }, NAMES],
      [{ type: "sql", sql: `SELECT ${x}, ${y} + ${z} AS d, ${z} FROM ${from} ORDER BY ${y} LIMIT 4` }, [x, "d", z]],
      [{ type: "lookup", table: other, keys: [x], fields: [{ field: y, as: "d" }] }, [x, "d", z]],
      [{ type: "sql", sql: `SELECT DISTINCT ${x}, ${y}, MAX(${z}) AS d FROM ${from} GROUP BY 1, 2` }, [x, y, "d"]],
      [{
        type: "sql",
        from: [from, other],
        sql: `SELECT l.${x}, r.${y}, l.${z} FROM ${from} l ${pick(["", "LEFT", "RIGHT", "FULL"])} JOIN ${other} r ` +
          `ON l.a = r.b WHERE ${pick(["true", `l.c IN (SELECT c FROM ${pick([from, other])})`])} ORDER BY 1, 2, 3`,
      }, [x, y, z]],
      [{ type: "lookup", table: other, keys: [x], fields: [] }, NAMES, "missing"],
      ...["inner", "left", "right", "full"].map((kind): [object, string[]] => [
        { type: "join", with: other, kind, keys: [x], prefix: "r", condition: pick([undefined, `${z} <= r${z}`]) },
        [x, y, `r${y}`],
      ]),
    ]);
    steps.push({ name: `${name}_work`, from, ...options });
    if (int(0, 2) === 0) {
      steps.push({ name: `${name}_bad`, type: "log", from: { step: `${name}_work`, port: "rejected" } });
    }
    const fields = kept.map((field, i) => ({ field, as: NAMES[i] }));
    steps.push({ name, type: "select", from: { step: `${name}_work`, port }, fields });
    outputs.push(name);
  }
  return { steps, source };
}

const failed = (error: Error) => assert.match(error.message, /Division by zero/);

Deno.test("skipping unread columns changes no row, no log line and no rejection that is seen", async () => {
  let compared = 0;
  for (let seed = 0; seed < 300; seed++) {
    const { steps } = randomGraph(seed), compiled = await compileSteps(...steps);
    for (const lists of [false, true]) {
      const run = async (columns: number[], skips: boolean) => {
        const listed: string[] = [];
        const { step1, log } = await outputsOf(compiled, {
          wanted: skips ? new Map([["step1", new Set(columns)]]) : undefined,
          onRejected: lists ? ({ reasons }) => listed.push(...reasons) : undefined,
          // The log step counts its lines by the clock.
          clock: { now: () => ++compared * 1e6, elapsed: () => 0, after: () => () => {} },
        }, ["step1"]);
        return { rows: (step1 as Row[]).map((row) => columns.map((i) => row[i])), log: log.sort(), listed };
      };
      for (const columns of [[], [0], [1], [2, 0]]) {
        const expected = await run(columns, false).catch(failed);
        if (expected) assert.deepEqual(await run(columns, true), expected, `${seed}: ${columns}`);
      }
    }
  }
  assert.ok(compared > 2000);
});

Deno.test("a column that nothing reads is not computed, unless its rejections are seen", async () => {
  const steps = [
    "{name: g, type: generate-rows, count: 2, fields: {n: row_number, early: 1 / (row_number - 1)}}",
    "{name: c, type: calculate, fields: {bad: 1 / (n - 1), text: \"'x'\"}}",
    "{name: s, type: select, fields: [n, bad, early, {field: text, type: integer}]}",
    "{name: o, type: sort, by: [{field: n, descending: true}]}",
    "{name: out, type: group-by, by: [n], aggregates: {bad: SUM(bad + early + text), worse: SUM(1 / (n - 1))}}",
  ];
  const run = async (columns: number[], ...more: string[]) =>
    (await outputsOf(await compileSteps(...steps, ...more), { wanted: new Map([["out", new Set(columns)]]) }, ["out"]))
      .out;
  assert.deepEqual(await run([0]), [[2, null, null], [1, null, null]]);
  await assert.rejects(run([2]), /Step "out" failed: Division by zero, in the row \(n=1\)$/);
  assert.deepEqual(await run([0], "{name: l, type: log, from: {step: g, port: rejected}}"), [[2, null, null]]);
});

Deno.test("filtering the source by a traced column changes no output row that passes the same filter", async () => {
  let traced = 0;
  for (let seed = 0; seed < 400; seed++) {
    const { steps, source } = randomGraph(seed), compiled = await compileSteps(...steps);
    const last = compiled.steps.find(({ name }) => name === "step1")!;
    const run = async (rows: Row[]) =>
      (await outputsOf(compiled, { supplied: new Map([["s", [batchOf(FIELDS, rows)]]]), onRejected() {} }))
        .step1 as Row[];
    for (const column of NAMES.keys()) {
      const field = traceColumn(last, column, "s");
      if (field === undefined) continue;
      traced++;
      for (const value of [null, 1, 2]) {
        const passing = (rows: Row[]) => rows.filter((row) => row[column] === value);
        const pushed = await run(source.filter((row) => row[field] === value));
        assert.deepEqual(passing(pushed), passing(await run(source)), `${seed}: ${column}`);
      }
    }
  }
  assert.ok(traced > 200, `${traced}`);
});
