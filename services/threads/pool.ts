import type { Clock } from "../../engine/clock.ts";
import { quoted } from "../../engine/errors.ts";
import type { StepReport } from "../../engine/events.ts";
import { type RunOptions, runTransformation } from "../../engine/runner/run.ts";
import type { CompiledTransformation } from "../../engine/step.ts";
import { recipeOf } from "./recipe.ts";
import { type Movable, NotPrepared, Thread } from "./thread.ts";

/** A thread ends after being idle for between one and two of these. */
export const SWEEP_MS = 15_000;

/** Worker threads, each started only when all the others are busy. */
export class Pool {
  #threads: Thread[] = [];
  /** `undefined` for one that a thread could not prepare. */
  readonly #movables = new WeakMap<CompiledTransformation, Map<string, Movable | undefined>>();
  #cancelSweep?: () => void;

  constructor(private readonly clock: Clock) {}

  get threads(): readonly Thread[] {
    return this.#threads = this.#threads.filter(({ ended }) => !ended);
  }

  /** Like `runTransformation`, on the least busy of at most `size` threads. The steps must be able to move. */
  async run(compiled: CompiledTransformation, options: RunOptions, size: number): Promise<readonly StepReport[]> {
    const movables = this.#movables.getOrInsertComputed(compiled, () => new Map());
    const key = JSON.stringify(options.only && [...options.only]);
    const movable = movables.getOrInsertComputed(key, () => ({ compiled, recipe: recipeOf(compiled, options.only) }));
    try {
      if (movable) return await this.#threadFor(movable, size).run(movable, options);
    } catch (error) {
      if (!(error instanceof NotPrepared)) throw error;
      movables.set(key, undefined);
      options.log("warn", `${quoted(compiled.definition.name)} stays on the main thread: ${error.message}`);
    }
    return await runTransformation(compiled, options);
  }

  close(): void {
    this.#cancelSweep?.();
    for (const thread of this.threads) thread.end("the server is stopping");
  }

  #threadFor(movable: Movable, size: number): Thread {
    const cost = (thread: Thread): number => 2 * thread.running + Number(!thread.knows(movable));
    const threads = this.threads.slice(0, size), [best] = threads.toSorted((a, b) => cost(a) - cost(b));
    if (best && (best.running === 0 || threads.length === size)) return best;
    const thread = new Thread();
    this.#threads.push(thread);
    this.#cancelSweep ??= this.clock.after(SWEEP_MS, () => this.#sweep());
    return thread;
  }

  #sweep(): void {
    for (const thread of this.threads) thread.sweep();
    this.#cancelSweep = this.threads.length > 0 ? this.clock.after(SWEEP_MS, () => this.#sweep()) : undefined;
  }
}
