import { type Clock, sleep } from "../../engine/clock.ts";
import { SamovarError } from "../../engine/errors.ts";
import type { Instance } from "./instance.ts";

export const MAX_EXTRA_INSTANCES = 16;
const IDLE_MS = 120_000;
/** How long its first caller waits for an instance to subscribe at its broker. */
const STARTING_MS = 5000;

interface Extra {
  readonly starting: Promise<Instance>;
  instance?: Instance;
  holders: number;
  cancelStop?: () => void;
}

/** Copies of a stream for callers' parameter values. Each is shared, and stops two minutes after its last use. */
export class ExtraInstances {
  readonly #clock: Clock;
  readonly #extras = new Map<string, Extra>();

  constructor(clock: Clock) {
    this.#clock = clock;
  }

  get all(): Instance[] {
    return [...this.#extras.values()].flatMap(({ instance }) => instance ?? []);
  }

  /** The instance for this key, started if need be. `hold` keeps it running until the function that it gives is called. */
  async use(key: string, start: () => Promise<Instance>): Promise<{ instance: Instance; hold(): () => void }> {
    if (!this.#extras.has(key)) {
      if (this.#extras.size >= MAX_EXTRA_INSTANCES) {
        const message = `A stream can run with at most ${MAX_EXTRA_INSTANCES} other sets of parameter values at once`;
        throw new SamovarError("limit_exceeded", message);
      }
      this.#extras.set(key, { starting: start(), holders: 0 });
    }
    const extra = this.#extras.get(key)!, instance = extra.instance = await extra.starting;
    const hold = (): () => void => {
      extra.holders++;
      extra.cancelStop?.();
      return () => {
        if (--extra.holders > 0 || this.#extras.get(key) !== extra) return;
        extra.cancelStop = this.#clock.after(IDLE_MS, () => this.#stop(key, "has stopped"));
      };
    };
    const release = hold(), started = new AbortController();
    await Promise.race([instance.stream.started, sleep(this.#clock, STARTING_MS, started.signal)]);
    started.abort();
    release();
    return { instance, hold };
  }

  async stopAll(why: string): Promise<void> {
    await Promise.all([...this.#extras.keys()].map((key) => this.#stop(key, why)));
  }

  async #stop(key: string, why: string): Promise<void> {
    const { starting, cancelStop } = this.#extras.get(key)!;
    this.#extras.delete(key);
    cancelStop?.();
    const instance = await starting;
    await instance.stream.stop();
    for (const output of instance.outputs.values()) output.endFeeds(why);
  }
}
