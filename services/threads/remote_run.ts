import type { Batch } from "../../engine/batch.ts";
import type { StepReport } from "../../engine/events.ts";
import { MemoryBudget } from "../../engine/memory.ts";
import { ENOUGH, type RunOptions, StepFailure } from "../../engine/runner/run.ts";
import type { CompiledTransformation } from "../../engine/step.ts";
import { type Answer, type Ended, receivedError, type RunNotice, sentError } from "./protocol.ts";
import type { Unpacker } from "./transfer.ts";

/** A run on a worker thread, as the main thread sees it: it does for `options` what `runTransformation` would. */
export class RemoteRun {
  readonly #options: RunOptions;
  readonly #unpacker: Unpacker;
  readonly #notify: (notice: RunNotice) => void;
  readonly #held: MemoryBudget;
  /** By step: resolves, to whether its sink has had enough, once that has been given every batch so far. */
  readonly #sunk = new Map<string, Promise<boolean>>();
  #progress: readonly StepReport[] = [];
  #sinkFailure?: { readonly step: string; readonly cause: unknown };

  constructor(options: RunOptions, unpacker: Unpacker, notify: (notice: RunNotice) => void) {
    this.#options = options;
    this.#unpacker = unpacker;
    this.#notify = notify;
    this.#held = new MemoryBudget(Infinity, options.memory);
  }

  take(answer: Exclude<Answer, Ended>): void {
    switch (answer.kind) {
      case "rows":
        return this.#sink(answer.step, this.#unpacker.unpack(answer.rows));
      case "rejected": {
        const { step, fields, reasons } = answer;
        return this.#options.onRejected!({ step, fields, reasons, rows: this.#unpacker.unpack(answer.rows) });
      }
      case "log":
        return this.#options.log(answer.level, answer.message);
      case "holding":
        return this.#hold(answer.bytes);
      case "progress":
        this.#progress = answer.steps;
    }
  }

  /** @throws StepFailure, or the signal's reason. */
  async outcome({ definition }: CompiledTransformation, ending: Promise<Ended>): Promise<readonly StepReport[]> {
    const { signal, onStart, onEnd } = this.#options, cancel = (): void => this.#notify({ kind: "cancel" });
    onStart?.(() => this.#progress);
    signal?.addEventListener("abort", cancel);
    const { steps, failure } = await ending;
    signal?.removeEventListener("abort", cancel);
    this.#held.resize(0);
    this.#progress = steps;
    await Promise.all(this.#sunk.values());
    onEnd?.(steps);
    const failed = this.#sinkFailure ?? (failure && { step: failure.step, cause: receivedError(failure.error) });
    if (failed?.step !== undefined) {
      const place = definition.steps.find(({ name }) => name === failed.step)?.locate();
      throw new StepFailure(failed.step, failed.cause, steps, place);
    }
    signal?.throwIfAborted();
    if (failed) throw failed.cause;
    return steps;
  }

  #sink(step: string, batch: Batch): void {
    const { sinks, signal } = this.#options;
    const give = async (before?: Promise<boolean>): Promise<boolean> => {
      let enough = true;
      try {
        enough = await before || signal?.aborted || await sinks!.get(step)!(batch) === ENOUGH;
      } catch (cause) {
        this.#sinkFailure ??= { step, cause };
        this.#notify({ kind: "cancel" });
      }
      this.#notify({ kind: "taken", step, enough });
      return enough;
    };
    this.#sunk.set(step, give(this.#sunk.get(step)));
  }

  #hold(bytes: number): void {
    try {
      this.#held.resize(bytes);
    } catch (error) {
      this.#notify({ kind: "full", error: sentError(error) });
    }
  }
}
