import process from "node:process";
import type { Clock } from "../../engine/clock.ts";
import { type Runner, runTransformation, type Sink } from "../../engine/runner/run.ts";
import { canMove } from "./movable.ts";
import { Placement, transferMs, Usage } from "./placement.ts";
import type { Pool } from "./pool.ts";

/** Runs heavy work on worker threads when the main thread has too much. Until then, nothing more is loaded. */
export class Threads implements AsyncDisposable {
  readonly #usage = new Usage(() => performance.now(), threadCpuMs);
  #pool?: Promise<Pool>;

  /** `size` is the most threads that may be given work. */
  constructor(private readonly clock: Clock, public size: number) {}

  /** For one child or service, whose runs so far tell where the next should be. */
  runner(): Runner {
    const placement = this.newPlacement();
    return async (compiled, options) => {
      const { size } = this;
      if (size === 0 || !canMove(compiled, options.only)) return await runTransformation(compiled, options);
      let transfer = options.parentRows?.reduce((ms, batch) => ms + transferMs(batch), 0) ?? 0, busyMs = 0;
      const weighed = (sink: Sink): Sink => (batch) => (transfer += transferMs(batch), sink(batch));
      const measured: typeof options = {
        ...options,
        sinks: new Map(options.sinks?.entries().map(([step, sink]) => [step, weighed(sink)])),
        onEnd(steps): void {
          for (const step of steps) busyMs += step.busyMs;
          options.onEnd?.(steps);
        },
      };
      const run = placement.begin();
      try {
        if (!run.moves) return await runTransformation(compiled, measured);
        return await (await this.pool()).run(compiled, measured, size);
      } finally {
        run.end(busyMs, transfer);
      }
    };
  }

  async [Symbol.asyncDispose](): Promise<void> {
    this.size = 0;
    (await this.#pool)?.close();
  }

  protected newPlacement(): Pick<Placement, "begin"> {
    return new Placement(this.#usage);
  }

  protected pool(): Promise<Pool> {
    return this.#pool ??= import("./pool.ts").then(({ Pool }) => new Pool(this.clock));
  }
}

function threadCpuMs(): number {
  const { user, system } = process.threadCpuUsage();
  return (user + system) / 1000;
}
