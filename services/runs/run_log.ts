import { type Clock, sleep } from "../../engine/clock.ts";
import type { LogLevel } from "../../engine/log.ts";
import type { LogLineJson, RunLogResponse } from "../../wire/runs.ts";

const MAX_LINES = 2000;
const MAX_LINE_LENGTH = 4000;
const MAX_LENGTH = 250_000;
/** Short of the time for which a server that is stopping waits for its requests. */
const WAIT_MS = 4000;

/** The latest lines of one run's log. */
export class RunLog {
  readonly #clock: Clock;
  readonly #lines: LogLineJson[] = [];
  #length = 0;
  #dropped = 0;
  #ended = false;
  /** Aborted at the next news, if anyone waits for it. */
  #news?: AbortController;

  constructor(clock: Clock) {
    this.#clock = clock;
  }

  add(level: LogLevel, text: string): void {
    const message = text.length > MAX_LINE_LENGTH ? `${text.slice(0, MAX_LINE_LENGTH)}…` : text;
    this.#lines.push({ at: new Date(this.#clock.now()).toISOString(), level, message });
    this.#length += message.length;
    for (; this.#lines.length > MAX_LINES || this.#length > MAX_LENGTH; this.#dropped++) {
      this.#length -= this.#lines.shift()!.message.length;
    }
    this.#wake();
  }

  end(): void {
    this.#ended = true;
    this.#wake();
  }

  /** The lines after the first `after`. If there are none yet, it waits a little for some. */
  async read(after: number): Promise<RunLogResponse> {
    if (after === this.#dropped + this.#lines.length && after > 0 && !this.#ended) {
      await sleep(this.#clock, WAIT_MS, (this.#news ??= new AbortController()).signal);
    }
    return {
      lines: this.#lines.slice(Math.max(0, after - this.#dropped)),
      dropped: Math.max(0, this.#dropped - after),
      next: this.#dropped + this.#lines.length,
      ended: this.#ended,
    };
  }

  #wake(): void {
    this.#news?.abort();
    this.#news = undefined;
  }
}
