import { batchBytes } from "../engine/batch.ts";
import type { Clock } from "../engine/clock.ts";
import type { BatchTriggers } from "../engine/endless_step.ts";
import type { BatchOutput } from "./batch_runner.ts";
import { commitPatience, gatherMs } from "./intake/batcher.ts";
import type { SourceBatch } from "./intake/source.ts";
import type { Store, Write } from "./store/store.ts";
import type { Troubles } from "./troubles.ts";

/** Batches wait to be run while this much of their output is waiting for the disk. */
const MAX_WAITING_BYTES = 16 * 2 ** 20;
const MAX_WAITING_BATCHES = 2000;

/** What one batch became, or one piece of the rows of the steps that run only once. */
export interface Result {
  readonly output: BatchOutput;
  readonly arrivedAt: number;
  readonly from?: SourceBatch;
}

export interface Staged {
  readonly writes: readonly Write[];
  /** Called once the writes are stored. */
  publish(): void | Promise<void>;
}

export interface CommitterOptions {
  readonly store: Store;
  readonly clock: Clock;
  readonly scope: string;
  readonly troubles: Troubles;
  readonly signal: AbortSignal;
  /** The batch of the stream's first source, which tells how long a commit may wait. */
  readonly triggers?: BatchTriggers;
  /** Says how to store and then show these results, which may be none. */
  stage(results: readonly Result[]): Staged;
  /** The horizon has moved. */
  committed(): void;
  failed(error: unknown): void;
}

/** Replaces spooled messages by their rows, many batches in one transaction, and only then lets anyone see them. */
export class Committer {
  readonly #options: CommitterOptions;
  /** In order, from the oldest that is not yet published. */
  readonly #waiting: { result: Result; bytes: number }[] = [];
  #bytes = 0;
  #again = false;
  #stopGathering?: () => void;
  #working?: Promise<void>;

  constructor(options: CommitterOptions) {
    this.#options = options;
  }

  get oldestArrival(): number | undefined {
    return this.#waiting[0]?.result.arrivedAt;
  }

  get isFull(): boolean {
    return this.#bytes >= MAX_WAITING_BYTES || this.#waiting.length >= MAX_WAITING_BATCHES;
  }

  /** With `more` on their way, it waits a little for them, since what is staged cannot be added to. */
  add(result: Result, { more = false } = {}): void {
    let bytes = result.output.rejects.reduce((sum, { message }) => sum + message.length + 200, 0);
    for (const batches of result.output.rows.values()) for (const batch of batches) bytes += batchBytes(batch);
    this.#waiting.push({ result, bytes });
    this.#bytes += bytes;
    if (more && this.#options.store.durable && !this.isFull) {
      this.#stopGathering ??= this.#options.clock.after(gatherMs(this.#options.triggers), () => this.run());
    } else this.run();
  }

  /** Commits what is waiting, or else just whatever the passing of time calls for. Resolves when nothing is left. */
  run(): Promise<void> {
    this.#stopGathering?.();
    [this.#stopGathering, this.#again] = [undefined, true];
    return this.#working ??= Promise.resolve().then(() => this.#work()).catch(this.#options.failed);
  }

  async #work(): Promise<void> {
    const { store, troubles, signal, stage, committed } = this.#options;
    while (this.#again) {
      this.#again = false;
      const results = this.#waiting.map(({ result }) => result), staged = stage(results);
      const bySource = Map.groupBy(results.flatMap(({ from }) => from ?? []), ({ source }) => source);
      const writes = !store.durable ? [] : [
        ...staged.writes,
        ...[...bySource].flatMap(([source, batches]) => source.completion(batches)),
        ...results.flatMap(({ output }) => this.#stateWrites(output)),
      ];
      for (const write of new Map(results.flatMap(({ output }) => [...output.deferred ?? []])).values()) {
        if (!await troubles.untilDone(write, signal)) return;
      }
      // While the disk is short, even an empty write looks at it again.
      if (writes.length || store.shortage) {
        const write = (): Promise<void> => store.write(writes, { patience: this.#patienceFor(results) });
        if (!await troubles.untilDone(write, signal)) return;
      }
      await staged.publish();
      for (const { bytes } of this.#waiting.splice(0, results.length)) this.#bytes -= bytes;
      for (const [source, batches] of bySource) source.finished(batches);
      committed();
    }
    this.#working = undefined;
  }

  #patienceFor(results: readonly Result[]): number {
    const { triggers, clock } = this.#options;
    return this.isFull ? 0 : commitPatience(triggers, results.at(-1)?.from?.batch.length, clock.now());
  }

  #stateWrites({ remembered = [] }: BatchOutput): Write[] {
    const set = `${this.#options.scope}/state`;
    return remembered.map(([key, value]) => ({ set, key, value: value === undefined ? null : JSON.stringify(value) }));
  }
}
