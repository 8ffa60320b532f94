import assert from "node:assert/strict";
import { ManualClock } from "../../tests/support/manual_clock.ts";
import { compileSteps, outputsOf } from "../../tests/support/transformation.ts";

Deno.test("delay pauses before each row", async () => {
  const compiled = await compileSteps("{name: g, type: generate-rows, count: 3}", "{name: d, type: delay, each: 2s}");
  const clock = new ManualClock(), pauses: number[] = [];
  clock.after = (ms, callback) => {
    pauses.push(ms);
    queueMicrotask(callback);
    return () => {};
  };
  assert.deepEqual([(await outputsOf(compiled, { clock })).d, pauses], [[[1], [2], [3]], [2000, 2000, 2000]]);
});
