import { type Clock, sleep } from "../engine/clock.ts";
import { messageOf } from "../engine/errors.ts";
import type { Log } from "../engine/log.ts";
import { backoffMs } from "./backoff.ts";

/** What is keeping a stream's rows from flowing, each by the thing that it concerns. */
export class Troubles {
  /** The most recent, even if it has passed. */
  last?: { readonly reason: string; readonly at: number };
  readonly #reasons = new Map<unknown, string>();
  readonly #clock: Clock;
  readonly #log: Log;

  constructor(clock: Clock, log: Log) {
    this.#clock = clock;
    this.#log = log;
  }

  get reason(): string | undefined {
    return [...new Set(this.#reasons.values())].slice(0, 3).join(". ") || undefined;
  }

  /** Some attempt has failed, and is being made again. */
  get retrying(): boolean {
    return this.#reasons.keys().some((subject) => typeof subject === "function");
  }

  set(subject: unknown, reason: string | undefined): void {
    if (reason === this.#reasons.get(subject)) return;
    if (reason === undefined) {
      this.#reasons.delete(subject);
      if (this.#reasons.size === 0) this.#log("info", "Flowing again");
      return;
    }
    this.#reasons.set(subject, reason);
    this.last = { reason, at: this.#clock.now() };
    this.#log("warn", reason);
  }

  /** Tries until it succeeds, or gives nothing once the signal aborts. An error that will not pass is thrown. */
  async untilDone<T>(
    attempt: (signal: AbortSignal) => Promise<T>,
    signal: AbortSignal,
    mayPass: (error: unknown) => boolean = () => true,
  ): Promise<{ value: T } | undefined> {
    for (let failures = 1; !signal.aborted; failures++) {
      try {
        const value = await attempt(signal);
        this.set(attempt, undefined);
        return { value };
      } catch (error) {
        if (signal.aborted) break;
        if (!mayPass(error)) throw error;
        this.set(attempt, messageOf(error));
        await sleep(this.#clock, backoffMs(failures), signal);
      }
    }
  }
}
