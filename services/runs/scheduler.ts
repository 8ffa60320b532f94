import type { Clock } from "../../engine/clock.ts";
import type { Schedule } from "./schedule.ts";

/** Timers know nothing of the wall clock, so it is looked at this often. */
const LOOK_MS = 10_000;
/** A clock that goes back further than this was wrong, and what ran by it does not count. */
const CORRECTION_MS = { everyHour: 60_000, other: 3 * 3_600_000 };

interface Planned {
  readonly schedule: Schedule;
  /** Every time up to this one has been dealt with. */
  reached: number;
}

/** Calls `due` with a key whenever its schedule says. Times that pass unseen, as in a suspend, are due once together. */
export class Scheduler {
  readonly #clock: Clock;
  readonly #due: (key: string) => void;
  #planned = new Map<string, Planned>();
  #cancel?: () => void;

  constructor(clock: Clock, due: (key: string) => void) {
    this.#clock = clock;
    this.#due = due;
  }

  /** Replaces all schedules. With none, no timer is left. */
  set(schedules: ReadonlyMap<string, Schedule>): void {
    const now = this.#clock.now();
    this.#planned = new Map(Array.from(schedules, ([key, schedule]) => {
      const old = this.#planned.get(key);
      const isSame = old?.schedule.expression === schedule.expression && old.schedule.timeZone === schedule.timeZone;
      return [key, isSame ? old : { schedule, reached: Math.max(now, old?.reached ?? now) }];
    }));
    this.#look();
  }

  nextTime(key: string): number | undefined {
    const planned = this.#planned.get(key);
    return planned?.schedule.next(planned.reached);
  }

  #look(): void {
    const now = this.#clock.now();
    let wait = LOOK_MS;
    for (const [key, planned] of this.#planned) {
      const { schedule } = planned;
      if (planned.reached - now > CORRECTION_MS[schedule.everyHour ? "everyHour" : "other"]) planned.reached = now;
      if (schedule.next(planned.reached) <= now) {
        planned.reached = now;
        this.#due(key);
      }
      wait = Math.min(wait, schedule.next(planned.reached) - now);
    }
    this.#cancel?.();
    this.#cancel = this.#planned.size > 0 ? this.#clock.after(wait, () => this.#look()) : undefined;
  }
}
