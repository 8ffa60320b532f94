import type { Batch } from "../batch.ts";
import type { Clock } from "../clock.ts";
import { messageOf, type Place, quoted, SamovarError } from "../errors.ts";
import type { StepReport } from "../events.ts";
import type { Log } from "../log.ts";
import type { MemoryBudget } from "../memory.ts";
import { withoutSecrets } from "../secrets.ts";
import type { CompiledHop, CompiledStep, CompiledTransformation, Moment, PushedFilter, StepIo } from "../step.ts";
import type { Field } from "../types.ts";
import { timestampFromMillis } from "../values/time.ts";
import type { RunContext } from "./context.ts";
import { demandOf } from "./demand.ts";
import type { Resources } from "./resources.ts";
import type { StateDraft } from "./state.ts";
import { type SharedRun, StepRun } from "./step_run.ts";

export { ENOUGH } from "./step_run.ts";

/** Takes a step's rows. The step waits for a promise; returning or resolving to `ENOUGH` asks for no more. */
export type Sink = (batch: Batch) => unknown;

export interface RejectedRows {
  readonly step: string;
  readonly fields: readonly Field[];
  readonly rows: Batch;
  readonly reasons: readonly string[];
}

export interface RunOptions {
  readonly clock: Clock;
  readonly log: Log;
  readonly resources: Resources;
  readonly signal?: AbortSignal;
  /** Without it the run cannot be paused, nor launch children or set variables. */
  readonly context?: RunContext;
  /** Filled with the files that steps make. */
  readonly resultFiles?: Set<string>;
  /** What `stream-input` and `rows-from-result` put out. */
  readonly parentRows?: readonly Batch[];
  /** By step name: gets that step's main output. */
  readonly sinks?: ReadonlyMap<string, Sink>;
  /** By step name: the columns that its sink reads; by default, all. Without this, every column is computed. */
  readonly wanted?: ReadonlyMap<string, ReadonlySet<number>>;
  readonly memory?: MemoryBudget;
  /** These steps do not run; the batches are their output. Endless steps must be supplied, if only with none. */
  readonly supplied?: ReadonlyMap<string, readonly Batch[]>;
  /** Filled with the rows of these hops, which lead to steps that this run leaves out. */
  readonly taps?: ReadonlyMap<CompiledHop, Batch[]>;
  /** The rows of hops from steps that this run leaves out, as an earlier run's `taps` got them. */
  readonly held?: ReadonlyMap<CompiledHop, readonly Batch[]>;
  /** What steps remember between the batches of a stream. */
  readonly state?: StateDraft;
  readonly moment?: Moment;
  /** By step name: the conditions for its filter parameters. */
  readonly pushed?: ReadonlyMap<string, ReadonlyMap<string, PushedFilter>>;
  /** Runs just these steps, beside the supplied ones. */
  readonly only?: ReadonlySet<string>;
  /** Takes the rows whose `rejected` port nothing reads. Without it, the run fails naming the first. */
  readonly onRejected?: (rejected: RejectedRows) => void;
  /** Takes a function that gives the steps' reports so far, with their buffers. */
  readonly onStart?: (progress: () => readonly StepReport[]) => void;
  /** Takes the steps' reports however the run ends, even when it is cancelled. */
  readonly onEnd?: (steps: readonly StepReport[]) => void;
}

/** The first failure of a run, with what every step had done by then. */
export class StepFailure extends SamovarError {
  override readonly name: string = "StepFailure";

  constructor(readonly step: string, cause: unknown, readonly steps: readonly StepReport[], place?: Place) {
    super("run_failed", `Step ${quoted(step)} failed: ${withoutSecrets(messageOf(cause))}`, { cause, place });
  }
}

/**
 * Runs every step at once, each reading a bounded channel, and settles when all have ended and their changes are committed.
 * @throws StepFailure, or the signal's reason.
 */
export async function runTransformation(
  compiled: CompiledTransformation,
  options: RunOptions,
): Promise<readonly StepReport[]> {
  const { signal, supplied, only } = options;
  signal?.throwIfAborted();
  const runs = new Map<CompiledStep, StepRun>();
  const stopAll = (): void => runs.forEach((run) => run.stop());
  let failure: { step: string; cause: unknown } | undefined;
  const shared: SharedRun = {
    options,
    steps: compiled.steps,
    mayDeadlock: compiled.steps.some(({ inputs }) => inputs.length > 1),
    demand: demandOf(compiled, options),
    evaluation: { timeZone: compiled.timeZone, now: timestampFromMillis(options.clock.now()) },
    startedAt: performance.now(),
    changes: [],
    fail(step, cause): void {
      if (!signal?.aborted) failure ??= { step, cause };
      stopAll();
    },
  };

  for (const step of compiled.steps) {
    const isSupplied = supplied?.has(step.name);
    if (!isSupplied && only && !only.has(step.name)) continue;
    const run = new StepRun(step, shared);
    runs.set(step, run);
    for (const hop of isSupplied ? [] : step.from) {
      const writer = runs.get(hop.step);
      if (writer) run.readFrom(writer, hop);
      else run.preload(hop, options.held?.get(hop) ?? []);
    }
  }
  options.taps?.forEach((batches, hop) => runs.get(hop.step)?.tap(hop, batches));

  options.onStart?.(() => Array.from(runs.values(), (run) => run.progress()));
  signal?.addEventListener("abort", stopAll);
  const running: Promise<void>[] = [];
  const start = (step: CompiledStep, run: StepRun): Promise<void> =>
    run.execute((io) => runStep(step, io, supplied?.get(step.name)));
  const runsFirst = ({ prepared }: CompiledStep): boolean => "run" in prepared && !!prepared.runsFirst;
  for (const [step, run] of runs) if (runsFirst(step)) await start(step, run);
  for (const [step, run] of runs) if (!runsFirst(step)) running.push(start(step, run));
  for (const ended of running) await ended;
  signal?.removeEventListener("abort", stopAll);

  // Once the commits have begun it is too late to cancel.
  const cancelled = signal?.aborted;
  for (const { run, change } of shared.changes.sort((a, b) => Number(!!a.change.last) - Number(!!b.change.last))) {
    try {
      if (!failure && !cancelled) await change.commit();
    } catch (error) {
      run.fail(error);
      failure ??= { step: run.report().name, cause: error };
    }
    try {
      await change.release();
    } catch (error) {
      options.log("warn", `Could not tidy up after a run: ${messageOf(error)}`);
    }
  }

  const reports = Array.from(runs.values(), (run) => run.report());
  options.onEnd?.(reports);
  if (failure) {
    const { step, cause } = failure;
    throw new StepFailure(step, cause, reports, compiled.definition.steps.find(({ name }) => name === step)?.locate());
  }
  if (cancelled) signal?.throwIfAborted();
  return reports;
}

/** `runTransformation`, or something that does the same elsewhere. */
export type Runner = typeof runTransformation;

async function runStep({ prepared }: CompiledStep, io: StepIo, supplied?: readonly Batch[]): Promise<void> {
  if (supplied) { for (const batch of supplied) await io.emit(batch); }
  else if ("run" in prepared) await prepared.run(io);
  else throw new SamovarError("not_supported", "it never ends, so it can only run as a stream");
}
