import type { Batch } from "../../engine/batch.ts";
import { systemClock } from "../../engine/clock.ts";
import type { StepReport } from "../../engine/events.ts";
import { MemoryBudget } from "../../engine/memory.ts";
import { Resources } from "../../engine/runner/resources.ts";
import { ENOUGH, type RejectedRows, runTransformation, StepFailure } from "../../engine/runner/run.ts";
import type { CompiledTransformation } from "../../engine/step.ts";
import { type Answer, type Ended, receivedError, type RunNotice, type RunOrder, sentError } from "./protocol.ts";
import type { Packer, Unpacker } from "./transfer.ts";

/** How many batches a step may be ahead of its sink. */
const AHEAD = 4;
const PROGRESS_MS = 250;
const REPORTED_BYTES = 2 ** 20;

export interface PreparedRecipe {
  readonly compiled: CompiledTransformation;
  readonly packer: Packer;
  readonly unpacker: Unpacker;
}

type Post = (answer: Answer, transfer?: ArrayBuffer[]) => void;

interface Outlet {
  untaken: number;
  enough: boolean;
  wake?(): void;
}

/** One run, as the worker thread sees it. */
export class WorkerRun {
  readonly #cancel = new AbortController();
  readonly #outlets = new Map<string, Outlet>();
  #memory?: ReportingBudget;

  constructor(private readonly recipe: PreparedRecipe, private readonly post: Post) {}

  async execute({ now, parentRows, sinks, takesRejected, memoryLimit, only, wanted }: RunOrder): Promise<Ended> {
    const { compiled, unpacker } = this.recipe, { post } = this;
    let steps: readonly StepReport[] = [], reporting: NodeJS.Timeout | undefined;
    this.#memory = memoryLimit === undefined ? undefined : new ReportingBudget(memoryLimit, post);
    try {
      await using resources = new Resources();
      await runTransformation(compiled, {
        only,
        wanted,
        resources,
        clock: { ...systemClock, now: () => now },
        log: (level, message) => post({ kind: "log", level, message }),
        signal: this.#cancel.signal,
        memory: this.#memory,
        parentRows: parentRows.map((batch) => unpacker.unpack(batch)),
        sinks: new Map(sinks.map((step) => [step, (batch) => this.#send(step, batch)])),
        onRejected: takesRejected ? (rejected) => this.#reject(rejected) : undefined,
        onStart: (progress) =>
          reporting = setInterval(() => post({ kind: "progress", steps: progress() }), PROGRESS_MS),
        onEnd: (reports) => steps = reports,
      });
      return { kind: "ended", steps };
    } catch (error) {
      const { step, cause } = error instanceof StepFailure ? error : { step: undefined, cause: error };
      return { kind: "ended", steps, failure: { step, error: sentError(cause) } };
    } finally {
      clearInterval(reporting);
    }
  }

  notice(notice: RunNotice): void {
    if (notice.kind === "cancel") this.#cancel.abort();
    else if (notice.kind === "full") this.#memory!.refusal = receivedError(notice.error);
    else {
      const outlet = this.#outlets.get(notice.step)!;
      outlet.untaken--;
      outlet.enough ||= notice.enough;
      outlet.wake?.();
    }
  }

  async #send(step: string, batch: Batch): Promise<unknown> {
    const outlet = this.#outlets.getOrInsert(step, { untaken: 0, enough: false }), transfer: ArrayBuffer[] = [];
    this.post({ kind: "rows", step, rows: this.recipe.packer.pack(batch, `rows ${step}`, transfer) }, transfer);
    if (++outlet.untaken >= AHEAD) await new Promise<void>((resolve) => outlet.wake = resolve);
    return outlet.enough ? ENOUGH : undefined;
  }

  #reject(rejected: RejectedRows): void {
    const transfer: ArrayBuffer[] = [];
    const rows = this.recipe.packer.pack(rejected.rows, `rejected ${rejected.step}`, transfer);
    this.post({ ...rejected, kind: "rejected", rows }, transfer);
  }
}

/** Keeps the run's own limit here, and has the main thread charge what it holds to the budgets above. */
class ReportingBudget extends MemoryBudget {
  refusal?: Error;
  #reported = 0;

  constructor(limitBytes: number, private readonly post: Post) {
    super(limitBytes);
  }

  override reserve(bytes: number): void {
    if (this.refusal) throw this.refusal;
    super.reserve(bytes);
    this.#report();
  }

  override release(bytes: number): void {
    super.release(bytes);
    this.#report();
  }

  #report(): void {
    if (Math.abs(this.usedBytes - this.#reported) < Math.min(REPORTED_BYTES, this.limitBytes / 64)) return;
    this.post({ kind: "holding", bytes: this.#reported = this.usedBytes });
  }
}
