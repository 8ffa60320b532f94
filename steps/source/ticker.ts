import { messageOf } from "../../engine/errors.ts";
import type { Intake, OpenSource } from "../../engine/endless_step.ts";

export const TICK_MS = 100;
/** Ticks further behind than this, as after a suspended laptop wakes, are skipped. */
const MAX_LAG_MS = 1000;

/** Ticks just before each multiple of {@link TICK_MS}, so that every time window holds a whole number of ticks. */
export class Ticker implements OpenSource {
  readonly #intake: Intake;
  readonly #tick: (at: number) => void;
  #state: "running" | "waiting" | "closed" = "running";
  #dueAt = 0;
  #cancel?: () => void;

  constructor(intake: Intake, tick: (at: number) => void) {
    this.#intake = intake;
    this.#tick = tick;
    intake.report("running");
    this.#start();
  }

  catchUp(now: number): void {
    if (now - this.#dueAt > MAX_LAG_MS) this.#dueAt = now - now % TICK_MS;
    while (this.#state === "running" && this.#dueAt <= now) {
      const room = this.#intake.room();
      if (room) return this.#waitFor(room);
      this.#dueAt += TICK_MS;
      try {
        this.#tick(this.#dueAt - TICK_MS - 1);
      } catch (error) {
        // This runs in a timer, where an exception would end the process.
        this.#state = "closed";
        this.#intake.report("degraded", messageOf(error));
      }
    }
  }

  close(): Promise<void> {
    this.#state = "closed";
    this.#cancel?.();
    return Promise.resolve();
  }

  #start(): void {
    const now = this.#intake.clock.now();
    this.#state = "running";
    this.#dueAt = now - now % TICK_MS + TICK_MS;
    this.#schedule();
  }

  #schedule(): void {
    const { clock } = this.#intake;
    this.#cancel = clock.after(this.#dueAt - clock.now(), () => {
      this.catchUp(clock.now());
      if (this.#state === "running") this.#schedule();
    });
  }

  #waitFor(room: Promise<void>): void {
    this.#state = "waiting";
    this.#cancel?.();
    room.then(() => this.#state === "waiting" && this.#start());
  }
}
