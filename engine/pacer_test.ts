import assert from "node:assert/strict";
import { setTimeout as sleep } from "node:timers/promises";
import { pause } from "./pacer.ts";

Deno.test("work that goes on lets timers fire, and time spent idle uses up no turn", async () => {
  let fired = false;
  setTimeout(() => fired = true, 1);
  while (!fired) await pause();
  await sleep(15);
  assert.equal(pause(), undefined);
});
