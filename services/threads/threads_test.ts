import assert from "node:assert/strict";
import { join } from "node:path";
import { type Batch, batchOf, rowsOf } from "../../engine/batch.ts";
import { describeError, type SamovarError } from "../../engine/errors.ts";
import type { StepReport } from "../../engine/events.ts";
import { MemoryBudget } from "../../engine/memory.ts";
import { Resources } from "../../engine/runner/resources.ts";
import { ENOUGH, type Runner, type RunOptions, runTransformation, StepFailure } from "../../engine/runner/run.ts";
import type { CompiledTransformation } from "../../engine/step.ts";
import { STEPS } from "../../steps/mod.ts";
import { dataGrid, ktr } from "../../tests/support/kettle.ts";
import { ManualClock } from "../../tests/support/manual_clock.ts";
import { range, ROOT, until } from "../../tests/support/project.ts";
import { FIELDS, RandomRows } from "../../tests/support/random_rows.ts";
import { EagerThreads } from "../../tests/support/threads.ts";
import { compileSteps, grid, openProject, withSteps } from "../../tests/support/transformation.ts";
import { withoutWriters } from "../without_writers.ts";
import { canMove, MOVABLE_STEPS } from "./movable.ts";
import { SWEEP_MS } from "./pool.ts";

const plain = () => ({ clock: new ManualClock(1.8e12), resources: new Resources(), log: assert.fail });
const numbers = (count: number, fields?: object) => ({ name: "n", type: "generate-rows", count, fields });
const ENDLESS = 1e12;
const described = (batch: Batch) => rowsOf(batch).map((row, i) => [batch.messages?.[i], ...row]);

/** All that a caller can see of a run. */
async function observed(run: Runner, compiled: CompiledTransformation, options: Partial<RunOptions> = {}) {
  const rows = new Map(compiled.steps.map(({ name }) => [name, [] as unknown[]])), rejected: unknown[] = [];
  try {
    const steps = await run(compiled, {
      ...plain(),
      sinks: new Map([...rows].map(([name, all]) => [name, (batch) => void all.push(...described(batch))])),
      onRejected: (each) => rejected.push({ ...each, rows: described(each.rows) }),
      ...options,
    });
    const byStep = Map.groupBy(rejected, (each) => (each as { step: string }).step);
    return { rows, rejected: byStep, counters: steps.map(({ name, type, counters }) => [name, type, counters]) };
  } catch (error) {
    assert.ok(error instanceof StepFailure, String(error));
    return { failure: [error.step, describeError(error), (error.cause as SamovarError).code] };
  }
}

const type = (name: string) => FIELDS.find((field) => field.type === name)!.name;
const [TEXT, INTEGER, NUMBER, DECIMAL] = ["string", "integer", "number", "decimal"].map(type);

/** Each keeps the fields that the others read. */
const MIDDLE = [
  { type: "filter", where: `100 / ${INTEGER} > 1 OR ${NUMBER} < 2` },
  { type: "calculate", fields: { [INTEGER]: `${INTEGER} * 3`, [TEXT]: `upper(${TEXT})` } },
  { type: "calculate", fields: { [DECIMAL]: `${DECIMAL} / 3`, at: "now()" } },
  { type: "sort", by: [{ field: TEXT, descending: true }, INTEGER] },
  { type: "distinct" },
  { type: "fill-down", fields: [TEXT, DECIMAL] },
  { type: "pass" },
];
const LAST = [
  { type: "group-by", by: [TEXT], aggregates: { sum: `SUM(${INTEGER})`, top: `MAX(${DECIMAL})` } },
  { type: "sql", from: "in", sql: `SELECT a.${TEXT}, COUNT(*) FROM "in" a JOIN "in" b USING (${INTEGER}) GROUP BY 1` },
  { type: "parse-json", field: TEXT, fields: { a: "integer" } },
  { type: "select", fields: [{ field: TEXT, type: "integer" }] },
  { type: "abort", after: 20 },
];

Deno.test("a run on a thread gives the rows, rejects, counters and failures of one on the main thread", async () => {
  await using threads = new EagerThreads();
  const outcomes = new Set<string>();
  for (let seed = 0; seed < 25; seed++) {
    const random = new RandomRows(seed), runner = threads.runner();
    const steps = [...random.several(1, 3, () => random.pick(MIDDLE)), random.pick(LAST)];
    const compiled = await compileSteps(
      { name: "in", type: "stream-input", fields: Object.fromEntries(FIELDS.map(({ name, type }) => [name, type])) },
      ...steps.map((step, i) => ({ name: `s${i}`, ...step })),
    );
    await Promise.all(
      range(0, 4).map(async (run) => {
        const parentRows = random.batches(random.rows(50));
        const options = { parentRows, ...run === 0 && { onRejected: undefined } };
        const expected = await observed(runTransformation, compiled, options);
        const actual = await observed(runner, compiled, options);
        assert.deepEqual(actual, expected, `seed ${seed}`);
        outcomes.add(expected.failure ? "failure" : expected.rejected.size ? "rejects" : "clean");
      }),
    );
  }
  assert.deepEqual([threads.moved, outcomes.size], [100, 3]);
});

Deno.test("a thread prepares what was loaded, with its variables, spellings and fields, whatever is on disk", async () => {
  await using threads = new EagerThreads();
  await using opened = await openProject({
    "samovar.yaml": "timeZone: Asia/Tokyo\nvariables: { NAME: codes }",
    "codes.csv": "code,n\n007,1\n1.10,x\n",
    "main.yaml": withSteps(
      "{ name: file, type: csv-input, file: '${NAME}.csv' }",
      "{ name: grid, type: data-grid, fields: { code: string, '2': integer, '1': date }, rows: [[007, 2, 2024-01-01]] }",
      "{ name: found, type: lookup, from: file, table: grid, keys: [code] }",
      "{ name: more, type: calculate, fields: { given: '${P}', at: 'now()::text' } }",
      "{ name: missed, type: log, from: { step: found, port: missing } }",
    ) + "parameters: { P: }",
  });
  const compiled = await opened.compile({ P: "it's" }), only = new Set(["file", "grid", "found", "more"]);
  await Deno.remove(compiled.definition.file);
  await Deno.writeTextFile(`${opened.project.directory}/codes.csv`, "code,n\n007,1\n1.10,2\n");
  const actual = await observed(threads.runner(), compiled, { only });
  assert.deepEqual(actual, await observed(runTransformation, compiled, { only }));
  assert.deepEqual([threads.moved, actual.rows!.get("more")!.length], [1, 1]);
});

Deno.test("a Kettle file's steps move like any others", async () => {
  await using threads = new EagerThreads();
  const file = ktr([
    dataGrid("grid", { a: "Integer" }, [[2], [3], [1]]),
    { name: "sorted", type: "SortRows", fields: { field: { name: "a", ascending: true } } },
  ]);
  await using opened = await openProject({ "main.ktr": file });
  const compiled = await opened.project.compile(opened.project.transformations[0]);
  assert.deepEqual(await observed(threads.runner(), compiled), await observed(runTransformation, compiled));
  assert.equal(threads.moved, 1);
});

Deno.test("steps that remember, write, wait or log keep their runs on the main thread", async () => {
  const page = await Deno.readTextFile(join(ROOT, "docs/streaming.md"));
  for (const name of MOVABLE_STEPS) {
    const step = await STEPS[name]();
    assert.ok(!step.writes && !step.mayWrite, name);
    assert.ok(page.includes(`\`${name}\``), `docs/streaming.md does not list ${name}`);
  }
  const staying = [{ type: "log" }, { type: "sequence", field: "i" }, { type: "csv-output", file: "out.csv" }];
  for (const step of staying) {
    const compiled = await compileSteps(numbers(1), { name: "s", ...step });
    assert.deepEqual([canMove(compiled), canMove(withoutWriters(compiled))], [false, false]);
    assert.ok(canMove(compiled, new Set(["n"])));
  }
  assert.ok(!canMove(await compileSteps({ ...numbers(1), rate: 1 })));
});

Deno.test("a thread keeps to its sink's pace, and stops when that has enough, fails or is cancelled", async () => {
  await using threads = new EagerThreads();
  const compiled = await compileSteps(numbers(ENDLESS)), runner = threads.runner(), stop = new AbortController();
  let steps: readonly StepReport[] = [], progress = () => steps, given = 0;
  const run = (sink: (batch: Batch) => unknown, options = {}) =>
    runner(compiled, { ...plain(), sinks: new Map([["n", sink]]), onEnd: (ended) => steps = ended, ...options });

  const reported = () => until("progress", () => progress()[0]?.counters.written);
  await run((batch) => (given += batch.length, reported().then(() => ENOUGH)), {
    onStart: (reports: typeof progress) => progress = reports,
  });
  assert.ok(steps[0].counters.written <= 4 * given);
  await assert.rejects(run(() => Promise.reject(new Error("no room"))), /Step "n" failed: no room/);
  steps = [];
  await assert.rejects(run(() => stop.abort(new Error("enough")), { signal: stop.signal }), /^Error: enough/);
  assert.ok(steps[0].counters.written > 0);
});

Deno.test("a thread is held to its run's memory limit and to the limit above that", async () => {
  await using threads = new EagerThreads();
  const compiled = await compileSteps(numbers(ENDLESS), { name: "sorted", type: "sort", by: ["row_number"] });
  for (const [own, above] of [[2, 64], [4096, 2]]) {
    const memory = new MemoryBudget(own * 2 ** 20, new MemoryBudget(above * 2 ** 20));
    const options = { memory, sinks: new Map([["sorted", () => {}]]) };
    const actual = await observed(threads.runner(), compiled, options);
    assert.equal(memory.usedBytes, 0);
    assert.deepEqual(actual, await observed(runTransformation, compiled, options));
    assert.match(actual.failure![1], /limit of 2 MiB/);
  }
});

Deno.test("threads start as runs overlap, up to their number, and end when they are idle", async () => {
  const clock = new ManualClock();
  await using threads = new EagerThreads(clock);
  const compiled = await compileSteps(grid("g", { a: "integer" }, [[1]])), runner = threads.runner();
  const livingAfter = async (runs: number) => {
    for (const { rows } of await Promise.all(range(0, runs).map(() => observed(runner, compiled)))) {
      assert.deepEqual(rows!.get("g"), described(batchOf(compiled.steps[0].prepared.fields, [[1]])));
    }
    return (await threads.living()).length;
  };
  assert.deepEqual([await livingAfter(0), await livingAfter(1), await livingAfter(1), await livingAfter(5)], [
    0,
    1,
    1,
    2,
  ]);
  await clock.advance(SWEEP_MS);
  assert.equal(await livingAfter(1), 2);
  await clock.advance(SWEEP_MS);
  assert.equal(await livingAfter(0), 1);
  await clock.advance(SWEEP_MS);
  assert.deepEqual([await livingAfter(0), await livingAfter(1)], [0, 1]);
});

Deno.test("steps that a thread cannot prepare run on the main thread, with one warning", async () => {
  await using threads = new EagerThreads();
  const compiled = await compileSteps(numbers(3)), runner = threads.runner(), logged: string[] = [];
  const options = { log: (_: string, line: string) => void logged.push(line) };
  const first = observed(runner, compiled, options);
  (await threads.living())[0].end("it could not start");
  const expected = await observed(runTransformation, compiled);
  assert.deepEqual([await first, await observed(runner, compiled, options)], [expected, expected]);
  assert.deepEqual(logged, ['"t" stays on the main thread: A worker thread ended: it could not start']);
});
