import assert from "node:assert/strict";
import type { Client, SubscribeOptions } from "../../client/types.d.ts";
import { follow, type Results } from "./follow.ts";

Deno.test("a lost connection is stale until it resumes, and what was missed breaks the line", async () => {
  const stop = new AbortController(), results: Results = {}, staleness: boolean[] = [];
  const window = (end: number) => ({ type: "window", end, columns: [{ name: "n", type: "number" }], rows: [[end]] });
  async function* subscribe(_sql: string, { onState, backfill }: SubscribeOptions) {
    assert.equal(backfill, 9);
    yield window(1);
    onState!("reconnecting");
    onState!("subscribed");
    yield { type: "gap" };
    yield window(5);
    stop.abort();
  }
  const source = { sql: "", window: { mode: "rows", size: 1 }, points: 10 } as const;
  const changed = () => void staleness.push(!!results.staleSince);
  await follow({ subscribe } as unknown as Client, source, results, changed, stop.signal);
  assert.deepEqual(staleness, [false, true, false, false]);
  assert.deepEqual(results.history!.series.get("n")!.values, [1, null, 5]);
});
