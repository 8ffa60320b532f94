import type { Clock } from "../engine/clock.ts";

/** While ahead of the wall clock, steady time runs at this share of real time, and so rejoins it. */
const CATCH_UP_PACE = 0.9;

export interface SteadyClock extends Clock {
  /** Goes on from no earlier than this. */
  advanceTo(time: number): void;
}

/** The wall clock, except that it neither goes back nor stands still when the wall clock is set back. */
export function steadyClock(clock: Clock): SteadyClock {
  let anchor = clock.now();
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
    advanceTo(time) {
      [anchor, anchoredAt] = [Math.max(time, this.now()), clock.elapsed()];
    },
    elapsed: () => clock.elapsed(),
    after: (ms, callback) => clock.after(ms, callback),
  };
}
