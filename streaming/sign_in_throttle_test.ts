import assert from "node:assert/strict";
import { ManualClock, settle } from "../tests/support/manual_clock.ts";
import { FAILURES_KEPT_MS, PER_ADDRESS, PER_NAME, SignInThrottle } from "./sign_in_throttle.ts";

function throttled() {
  const clock = new ManualClock(), throttle = new SignInThrottle(clock, () => {});
  const seen = { guessed: 0, refused: 0, passed: 0 };
  const attempt = (address: string, name: string, isRight: boolean) =>
    void throttle.attempt(address, name, () => Promise.resolve(isRight ? ++seen.passed : void seen.guessed++))
      .catch(() => seen.refused++);
  async function flood(of: (index: number) => [address: string, name: string]) {
    for (let index = 0; index < 500; index++) attempt(...of(index), false);
    await settle();
  }
  return { clock, seen, attempt, flood };
}

Deno.test("guesses sent all at once are checked at the set pace, and the excess is refused", async () => {
  const { clock, seen, flood } = throttled();
  await flood((index) => [`2001:db8::${index.toString(16)}`, "admin"]);
  assert.deepEqual(seen, {
    guessed: PER_NAME.freeFailures,
    refused: 500 - PER_NAME.freeFailures - PER_NAME.waiting,
    passed: 0,
  });
  await clock.advance(3 * PER_NAME.pauseMs);
  assert.equal(seen.guessed, PER_NAME.freeFailures + 3);
});

Deno.test("a flood holds up neither the same user elsewhere nor another user there", async () => {
  const { seen, attempt, flood } = throttled();
  await flood(() => ["::ffff:10.0.0.1", "admin"]);
  attempt("::ffff:10.0.0.2", "admin", true);
  attempt("10.0.0.1", "ana", true);
  await settle();
  assert.equal(seen.passed, 2);
});

Deno.test("guessing at many names is slowed too, but not those who have signed in from there", async () => {
  const { seen, attempt, flood } = throttled();
  attempt("10.0.0.1", "ana", true);
  await settle();
  await flood((index) => ["10.0.0.1", `user${index}`]);
  attempt("10.0.0.1", "ana", true);
  await settle();
  assert.deepEqual([seen.guessed, seen.passed], [PER_ADDRESS.freeFailures, 2]);
});

Deno.test("the right password waits one pause and buys no free guesses, and failures are forgotten", async () => {
  const { clock, seen, attempt } = throttled();
  const send = (count: number, isRight: boolean) => {
    for (let sent = 0; sent < count; sent++) attempt("10.0.0.1", "admin", isRight);
    return settle();
  };
  await send(PER_NAME.freeFailures, false);
  await send(10, true);
  assert.equal(seen.passed, 0);
  await clock.advance(PER_NAME.pauseMs);
  await send(2, false);
  assert.deepEqual(seen, { guessed: PER_NAME.freeFailures + 1, refused: 0, passed: 10 });
  await clock.advance(PER_NAME.pauseMs + FAILURES_KEPT_MS);
  await send(PER_NAME.freeFailures, false);
  assert.equal(seen.guessed, 2 * PER_NAME.freeFailures + 2);
});
