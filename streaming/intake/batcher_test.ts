import assert from "node:assert/strict";
import { batchOf, rowsOf } from "../../engine/batch.ts";
import { seeded } from "../../tests/support/seeded.ts";
import { Batcher, commitPatience, spoolPatience } from "./batcher.ts";

const FIELDS = [{ name: "n", type: "integer" }] as const;

Deno.test("batches close on rows or just before a multiple of the duration, however late they are looked at", () => {
  for (let seed = 0; seed < 200; seed++) {
    const { int, pick } = seeded(seed);
    const [rows, duration] = pick([[int(1, 9), 0], [0, int(1, 30)], [int(1, 9), int(1, 30)]]);
    const batcher = new Batcher(FIELDS, { rows, duration }), expected: [number[], number][] = [];
    let now = int(0, 100), open: number[] = [], due = Infinity;
    const close = (at: number) => (expected.push([open, at]), open = [], due = Infinity);
    for (let n = 0; n < 60;) {
      now += int(0, 20);
      if (int(0, 1)) batcher.catchUp(now);
      const messages = Array.from({ length: int(1, 12) }, () => [n++]);
      batcher.add({ messages: batchOf(FIELDS, messages), receivedAt: now, position: { next: String(n) } });
      if (now >= due) close(due - 1);
      for (const [number] of messages) {
        if (duration) due = now - now % duration + duration;
        if (open.push(number) === rows) close(now);
      }
    }
    batcher.flush(now + 100);
    if (open.length) close(Math.min(due - 1, now + 100));
    const got = batcher.closed.map(({ batch, arrivedAt }) => [rowsOf(batch).flat(), arrivedAt]);
    assert.deepEqual(got, expected, `seed ${seed}`);
    // A position is never ahead of the batch that it comes with.
    batcher.closed.forEach(({ position }, i) => assert.ok(Number(position?.next ?? 0) <= expected[i][0].at(-1)! + 1));
  }
});

Deno.test("messages wait for a sync only as long as their batch allows, and never past its end", () => {
  const cases = [[1000, 1000, 0], [1000, 1000, 990], [0, 60_000, 0], [1000, 10, 0], [100, 1000, 0], [1, 1000, 0], [
    1000,
    0,
    0,
  ]];
  assert.deepEqual(cases.map(([rows, duration, now]) => spoolPatience({ rows, duration }, now)), [
    100,
    7,
    100,
    1,
    10,
    0,
    0,
  ]);
});

Deno.test("rows wait for a sync after a full batch, but never where a window may have ended", () => {
  const patience = (rows: number, now: number) => commitPatience({ rows: 1000, duration: 1000 }, rows, now);
  assert.deepEqual([patience(1000, 0), patience(1000, 990), patience(1000, 999), patience(999, 0)], [125, 7, 0, 0]);
});
