import type { Clock } from "../../engine/clock.ts";
import { pause } from "../../engine/pacer.ts";

/** Lets every promise that can settle do so. */
export async function settle() {
  const immediate = () => new Promise((resolve) => setImmediate(resolve));
  await immediate();
  await pause()?.then(immediate);
}

/** A clock that moves only when told to. */
export class ManualClock implements Clock {
  #timers = new Set<{ at: number; callback: () => void }>();
  #offset = 0;

  constructor(private time = 0) {}

  now() {
    return this.time + this.#offset;
  }

  elapsed() {
    return this.time;
  }

  after(ms: number, callback: () => void) {
    const timer = { at: this.time + Math.max(0, ms), callback };
    this.#timers.add(timer);
    return () => void this.#timers.delete(timer);
  }

  /** Moves forward, firing timers in order and letting the work that each starts finish. */
  async advance(ms: number) {
    const end = this.time + ms;
    await settle();
    while (true) {
      const [next] = [...this.#timers].filter((timer) => timer.at <= end).sort((a, b) => a.at - b.at);
      if (!next) break;
      this.#timers.delete(next);
      this.time = Math.max(this.time, next.at);
      next.callback();
      await settle();
    }
    this.time = end;
  }

  /** Sets the wall clock, as an operator or NTP would. Timers keep their distance. */
  jump(ms: number) {
    this.#offset += ms;
  }
}
