import assert from "node:assert/strict";
import { batchOf, rowsOf } from "../engine/batch.ts";
import { SamovarError } from "../engine/errors.ts";
import type { RunEvent } from "../engine/events.ts";
import type { CompiledStep, CompiledTransformation, Intake, StepIo } from "../engine/step.ts";
import { ManualClock, settle } from "../tests/support/manual_clock.ts";
import { Stream } from "./stream.ts";

const fields = [{ name: "n", type: "integer" }] as const;

function compiledOf(name: string, step: Pick<CompiledStep, "name" | "prepared" | "streaming">) {
  const steps = [{ type: "test", from: [], input: [], inputs: [[]], ...step }];
  return { definition: { name, steps: [] }, steps, timeZone: "UTC" } as unknown as CompiledTransformation;
}

/** A stream whose batches the test delivers, and whose child does `work` before passing its row on. */
async function streamWith(concurrent: number, work: (n: number) => unknown) {
  const run = async (io: StepIo) => {
    await work(rowsOf(io.parentRows[0])[0][0] as number);
    await io.emit(io.parentRows[0]);
  };
  const child = {
    transformation: compiledOf("child", { name: "out", prepared: { fields, run }, streaming: false }),
    step: "out",
  };
  let intake!: Intake;
  const open = (given: Intake) => {
    (intake = given).report("running");
    return Promise.resolve({ catchUp() {}, close: () => Promise.resolve() });
  };
  const prepared = { fields, endless: { fields, concurrent, child, open } };
  const clock = new ManualClock(1000), rows: unknown[] = [], reasons: string[] = [], events: RunEvent[] = [];
  const stream = new Stream(compiledOf("parent", { name: "in", prepared, streaming: true }), {
    clock,
    log() {},
    listener: (event) => events.push(event),
    user: "test",
    watched: new Set(["in"]),
    identityOf: () => ({ id: "test", lasting: false }),
    commit(output) {
      rows.push(...output.rows.get("in")!.flatMap(rowsOf).flat());
      reasons.push(...output.rejects.map((reject) => reject.reason));
    },
  });
  await settle();
  const deliver = (n: number) => intake.deliver(batchOf(fields, [[n]]), clock.now());
  return { stream, clock, rows, reasons, events, deliver, intake };
}

async function settled(holds: () => boolean) {
  for (let turns = 0; turns < 1000 && !holds(); turns++) await settle();
}

Deno.test("concurrent batches overlap up to their cap, keep their order, and hold the horizon back", async () => {
  const gates = [0, 1, 2, 3].map(() => Promise.withResolvers<void>()), begun: number[] = [];
  const { stream, clock, rows, deliver } = await streamWith(3, (n) => (begun.push(n), gates[n].promise));
  for (const n of [0, 1, 2, 3]) {
    deliver(n);
    await clock.advance(10);
  }
  for (const n of [3, 2, 1]) gates[n].resolve();
  await settle();
  assert.deepEqual([begun, rows, stream.horizon()], [[0, 1, 2], [], 1000]);
  gates[0].resolve();
  await settled(() => rows.length === 4);
  assert.deepEqual([rows, stream.horizon()], [[0, 1, 2, 3], 1040]);
});

Deno.test("a failing batch is tried again while the stream reads degraded and pushes back", async () => {
  let down = true;
  const { stream, clock, rows, events, deliver, intake } = await streamWith(1, () => {
    if (down) throw new Error("the database is down");
  });
  let sent = 0;
  while (!intake.room()) deliver(sent++);
  await clock.advance(1000);
  assert.deepEqual(stream.state, { status: "degraded", reason: 'Step "out" failed: the database is down' });
  assert.ok(
    events.some((e) => e.type === "ended" && e.run.parent?.name === "parent" && e.outcome.failure?.step === "out"),
  );
  down = false;
  await clock.advance(10_000);
  await settled(() => rows.length === sent);
  assert.deepEqual([rows, stream.state.status, intake.room()], [[...Array(sent).keys()], "running", undefined]);
});

Deno.test("a batch whose values can never succeed is rejected instead of stopping the stream", async () => {
  const { stream, rows, reasons, deliver } = await streamWith(1, (n) => {
    if (n === 1) throw new SamovarError("out_of_range", "the sum is too large");
  });
  [0, 1, 2].forEach(deliver);
  const [{ counters }] = await stream.stop();
  assert.deepEqual([rows, reasons], [[0, 2], ["Its batch failed: the sum is too large"]]);
  assert.deepEqual([counters.input, counters.written], [3, 2]);
});
