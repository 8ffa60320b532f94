/** Brokers that limit unacknowledged messages allow a number between these. */
const LEAST_LIMIT = 10, MOST_LIMIT = 1000;
/** Coming to the same peak this often, and never passing it, is taken for the broker's limit. */
const PEAKS_FOR_LIMIT = 3;
/** How much of what the broker has shown still counts after each answer. */
const FADING = 0.9;

/**
 * Counts a connection's unacknowledged messages. No broker says how many it will send before it waits for an answer,
 * so this learns from what it has sent how long an answer can be put off without slowing it.
 */
export class InFlight {
  #count = 0;
  /** Those among them that were let wait. */
  #waiting = 0;
  /** The most that there have lately been. */
  #proven = 0;
  #peak = 0;
  #timesAtPeak = 0;

  /** The broker keeps stopping at the same small number. */
  get isLimited(): boolean {
    return this.#timesAtPeak >= PEAKS_FOR_LIMIT && this.#peak >= LEAST_LIMIT && this.#peak < MOST_LIMIT;
  }

  /** Whether their answer may wait, because the broker has lately sent more than are waiting. */
  received(messages: number): boolean {
    this.#count += messages;
    this.#waiting += messages;
    if (this.#waiting < this.#proven) return true;
    this.#waiting = 0;
    return false;
  }

  acknowledged(messages: number): void {
    if (this.#count > this.#peak) [this.#peak, this.#timesAtPeak] = [this.#count, 0];
    if (this.#count === this.#peak) this.#timesAtPeak++;
    this.#proven = Math.max(this.#count, Math.floor(this.#proven * FADING));
    this.#count -= messages;
    this.#waiting = Math.min(this.#waiting, this.#count);
  }
}
