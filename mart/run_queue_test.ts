import assert from "node:assert/strict";
import { setImmediate as nextTurn } from "node:timers/promises";
import type { Run } from "../engine/events.ts";
import { ManualClock } from "../tests/support/manual_clock.ts";
import { RunQueue } from "./run_queue.ts";

function queueOf(capacity: number) {
  const clock = new ManualClock();
  const state = { down: false, written: [] as string[], logged: [] as string[] };
  const queue = new RunQueue((records) => {
    if (state.down) return Promise.reject(new Error("disk full"));
    state.written.push(...records.map(({ run, status }) => `${run.id} ${status}`));
    return Promise.resolve();
  }, { clock, capacity, log: (_, line) => state.logged.push(line) });
  const run = (id: string): Run => ({ id, kind: "job", name: id, file: id, revision: "", user: "", startedAt: 0 });
  return {
    state,
    queue,
    start: (id: string) => queue.add({ type: "started", run: run(id) }),
    end: (id: string) => queue.add({ type: "ended", run: run(id), outcome: { status: "end", endedAt: 1, steps: [] } }),
    async pass(ms: number) {
      await clock.advance(ms);
      await nextTurn();
    },
  };
}

Deno.test("runs gather for a moment, and a short one is written once", async () => {
  const { state, start, end, pass } = queueOf(10);
  start("long"), start("short"), end("short");
  assert.deepEqual(state.written, []);
  await pass(250);
  assert.deepEqual(state.written, ["long start", "short end"]);
});

Deno.test("a failing mart is reported once, holds a bounded backlog, and catches up", async () => {
  const { state, start, end, pass } = queueOf(2);
  start("stream");
  await pass(250);
  state.down = true;
  for (const id of "abcd") start(id), end(id);
  end("stream");
  await pass(250);
  await pass(5000);
  state.down = false;
  await pass(5000);
  assert.deepEqual(state.written, ["stream start", "a end", "b end", "stream end"]);
  assert.equal(state.logged.filter((line) => line.includes("disk full")).length, 1);
  assert.match(state.logged.at(-1)!, /did not record: 2/);
});

Deno.test("closing a failing mart says what is lost, and does not throw", async () => {
  const { state, queue, end } = queueOf(10);
  state.down = true;
  end("a");
  await queue.close();
  assert.match(state.logged.at(-1)!, /did not record: 1/);
});
