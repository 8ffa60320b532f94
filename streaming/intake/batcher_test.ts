import assert from "node:assert/strict";
import { batchOf, rowsOf } from "../../engine/batch.ts";
import { ManualClock } from "../../tests/support/manual_clock.ts";
import { seeded } from "../../tests/support/seeded.ts";
import { steadyClock } from "../steady_clock.ts";
import { Batcher } from "./batcher.ts";

const FIELDS = [{ name: "n", type: "integer" }, { name: "at", type: "integer" }] as const;

Deno.test("batches close on rows or just before a multiple of the duration, however late the timer", async () => {
  for (let seed = 0; seed < 200; seed++) {
    const { int, pick } = seeded(seed);
    const [rows, duration] = pick([[int(1, 9), 0], [0, int(1, 30)], [int(1, 9), int(1, 30)]]);
    const clock = new ManualClock(int(0, 100));
    const got: [number[], number][] = [];
    const batcher = new Batcher(FIELDS, { rows, duration }, {
      clock,
      deliver: (batch, at) => got.push([rowsOf(batch).map(([n]) => n as number), at]),
    });
    const expected: typeof got = [];
    let open: number[] = [], due = Infinity;
    const close = (at: number) => (expected.push([open, at]), open = [], due = Infinity);
    for (let n = 0; n < 60;) {
      // A jump moves the time without firing timers, as a busy event loop does.
      if (int(0, 1)) await clock.advance(int(0, 20));
      else clock.jump(int(0, 20));
      const now = clock.now(), messages = Array.from({ length: int(1, 12) }, () => [n++, now]);
      batcher.add(batchOf(FIELDS, messages), now);
      if (now >= due) close(due - 1);
      for (const [number] of messages) {
        if (duration) due = now - now % duration + duration;
        if (open.push(number) === rows) close(now);
      }
    }
    await clock.advance(100);
    if (due < Infinity) close(due - 1);
    assert.deepEqual(got, expected, `seed ${seed}`);
    batcher.close();
    assert.deepEqual(got.slice(expected.length).flatMap(([numbers]) => numbers), open);
  }
});

Deno.test("setting the wall clock back neither stops batches nor dates them earlier", async () => {
  const wall = new ManualClock(10_000_000), clock = steadyClock(wall);
  const arrivals: number[] = [];
  const batcher = new Batcher(FIELDS, { rows: 0, duration: 1000 }, { clock, deliver: (_, at) => arrivals.push(at) });
  for (let n = 0; n < 10; n++) {
    if (n === 3) wall.jump(-3_600_000);
    batcher.add(batchOf(FIELDS, [[n, 0]]), clock.now());
    await wall.advance(2000);
    assert.equal(arrivals.length, n + 1);
  }
  assert.deepEqual(arrivals, [...new Set(arrivals)].sort((a, b) => a - b));
  await wall.advance(40_000_000);
  assert.equal(clock.now(), wall.now());
});
