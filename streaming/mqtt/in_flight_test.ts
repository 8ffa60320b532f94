import assert from "node:assert/strict";
import { seeded } from "../../tests/support/seeded.ts";
import { InFlight } from "./in_flight.ts";

Deno.test("a broker that has stopped at its limit is never kept waiting, and is seen to have one", () => {
  for (let seed = 0; seed < 100; seed++) {
    const { int } = seeded(seed), limit = int(10, 200), inFlight = new InFlight();
    for (let round = 0; round < 10; round++) {
      let hurried = false;
      for (let sent = 0, count; sent < limit; sent += count) {
        if (!inFlight.received(count = int(1, limit - sent))) hurried = true;
      }
      assert.ok(hurried);
      inFlight.acknowledged(limit);
    }
    assert.ok(inFlight.isLimited);
  }
});

Deno.test("answers wait longer and longer while a broker sends on, and not at all once it is quiet", () => {
  const { int } = seeded(1), inFlight = new InFlight();
  const readsUntilHurried = (size: () => number, most: number) => {
    let reads = 0, messages = 0, mayWait = true;
    for (; mayWait && reads < most; reads++) {
      const count = size();
      messages += count;
      mayWait = inFlight.received(count);
    }
    inFlight.acknowledged(messages);
    return { reads, mayWait };
  };
  const last = (size: () => number, most: number) =>
    Array.from({ length: 100 }, () => readsUntilHurried(size, most)).at(-1)!;
  assert.deepEqual([last(() => int(900, 1100), 4).reads, inFlight.isLimited], [4, false]);
  assert.equal(last(() => 1, 1).mayWait, false);
});
