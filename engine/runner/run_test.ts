import assert from "node:assert/strict";
import * as fc from "fast-check";
import { ManualClock, settle } from "../../tests/support/manual_clock.ts";
import { type Batch, batchOf, rowsOf } from "../batch.ts";
import type { CompiledStep, CompiledTransformation, StepIo } from "../step.ts";
import type { Field } from "../types.ts";
import { CHANNEL_BATCHES } from "./channel.ts";
import { addReports } from "./recorded.ts";
import { Resources } from "./resources.ts";
import { ENOUGH, type RunOptions, runTransformation, StepFailure } from "./run.ts";

const fields: Field[] = [{ name: "n", type: "integer" }];
const one = (n: number) => batchOf(fields, [[n]]);

function step(name: string, run: (io: StepIo) => Promise<void>, ...from: CompiledStep[]): CompiledStep {
  const hops = from.map((step) => ({ step, input: 0 }));
  return {
    name,
    type: "test",
    from: hops,
    input: fields,
    inputs: [fields],
    prepared: { fields, run },
    writes: false,
    streaming: false,
  };
}

function run(steps: CompiledStep[], options: Partial<RunOptions> = {}) {
  const compiled = { steps, timeZone: "UTC", definition: { steps: [] } } as unknown as CompiledTransformation;
  return runTransformation(compiled, { clock: new ManualClock(), log() {}, resources: new Resources(), ...options });
}

const counting = (count: number) => async (io: StepIo) => {
  for (let n = 0; n < count; n++) await io.emit(one(n));
};
const passing = async (io: StepIo) => {
  for await (const batch of io.input) await io.emit(batch);
};

Deno.test("in any graph, each reader gets every row of each step that it reads", async () => {
  const graphs = fc.array(fc.tuple(fc.uniqueArray(fc.nat(6), { maxLength: 3 }), fc.nat(12)), { maxLength: 7 });
  await fc.assert(
    fc.property(graphs, async (graph) => {
      const steps: CompiledStep[] = [];
      const expected: number[] = [];
      for (const [i, [wanted, count]] of graph.entries()) {
        const from = wanted.filter((other) => other < i);
        steps.push(step(`s${i}`, from.length ? passing : counting(count), ...from.map((other) => steps[other])));
        expected.push(from.length ? from.reduce((sum, other) => sum + expected[other], 0) : count);
      }
      const seen = steps.map(() => 0);
      const sinks = new Map(steps.map(({ name }, i) => [name, (batch: Batch) => void (seen[i] += batch.length)]));
      const reports = await run(steps, { sinks });
      assert.deepEqual(seen, expected);
      assert.deepEqual(addReports(reports, reports).map(({ counters }) => counters.written / 2), expected);
    }),
    { seed: 1 },
  );
});

Deno.test("a source waits for a slow reader, and an abort ends both with its reason", async () => {
  let made = 0;
  const source = step("source", async (io) => {
    while (true) await io.emit(one(made++));
  });
  const stuck = step("stuck", (io) => new Promise((resolve) => io.signal.onabort = () => resolve()), source);
  const controller = new AbortController();
  const running = run([source, stuck], { signal: controller.signal });
  for (let i = 0; i < 5; i++) await settle();
  assert.equal(made, CHANNEL_BATCHES + 1);
  controller.abort(new Error("enough"));
  await assert.rejects(running, /enough/);
});

Deno.test("a failure stops every step and names its own", async () => {
  const source = step("source", counting(Infinity));
  const steps = [source, step("fine", passing, source), step("bad", () => Promise.reject(new Error("boom")), source)];
  const failure = await run(steps).catch((error) => error);
  assert.ok(failure instanceof StepFailure);
  assert.equal(failure.message, 'Step "bad" failed: boom');
  assert.deepEqual(failure.steps.map(({ counters }) => counters.errors), [0, 0, 1]);
});

Deno.test("sources stop when their readers and sinks want no more", async () => {
  let signal: AbortSignal | undefined;
  const source = step("source", (io) => (signal = io.signal, counting(Infinity)(io)));
  const first = step("first", async (io) => {
    for await (const _ of io.input) break;
  }, source);
  let seen = 0;
  const sinks = new Map([["middle", () => ++seen < 30 || ENOUGH]]);
  await run([source, first, step("middle", passing, source)], { sinks });
  assert.equal(seen, 30);
  assert.equal(signal?.aborted, true);
});

Deno.test("a run that never waits still lets timers fire", async () => {
  const controller = new AbortController();
  setTimeout(() => controller.abort(new Error("fired")));
  await assert.rejects(run([step("source", counting(Infinity))], { signal: controller.signal }), /fired/);
});

Deno.test("supplied steps do not run, nor do those left out", async () => {
  const refuse = () => Promise.reject(new Error("ran"));
  const source = step("source", refuse);
  const rows: unknown[] = [];
  await run([source, step("kept", passing, source), step("left", refuse, source)], {
    supplied: new Map([["source", [one(7)]]]),
    only: new Set(["kept"]),
    sinks: new Map([["kept", (batch: Batch) => rows.push(...rowsOf(batch))]]),
  });
  assert.deepEqual(rows, [[7]]);
});

Deno.test("a resource opens once, and again after a failure", async () => {
  const events: string[] = [];
  const open =
    () => (events.push("open"),
      Promise.resolve({ [Symbol.asyncDispose]: () => Promise.resolve(void events.push("close")) }));
  {
    await using resources = new Resources();
    await assert.rejects(resources.get("key", () => Promise.reject(new Error("down"))));
    assert.equal(await resources.get("key", open), await resources.get("key", open));
  }
  assert.deepEqual(events, ["open", "close"]);
});

Deno.test("changes are committed only after every step has succeeded, and a failed commit fails the run", async () => {
  for (const [fault, commits] of [["none", ["table", "file"]], ["step", []], ["table", ["table"]]] as const) {
    const committed: string[] = [], released: string[] = [];
    const attempt = (name: string) => name === fault ? Promise.reject(new Error("no")) : Promise.resolve();
    const writer = (name: string, last: boolean) =>
      step(name, (io) => {
        io.atEnd({
          last,
          commit: () => (committed.push(name), attempt(name)),
          release: () => void released.push(name),
        });
        return Promise.resolve();
      });
    const steps = [
      writer("file", true),
      writer("table", false),
      step("step", () => settle().then(() => attempt("step"))),
    ];
    assert.equal(await run(steps).then(() => "none", (failure) => failure.step), fault);
    assert.deepEqual([committed, released], [commits, ["table", "file"]]);
  }
});
