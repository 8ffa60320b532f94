import assert from "node:assert/strict";
import { settle } from "../../tests/support/manual_clock.ts";
import { range } from "../../tests/support/project.ts";
import { Turnstile } from "./turnstile.ts";

Deno.test("tasks begin in order, so many at once, and one that fails frees its place", async () => {
  const turnstile = new Turnstile(3);
  for (const _round of range(0, 2)) {
    const begun: number[] = [];
    let running = 0, most = 0;
    const outcomes = await Promise.allSettled(
      range(0, 10).map((n) =>
        turnstile.run(async () => {
          begun.push(n);
          most = Math.max(most, ++running);
          await settle();
          running--;
          if (n % 2) throw new Error("odd");
        })
      ),
    );
    assert.deepEqual([begun, most, outcomes.filter(({ status }) => status === "rejected").length], [
      range(0, 10),
      3,
      5,
    ]);
  }
});
