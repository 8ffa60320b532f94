import type { Batch } from "../engine/batch.ts";
import type { Clock } from "../engine/clock.ts";
import { isDataError } from "../engine/errors.ts";
import { type Counters, type RunListener, type RunOutcome, type StepReport, zeroCounters } from "../engine/events.ts";
import type { Log } from "../engine/log.ts";
import { contextOf, type RunContext } from "../engine/runner/context.ts";
import { addReports, type RecordedRun, startRun } from "../engine/runner/recorded.ts";
import { Resources } from "../engine/runner/resources.ts";
import {
  type RejectedRows,
  type Runner,
  type RunOptions,
  runTransformation,
  StepFailure,
} from "../engine/runner/run.ts";
import { StateDraft, type StreamState } from "../engine/runner/state.ts";
import type { EndlessStep } from "../engine/endless_step.ts";
import type { CompiledHop, CompiledStep, CompiledTransformation, Moment, StateValue } from "../engine/step.ts";
import { timestampFromMillis } from "../engine/values/time.ts";
import { listing, type Reject } from "./rejects/reject.ts";

export type SourceStep = CompiledStep & { readonly prepared: EndlessStep };

export function sourcesOf(compiled: CompiledTransformation): SourceStep[] {
  return compiled.steps.filter((step): step is SourceStep => "endless" in step.prepared);
}

/** The steps that end and whose rows reach a step on the stream. */
function tableStepsOf({ steps }: CompiledTransformation): Set<string> {
  const names = new Set<string>();
  for (const { name, streaming, from } of steps.toReversed()) {
    if (!streaming && !names.has(name)) continue;
    for (const { step } of from) if (!step.streaming) names.add(step.name);
  }
  return names;
}

type Remembered = readonly [key: string, value: StateValue | undefined];

/** One of a source's batches. */
export interface Original {
  readonly source: SourceStep;
  readonly batch: Batch;
  /** The number of its first message among all of the source's. */
  readonly firstNumber: number;
  /** A `tick` has no messages, and is run only for the steps that asked to be woken. */
  readonly moment: Omit<Moment, "wakeAt"> & { readonly tick: boolean };
}

/** What one batch became. */
export interface BatchOutput {
  /** By step name. */
  readonly rows: ReadonlyMap<string, readonly Batch[]>;
  readonly rejects: readonly Reject[];
  /** Changes to what steps remember, under keys that `restore` takes. */
  readonly remembered?: readonly Remembered[];
  /** What must succeed before the batch is stored as done. */
  readonly deferred?: ReadonlyMap<unknown, () => Promise<void>>;
}

export interface BatchRunnerOptions {
  readonly clock: Clock;
  readonly log: Log;
  readonly listener: RunListener;
  readonly user: string;
  /** The steps whose rows are wanted. */
  readonly watched: ReadonlySet<string>;
  /** Gives each child a runner that may use worker threads. */
  readonly threads?: { runner(): Runner };
}

/** What a transformation keeps from one batch to the next. */
interface Memory {
  readonly state: StreamState;
  context?: RunContext;
  /** Of a child: resolves when all the batches that have begun are done. */
  turn?: Promise<void>;
  readonly runner?: Runner;
}

/**
 * Runs a streaming transformation's steps on one batch at a time. Nothing is published from here, so a batch that
 * fails can simply run again. The whole stream is recorded as one run, and each try of a child as another.
 */
export class BatchRunner {
  /** The stream's own run. */
  readonly recorded: RecordedRun;
  /** The stream's time at which a step wants a run even without rows. At first only a run can tell. */
  wakeAt: number;
  /** The steps that may ask for that, and those after them. */
  readonly #wokenSteps = new Set<string>();
  readonly #compiled: CompiledTransformation;
  readonly #options: BatchRunnerOptions;
  readonly #resources = new Resources();
  readonly #sources: readonly SourceStep[];
  readonly #laterSteps: ReadonlySet<string>;
  readonly #tableSteps: ReadonlySet<string>;
  #tables?: RunOptions["held"];
  readonly #own: Memory;
  readonly #children = new Map<SourceStep, Memory>();
  /** The totals of the runs that succeeded, and the progress of those that go on. */
  #steps: readonly StepReport[] = [];
  readonly #running = new Set<() => readonly StepReport[]>();

  /** `waiting` tells how many of a source's messages are not done yet. */
  constructor(compiled: CompiledTransformation, options: BatchRunnerOptions, waiting: (source: SourceStep) => number) {
    this.#compiled = compiled;
    this.#options = options;
    this.#sources = sourcesOf(compiled);
    this.#laterSteps = new Set(compiled.steps.filter((step) => step.streaming && step.from.length).map((s) => s.name));
    for (const { name, streaming, prepared, from } of compiled.steps) {
      const woken = ("wakes" in prepared && prepared.wakes) || from.some(({ step }) => this.#wokenSteps.has(step.name));
      if (streaming && woken) this.#wokenSteps.add(name);
    }
    this.wakeAt = this.#wokenSteps.size ? -Infinity : Infinity;
    this.#tableSteps = tableStepsOf(compiled);
    this.recorded = startRun(compiled, options);
    this.recorded.watch(() => this.#progress(waiting));
    this.#own = { state: new Map(), context: contextOf(compiled, this.recorded.run, options) };
    for (const source of this.#sources) {
      const child = source.prepared.endless.child?.transformation;
      const context = child && contextOf(child, this.recorded.run, options, this.#own.context);
      if (child) this.#children.set(source, { state: new Map(), context, runner: options.threads?.runner() });
    }
  }

  /** Whether a step on the stream joins rows that end, so that `readTables` must come before any other work. */
  get joinsTables(): boolean {
    return this.#tableSteps.size > 0;
  }

  /** Gives the steps what they remembered before a restart. */
  restore(remembered: readonly Remembered[]): void {
    for (const [key, value] of remembered) {
      const [source, step, name] = JSON.parse(key);
      const memory = source === null
        ? this.#own
        : this.#children.get(this.#sources.find((each) => each.name === source)!);
      memory?.state.set(step, (memory.state.get(step) ?? new Map()).set(name, value));
    }
  }

  /** Runs the steps whose rows the stream is joined to, and keeps those rows. If it fails, it can run again. */
  async readTables(signal: AbortSignal): Promise<BatchOutput> {
    const only = this.#tableSteps;
    const hops = this.#compiled.steps.flatMap(({ name, from }) => only.has(name) ? [] : from);
    const taps = new Map<CompiledHop, Batch[]>(hops.filter(({ step }) => only.has(step.name)).map((hop) => [hop, []]));
    const output = await this.#collect(only.intersection(this.#options.watched), { only, taps, signal });
    this.#tables = taps;
    return output;
  }

  /** Runs the other steps that no endless step feeds, which happens once. */
  async runFiniteSteps(publish: (output: BatchOutput) => Promise<void>, signal: AbortSignal): Promise<void> {
    const finite = this.#compiled.steps.filter((step) => !step.streaming).map((step) => step.name);
    const only = new Set(finite).difference(this.#tableSteps);
    if (only.size === 0) return;
    const sinks = new Map([...only.intersection(this.#options.watched)].map((step) => [
      step,
      (batch: Batch) => publish({ rows: new Map([[step, [batch]]]), rejects: [] }),
    ]));
    const onRejected = (rows: RejectedRows): void => void publish({ rows: new Map(), rejects: this.#listed(rows) });
    await this.#runOwn({ only, sinks, onRejected, signal, held: this.#tables });
  }

  /**
   * Makes the source step's output for one of its batches, and may be tried until it succeeds. Call this in the order
   * of the batches, which is the order that they see the steps' state in.
   */
  childAttempt(original: Original): (signal: AbortSignal) => Promise<BatchOutput> {
    const { source, batch: messages } = original;
    if (messages.length === 0) return () => Promise.resolve({ rows: new Map(), rejects: [] });
    const batch = { ...messages, messages: numbered(messages.length) };
    const memory = this.#children.get(source);
    if (!memory) return () => Promise.resolve({ rows: new Map([[source.name, [batch]]]), rejects: [] });
    const { turn } = memory, done = Promise.withResolvers<void>();
    memory.turn = turn?.then(() => done.promise) ?? done.promise;
    return async (signal) => {
      const output = await this.#runChild({ ...original, batch }, new StateDraft(memory.state, turn), signal);
      done.resolve();
      return output;
    };
  }

  async #runChild(original: Original, state: StateDraft, signal: AbortSignal): Promise<BatchOutput> {
    const { source, batch } = original;
    const { fields } = source.prepared.endless, child = source.prepared.endless.child!;
    const rows: Batch[] = [], rejects: Reject[] = [];
    const recorded = this.#startTry(child.transformation, original);
    const { context, runner } = this.#children.get(source)!;
    const evaluation = { timeZone: child.transformation.timeZone, now: timestampFromMillis(this.#options.clock.now()) };
    // Dated by the start, so that batches that overlap have theirs listed in order.
    const listed = (rows: RejectedRows): Reject[] => this.#listed(rows, original, source.name, recorded.run.startedAt);
    let steps: readonly StepReport[] = [];
    try {
      await this.#run(child.transformation, {
        context: context && { ...context, run: recorded.run },
        onStart: recorded.watch,
        onEnd: (reports) => steps = reports,
        signal,
        state,
        moment: { ...original.moment, wakeAt() {} },
        parentRows: [child.handing?.of(batch, evaluation) ?? batch],
        sinks: new Map(child.step === undefined ? [] : [[child.step, (output) => void rows.push(output)]]),
        onRejected: (rejected) => listed(rejected).forEach((reject) => rejects.push(reject)),
      }, runner);
      recorded.end("end", steps);
      return { rows: new Map([[source.name, rows]]), rejects, remembered: rememberedBy(state, source.name) };
    } catch (error) {
      if (signal.aborted && !(error instanceof StepFailure)) recorded.end("stop", steps);
      else recorded.end("error", steps, error);
      const { step, cause } = error instanceof StepFailure ? error : { step: source.name, cause: error };
      if (!isDataError(cause)) throw error;
      // No one row is at fault (a sum overflowed, say), and trying again would stop the stream for good.
      const reasons = new Array<string>(batch.length).fill(`Its batch failed: ${cause.message}`);
      return { rows: new Map(), rejects: listed({ step, fields, rows: batch, reasons }) };
    }
  }

  /** Takes a source step's output through the steps after it. */
  async runLaterSteps(original: Original, from: BatchOutput, signal: AbortSignal): Promise<BatchOutput> {
    const { source, batch } = original;
    if (batch.length === 0 && !original.moment.tick) return from;
    let wakeAt = Infinity;
    const state = new StateDraft(this.#own.state), deferred = new Map<unknown, () => Promise<void>>();
    const { rows, rejects } = await this.#collect(this.#options.watched, {
      signal,
      only: original.moment.tick ? this.#wokenSteps : this.#laterSteps,
      moment: {
        ...original.moment,
        wakeAt: (time) => wakeAt = Math.min(wakeAt, time),
        beforeStored: (key, write) => deferred.set(key, write),
      },
      supplied: new Map(this.#sources.map(({ name }) => [name, from.rows.get(name) ?? []])),
      held: this.#tables,
      state,
    }, original).catch((error) => {
      // The stream goes on and tries again, so the failure is told as a run beneath it.
      if (error instanceof StepFailure) this.#startTry(this.#compiled, original).end("error", [], error);
      throw error;
    });
    this.wakeAt = wakeAt;
    this.count(source, { input: batch.length });
    return {
      rows,
      rejects: [...from.rejects, ...rejects],
      remembered: [...from.remembered ?? [], ...rememberedBy(state, null)],
      deferred,
    };
  }

  count(source: SourceStep, counts: { input: number; rejected?: number }): void {
    this.#steps = addReports(this.#steps, [reportOf(source, counts)]);
  }

  /** Closes what the steps opened and records the end. Returns the totals of the transformation's own steps. */
  async end(status: RunOutcome["status"], error?: unknown): Promise<readonly StepReport[]> {
    this.recorded.end(status, this.#steps, error);
    await this.#resources[Symbol.asyncDispose]();
    return this.#steps;
  }

  #startTry(compiled: CompiledTransformation, original: Original): RecordedRun {
    return startRun(compiled, { ...this.#options, parent: this.recorded.run, subject: subjectOf(original) });
  }

  /** A batch counts once it is done, because one that fails runs again. */
  #progress(waiting: (source: SourceStep) => number): StepReport[] {
    const now = [
      ...this.#sources.map((source) => ({ ...source, buffers: { input: waiting(source), output: 0 } })),
      ...[...this.#running].flatMap((progress) => progress()),
    ];
    const reports = [...Map.groupBy(now, ({ name }) => name).values()].map((each) => {
      const sum = (side: "input" | "output"): number => each.reduce((rows, { buffers }) => rows + buffers![side], 0);
      return { ...reportOf(each[0]), buffers: { input: sum("input"), output: sum("output") } };
    });
    return addReports(this.#steps, reports);
  }

  async #collect(
    watched: ReadonlySet<string>,
    options: Partial<RunOptions>,
    original?: Original,
  ): Promise<BatchOutput> {
    const rows = new Map([...watched].map((step) => [step, [] as Batch[]]));
    const rejects: Reject[] = [];
    await this.#runOwn({
      ...options,
      sinks: new Map([...rows].map(([step, batches]) => [step, (batch) => void batches.push(batch)])),
      onRejected: (rejected) => this.#listed(rejected, original).forEach((reject) => rejects.push(reject)),
    });
    return { rows, rejects };
  }

  async #runOwn(options: Partial<RunOptions>): Promise<void> {
    let progress = (): readonly StepReport[] => [];
    const onStart: RunOptions["onStart"] = (reports) => this.#running.add(progress = reports);
    try {
      const steps = await this.#run(this.#compiled, { context: this.#own.context, onStart, ...options });
      this.#steps = addReports(this.#steps, steps);
    } finally {
      this.#running.delete(progress);
    }
  }

  async #run(
    compiled: CompiledTransformation,
    options: Partial<RunOptions>,
    run: Runner = runTransformation,
  ): Promise<readonly StepReport[]> {
    const { clock, log } = this.#options;
    const steps = await run(compiled, { clock, log, resources: this.#resources, ...options });
    options.state?.commit();
    return steps;
  }

  #listed(
    { step, fields, rows, reasons }: RejectedRows,
    original?: Original,
    lostAt: string = step,
    at: number = this.#options.clock.now(),
  ): Reject[] {
    return reasons.map((reason, row) => {
      const message = rows.messages?.[row];
      if (!original || message === undefined) return { step, lostAt, reason, at, ...listing(fields, rows, row) };
      const { source: { name, prepared }, batch } = original;
      const id = String(original.firstNumber + message);
      return { step, lostAt, reason, at, ...listing(prepared.endless.fields, batch, message, { name, id }) };
    });
  }
}

function reportOf({ name, type }: { name: string; type: string }, counts: Partial<Counters> = {}): StepReport {
  return { name, type, counters: { ...zeroCounters(), ...counts }, startMs: 0, endMs: 0, busyMs: 0 };
}

function subjectOf({ source, batch, firstNumber, moment }: Original): string {
  const rows = batch.length > 0 ? `Rows ${firstNumber + 1} to ${firstNumber + batch.length}` : "No rows";
  return `${rows} of step ${source.name}, at ${new Date(moment.time).toJSON()}`;
}

let numbers = new Int32Array(0);

/** 0, 1, 2 and so on. Nothing writes to it, so all batches share one array. */
function numbered(length: number): Int32Array {
  if (numbers.length < length) numbers = new Int32Array(2 * length).map((_, i) => i);
  return numbers.subarray(0, length);
}

function rememberedBy(state: StateDraft, source: string | null): Remembered[] {
  return state.changes.map(([step, key, value]) => [JSON.stringify([source, step, key]), value]);
}
