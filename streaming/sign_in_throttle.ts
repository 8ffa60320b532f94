import { hash } from "node:crypto";
import { isIPv6 } from "node:net";
import { LRUCache } from "lru-cache";
import { type Clock, sleep } from "../engine/clock.ts";
import { quoted, SamovarError } from "../engine/errors.ts";
import type { Log } from "../engine/log.ts";

/** Past the free failures, each one holds the next attempt up for a pause, and only so many may wait. */
interface Pace {
  readonly freeFailures: number;
  readonly pauseMs: number;
  readonly waiting: number;
}

export const PER_NAME: Pace = { freeFailures: 5, pauseMs: 1000, waiting: 20 };
export const PER_ADDRESS: Pace = { freeFailures: 30, pauseMs: 250, waiting: 80 };
export const FAILURES_KEPT_MS = 15 * 60_000;
const REMEMBERED = 10_000;

/**
 * Slows guessing down and locks nobody out: after some failures, the next attempt waits, and a right password then
 * works. Failures count against the address that made them, never against the account.
 */
export class SignInThrottle {
  readonly #byName = new LRUCache<string, Lane>({ max: REMEMBERED });
  readonly #byAddress = new LRUCache<string, Lane>({ max: REMEMBERED });
  /** Who has signed in from where. Guesses at other names from there do not hold them up. */
  readonly #regulars = new LRUCache<string, true>({ max: REMEMBERED });

  constructor(private readonly clock: Clock, private readonly log: Log) {}

  /** `check` gives nothing for a failure. */
  async attempt<T>(address: string, name: string, check: () => Promise<T | undefined>): Promise<T | undefined> {
    const network = networkOf(address), key = hash("sha256", JSON.stringify([network, name]));
    const shared = (): Promise<T | undefined> => this.#lane(this.#byAddress, network, PER_ADDRESS, address).run(check);
    const own = this.#lane(this.#byName, key, PER_NAME, address);
    const result = await own.run(() => this.#regulars.get(key) ? check() : shared());
    if (result !== undefined) this.#regulars.set(key, true);
    return result;
  }

  #lane(lanes: LRUCache<string, Lane>, key: string, pace: Pace, address: string): Lane {
    // Without the name, which may be a password that was typed in the wrong place.
    const warn = (): void => this.log("warn", `Slowing sign-ins from ${quoted(address)} after repeated failures`);
    const lane = lanes.get(key) ?? new Lane(pace, this.clock, warn);
    lanes.set(key, lane);
    return lane;
  }
}

/** Attempts run one at a time, so that sending many at once gains nothing. */
class Lane {
  #failures = 0;
  #failedAt = -Infinity;
  #waiting = 0;
  #last: Promise<unknown> = Promise.resolve();

  constructor(private readonly pace: Pace, private readonly clock: Clock, private readonly onSlowed: () => void) {}

  run<T>(check: () => Promise<T | undefined>): Promise<T | undefined> {
    if (this.#isCrowded) return Promise.reject(tooMany());
    this.#waiting++;
    const result = this.#last.then(() => this.#take(check));
    this.#last = result.catch(() => {});
    return result;
  }

  get #pauseLeft(): number {
    return this.#failures < this.pace.freeFailures ? 0 : this.#failedAt + this.pace.pauseMs - this.clock.elapsed();
  }

  get #isCrowded(): boolean {
    return this.#pauseLeft > 0 && this.#waiting >= this.pace.waiting;
  }

  async #take<T>(check: () => Promise<T | undefined>): Promise<T | undefined> {
    this.#waiting--;
    if (this.#isCrowded) throw tooMany();
    if (this.clock.elapsed() - this.#failedAt >= FAILURES_KEPT_MS) this.#failures = 0;
    if (this.#pauseLeft > 0) await sleep(this.clock, this.#pauseLeft);
    const result = await check();
    if (result === undefined) {
      this.#failedAt = this.clock.elapsed();
      if (++this.#failures === this.pace.freeFailures) this.onSlowed();
    }
    return result;
  }
}

function tooMany(): SamovarError {
  return new SamovarError("too_many_queries", "Too many sign-ins have failed from this address; try again shortly");
}

/** An IPv6 host may take any address of its /64. */
function networkOf(address: string): string {
  const plain = address.replace(/^::ffff:(?=\d+\.)|%.*$/gi, "");
  if (!isIPv6(plain)) return plain.replace(/:\d+$/, "");
  const [head, tail = []] = new URL(`http://[${plain}]`).hostname.slice(1, -1).split("::")
    .map((part) => part ? part.split(":") : []);
  return [...head, ...Array(8 - head.length - tail.length).fill("0"), ...tail].slice(0, 4).join(":");
}
