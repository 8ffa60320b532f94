import type { Clock } from "../engine/clock.ts";
import { quoted } from "../engine/errors.ts";
import type { Log } from "../engine/log.ts";
import type { Reject } from "../streaming/rejects/reject.ts";

const QUIET_MS = 10_000;

/** Tells the log of a stream's rejects, at most once in a while, with a running total. */
export function rejectLogger(log: Log, clock: Clock): (rejects: readonly Reject[]) => void {
  let total = 0, quietUntil = -Infinity;
  return (rejects) => {
    total += rejects.length;
    if (rejects.length === 0 || clock.now() < quietUntil) return;
    quietUntil = clock.now() + QUIET_MS;
    log("warn", `Step ${quoted(rejects[0].step)} rejected a row (${total} so far): ${rejects[0].reason}`);
  };
}
