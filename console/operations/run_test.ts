import assert from "node:assert/strict";
import { formatElapsed, type Run, splitCurrent } from "./run.ts";

Deno.test("a stopped stream is current until it has been started again", () => {
  const run = (id: string, kind: string, file: string, status: string) => ({ id, kind, file, status }) as Run;
  const { current, ended } = splitCurrent([
    run("again", "stream", "a", "running"),
    run("left", "stream", "b", "stop"),
    run("done", "job", "c", "end"),
    run("slow", "job", "c", "paused"),
    run("before", "stream", "a", "stop"),
  ]);
  assert.deepEqual(current.map(({ id }) => id), ["again", "left", "slow"]);
  assert.deepEqual(ended.map(({ id }) => id), ["done", "before"]);
});

Deno.test("elapsed time never rounds up to a whole larger unit", () => {
  assert.deepEqual(
    [0, 999.6, 59_940, 59_960, 3_599_600, 90_000_000].map(formatElapsed),
    ["0 ms", "1.0 s", "59.9 s", "1 min 0 s", "1 h 0 min", "1 d 1 h"],
  );
});
