import assert from "node:assert/strict";
import { recentFailures } from "./failures.ts";
import { areaUnder, currentRate, sparklinePath } from "./sparkline.ts";

Deno.test("a sparkline starts from zero, ends at the right edge and breaks at a gap", () => {
  assert.equal(sparklinePath([5, 10, null, 0]), "M56 0.5h0L57 0M59 1h0");
  assert.equal(sparklinePath([0, 0]), "M58 1h0L59 1");
  assert.equal(sparklinePath([]), "");
  assert.equal(areaUnder("M56 0.5h0L57 0M59 1h0"), "M56 0.5h0L57 0V1H56ZM59 1h0V1H59Z");
});

Deno.test("the current rate evens out batches, and is unknown while the stream is away", () => {
  assert.deepEqual([[99, 0, 10, null, 0, 10], [10, null], []].map(currentRate), [5, undefined, undefined]);
});

Deno.test("recent failures are the latest of each stream and job, newest first", () => {
  const at = (minute: number) => `2026-01-01T00:0${minute}:00Z`;
  const run = (id: string, status: "end" | "error", minute: number) =>
    ({ id, status, kind: "job", name: "nightly", file: "", user: "", startedAt: at(0), endedAt: at(minute) }) as const;
  const failures = recentFailures(
    [{ name: "readings", kind: "streaming", status: "running", rates: [], lastError: { reason: "Lost", at: at(2) } }],
    [run("a", "error", 1), run("b", "error", 3), run("c", "end", 4)],
  );
  assert.deepEqual(failures.map(({ name, run }) => [name, run]), [["nightly", "b"], ["readings", undefined]]);
});
