import type { Clock } from "../engine/clock.ts";

/** While ahead of the wall clock, steady time runs at this share of real time, and so rejoins it. */
const CATCH_UP_PACE = 0.9;

/** The wall clock, except that it neither goes back nor stands still when the wall clock is set back. */
export function steadyClock(clock: Clock, notBefore = 0): Clock {
  let anchor = Math.max(clock.now(), notBefore);
  let anchoredAt = clock.elapsed();
  return {
    now() {
      const wall = clock.now(), elapsed = clock.elapsed();
      const steady = Math.floor(anchor + (elapsed - anchoredAt) * CATCH_UP_PACE);
      if (wall < steady) return steady;
      anchor = wall;
      anchoredAt = elapsed;
      return wall;
    },
    elapsed: () => clock.elapsed(),
    after: (ms, callback) => clock.after(ms, callback),
  };
}
