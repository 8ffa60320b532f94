import assert from "node:assert/strict";
import * as z from "zod";
import { batchOf, rowsOf } from "../engine/batch.ts";
import { SamovarError } from "../engine/errors.ts";
import { compileTransformation } from "../engine/runner/compile.ts";
import type { Intake } from "../engine/endless_step.ts";
import { defineStep } from "../engine/step.ts";
import { ALL_STEP_TYPES } from "../services/project/all_step_types.ts";
import { ManualClock, settle } from "./support/manual_clock.ts";
import { openProject, withSteps } from "./support/transformation.ts";
import { NO_STORE } from "../streaming/store/store.ts";
import { Stream } from "../streaming/stream.ts";

const fields = [{ name: "k", type: "integer" }] as const;
const DEVICES = "{name: grid, type: data-grid, fields: {k: integer, site: string}, rows: [[1, a], [2, b], [1, c]]}";

/** A stream from the step `in`, whose batches the test delivers. A `gate` step awaits `gate` before each batch. */
async function streamOf(
  steps: string[],
  { child, gate }: { child?: string[]; gate?: (first: unknown) => unknown } = {},
) {
  let intake!: Intake;
  const declared = { description: "", example: "", options: z.strictObject({}) };
  const testTypes = [
    defineStep({
      ...declared,
      type: "consumer",
      input: "none",
      async prepare(_, context) {
        const transformation = child && await context.compileChild("child.yaml", fields, []);
        const open = (given: Intake) => {
          (intake = given).report("running");
          return Promise.resolve({ catchUp() {}, close: () => Promise.resolve() });
        };
        const last = transformation?.steps.at(-1);
        const endless = { fields, concurrent: 3, open, child: transformation && { transformation, step: last!.name } };
        return { fields: last?.prepared.fields ?? fields, endless };
      },
    }),
    defineStep({
      ...declared,
      type: "gate",
      input: "required",
      prepare: (_, { input }) => ({
        fields: input,
        async run(io) {
          for await (const batch of io.input) {
            await gate?.(rowsOf(batch)[0][0]);
            await io.emit(batch);
          }
        },
      }),
    }),
  ];
  await using opened = await openProject({
    "main.yaml": withSteps("{name: in, type: consumer}", ...steps),
    ...child && { "child.yaml": withSteps("{name: batch, type: stream-input}", ...child) },
  });
  const load = (file: string) => opened.project.loadTransformation(file);
  const compiled = await compileTransformation(await load(`${opened.project.directory}/main.yaml`), {
    stepTypes: () => [...ALL_STEP_TYPES, ...testTypes],
    timeZone: "UTC",
    variable: () => undefined,
    connections: new Map(),
    load,
  });
  const clock = new ManualClock(), rows: Record<string, string[]> = {}, reasons: string[] = [];
  const stream = new Stream(compiled, {
    clock,
    log() {},
    listener() {},
    user: "test",
    watched: new Set(compiled.steps.map(({ name }) => name)),
    identityOf: () => ({ id: "test", lasting: false }),
    store: NO_STORE,
    scope: "",
    spoolSize: Infinity,
    outlet: {
      listRefused: () => [],
      stage: (results) => ({
        writes: [],
        publish() {
          for (const { output } of results) {
            for (const [step, batches] of output.rows) (rows[step] ??= []).push(...batches.flatMap(rowsOf).map(String));
            reasons.push(...output.rejects.map(({ reason }) => reason));
          }
        },
      }),
    },
  });
  await stream.started;
  const wait = async (ms = 0) => {
    for (let turn = 0; turn < 20; turn++) await clock.advance(ms / 20).then(settle);
  };
  const deliver = async (...batches: number[][]) => {
    for (const keys of batches) intake.accept({ messages: batchOf(fields, keys.map((k) => [k])) });
    await wait();
  };
  return { stream, rows, reasons, deliver, wait };
}

Deno.test("a stream is joined to rows that are read once, and a row that fails is rejected alone", async () => {
  let reads = 0;
  const { stream, rows, reasons, deliver } = await streamOf([
    DEVICES,
    "{name: devices, type: gate}",
    "{name: copy, type: select, fields: [site]}",
    "{name: looked, type: lookup, from: in, table: devices, keys: [k]}",
    "{name: joined, type: join, from: in, with: devices, keys: [k], kind: left, condition: 4 / (k - 2) < 0}",
    "{name: asked, type: sql, from: [in, devices], sql: 'SELECT site, 6 / (3 - k) FROM \"in\" LEFT JOIN devices USING (k)'}",
  ], { gate: () => reads++ });
  await deliver([1, 3], [2, 1]);
  const reports = await stream.stop();
  assert.deepEqual(rows.looked, ["1,a", "3,", "2,b", "1,a"]);
  assert.deepEqual(rows.joined, ["1,a", "1,c", "3,", "1,a", "1,c"]);
  assert.deepEqual(rows.asked.sort(), ["a,3", "a,3", "b,6", "c,3", "c,3"]);
  assert.deepEqual([rows.copy, reasons, reads], [["a", "b", "c"], ["Division by zero", "Division by zero"], 1]);
  assert.equal(reports.find(({ name }) => name === "looked")!.counters.read, 4 + 3);
});

const LOOKUP = [
  DEVICES,
  "{name: devices, type: gate}",
  "{name: out, type: lookup, from: in, table: devices, keys: [k]}",
];

Deno.test("batches wait, and the stream reads degraded, while its table is unavailable", async () => {
  let down = true;
  const gate = () => down && Promise.reject(new SamovarError("unavailable", "no route"));
  const { stream, rows, deliver, wait } = await streamOf(LOOKUP, { gate });
  await deliver([1], [2]);
  await wait(2000);
  assert.deepEqual([stream.state, rows], [{ status: "degraded", reason: 'Step "devices" failed: no route' }, {}]);
  down = false;
  await wait(10_000);
  assert.deepEqual([stream.state.status, rows.out, rows.grid.length], ["running", ["1,a", "2,b"], 3]);
  await stream.stop();
});

Deno.test("a table that fails for good fails the stream", async () => {
  const { stream, rows, deliver } = await streamOf(LOOKUP, { gate: () => Promise.reject(new Error("no such table")) });
  await deliver([1]);
  await stream.stop();
  assert.deepEqual([stream.state.status, rows], ["failed", {}]);
});

const NUMBERED = ["{name: numbered, type: sequence, field: i, by: [k]}", "{name: out, type: gate}"];

Deno.test("a sequence goes on from batch to batch, and a retried batch gets the same numbers", async () => {
  let calls = 0;
  const { stream, rows, deliver, wait } = await streamOf(NUMBERED, {
    gate: () => ++calls % 2 === 0 && Promise.reject(new Error("down")),
  });
  await deliver([1, 1], [2, 1], [2]);
  await wait(2000);
  await stream.stop();
  assert.deepEqual([rows.out, calls], [["1,1", "1,2", "2,1", "1,3", "2,2"], 5]);
});

Deno.test("a run goes on from batch to batch in a stream, and in a child each batch begins anew", async () => {
  const runs = "{name: out, type: runs, by: [k], number: run, position: at}";
  const after = await streamOf([runs]);
  await after.deliver([1, 1], [1, 2], [1]);
  await after.stream.stop();
  assert.deepEqual(after.rows.out, ["1,1,1", "1,1,2", "1,1,3", "2,2,1", "1,3,1"]);
  const within = await streamOf([], { child: [runs, "{name: numbered, type: sequence, field: i, perBatch: true}"] });
  await within.deliver([1, 1], [1]);
  await within.stream.stop();
  assert.deepEqual(within.rows.in, ["1,1,1,1", "1,1,2,2", "1,1,1,1"]);
});

Deno.test("in concurrent children, a sequence keeps the batches' order, and a table may be joined", async () => {
  let failures = 2;
  const { stream, rows, deliver, wait } = await streamOf([], {
    child: [...NUMBERED, DEVICES, "{name: looked, type: lookup, from: out, table: grid, keys: [k]}"],
    gate: (k) => k === 2 && failures-- > 0 && Promise.reject(new Error("down")),
  });
  await deliver([2, 1], [1], [1], [2]);
  await wait(2000);
  await stream.stop();
  assert.deepEqual(rows.in, ["2,1,b", "1,1,a", "1,2,a", "1,3,a", "2,2,b"]);
});

Deno.test("a stream stops although a child still waits for its turn", async () => {
  const { stream, deliver, wait } = await streamOf([], {
    child: NUMBERED,
    gate: () => Promise.reject(new Error("down")),
  });
  await deliver([1], [2]);
  const stopping = stream.stop();
  await wait(6000);
  await stopping;
  assert.equal(stream.state.status, "stopped");
});

Deno.test("a sequence whose reader stops early never gives a number twice", async () => {
  const { stream, rows, deliver } = await streamOf([], {
    child: [
      "{name: numbered, type: sequence, field: i}",
      "{name: top, type: sql, sql: SELECT i FROM numbered LIMIT 1}",
    ],
  });
  await deliver([1, 1], [1], [1]);
  await stream.stop();
  assert.deepEqual(rows.in, ["1", "3", "4"]);
});
