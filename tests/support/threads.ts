import { type Clock, systemClock } from "../../engine/clock.ts";
import { Threads } from "../../services/threads/threads.ts";

/** Moves every run that can move, however light. */
export class EagerThreads extends Threads {
  moved = 0;

  constructor(clock: Clock = systemClock, size = 2) {
    super(clock, size);
  }

  async living() {
    return (await this.pool()).threads;
  }

  protected override newPlacement() {
    return { begin: () => (this.moved++, { moves: true, end() {} }) };
  }
}
