import { once } from "node:events";
import { pause } from "../pacer.ts";
import { type Batch, pickColumns } from "../batch.ts";
import type { Clock } from "../clock.ts";
import { SamovarError } from "../errors.ts";
import { type Counters, type StepReport, zeroCounters } from "../events.ts";
import type { Evaluation } from "../expression.ts";
import type { Log } from "../log.ts";
import type { CompiledHop, CompiledStep, PendingChange, StepIo, StepState } from "../step.ts";
import { Channel, Tap } from "./channel.ts";
import { breakDeadlock, type Wait, type Waiter } from "./deadlock.ts";
import type { Demand } from "./demand.ts";
import { hasRejectedHop, REJECTED_PORT, unhandledRow, withReasons } from "./rejected.ts";
import type { RunOptions, Sink } from "./run.ts";

/** What a sink returns when it wants no more rows. */
export const ENOUGH: unique symbol = Symbol("enough");

/** Thrown into a step to end it. Made once, because a stack trace costs more than a whole small run. */
const STOPPED = new SamovarError("cancelled", "The step was stopped");

/** What the steps of one run share. */
export interface SharedRun {
  readonly options: RunOptions;
  readonly steps: readonly CompiledStep[];
  /** Some step has several inputs. */
  readonly mayDeadlock: boolean;
  /** Absent when everything is wanted. */
  readonly demand?: Demand;
  readonly evaluation: Evaluation;
  /** By `performance.now()`. */
  readonly startedAt: number;
  readonly changes: { readonly run: StepRun; readonly change: PendingChange }[];
  fail(step: string, cause: unknown): void;
}

interface Inlet {
  readonly inbox: Channel;
  readonly writers: StepRun[];
  awaited: boolean;
}

interface Reader {
  readonly port?: string;
  readonly inbox: Channel;
  readonly run?: StepRun;
  awaited: boolean;
}

/** One step during one run: its input, its readers and its accounts. */
export class StepRun implements StepIo, Waiter {
  readonly counters: Counters = zeroCounters();
  readonly #step: CompiledStep;
  readonly #run: SharedRun;
  readonly #inlets: readonly Inlet[];
  readonly #readers: Reader[] = [];
  #sink?: Sink;
  #controller?: AbortController;
  #stopped = false;
  #ended = false;
  #startedAt = 0;
  #endedAt = 0;
  #resumedAt = 0;
  #busyMs = 0;

  constructor(step: CompiledStep, run: SharedRun) {
    this.#step = step;
    this.#run = run;
    this.#sink = run.options.sinks?.get(step.name);
    this.#inlets = step.inputs.map(() => ({ inbox: new Channel(run.options.memory), writers: [], awaited: false }));
  }

  readFrom(writer: StepRun, { port, input }: CompiledHop): void {
    const { inbox, writers } = this.#inlets[input];
    writer.#readers.push({ port, inbox, run: this, awaited: false });
    writers.push(writer);
    inbox.addWriter();
  }

  preload({ input }: CompiledHop, batches: readonly Batch[]): void {
    for (const batch of batches) this.#inlets[input].inbox.put(batch);
  }

  tap({ port }: CompiledHop, batches: Batch[]): void {
    this.#readers.push({ port, inbox: new Tap(batches), awaited: false });
  }

  *waits(): Generator<Wait> {
    for (const { inbox, run, awaited } of this.#readers) {
      if (run && awaited && inbox.full) yield { on: run, full: inbox };
    }
    for (const { inbox, writers, awaited } of this.#inlets) {
      if (awaited && inbox.dry) yield* writers.map((on) => ({ on }));
    }
  }

  /** Never rejects: a failure goes to the run. */
  async execute(body: (io: StepIo) => Promise<void>): Promise<void> {
    this.#startedAt = this.#resumedAt = performance.now();
    try {
      if (!this.#stopped) await body(this);
    } catch (error) {
      const wasStopped = this.#stopped &&
        (error === STOPPED || (error instanceof Error && error.name === "AbortError"));
      if (!wasStopped) this.fail(error);
    }
    this.#endedAt = performance.now();
    this.#busyMs += this.#endedAt - this.#resumedAt;
    this.#ended = true;
    for (const inlet of this.#inlets) this.#leave(inlet);
    for (const { inbox } of this.#readers) inbox.removeWriter();
  }

  fail(error: unknown): void {
    this.counters.errors++;
    this.#run.fail(this.#step.name, error);
  }

  /** Makes the step's next or pending read or write throw, and aborts its signal. */
  stop(): void {
    if (this.#stopped || this.#ended) return;
    this.#stopped = true;
    this.#controller?.abort(STOPPED);
    for (const { inbox } of this.#inlets) inbox.wake();
    for (const { inbox } of this.#readers) inbox.wake();
  }

  report(): StepReport {
    const { name, type } = this.#step;
    const { startedAt } = this.#run;
    const [startMs, endMs] = [this.#startedAt - startedAt, this.#endedAt - startedAt];
    return { name, type, counters: this.counters, startMs, endMs, busyMs: this.#busyMs };
  }

  /** The report so far, which later work does not change. */
  progress(): StepReport {
    const report = this.report();
    const waiting = (ends: readonly (Inlet | Reader)[]): number => ends.reduce((sum, { inbox }) => sum + inbox.rows, 0);
    return {
      ...report,
      counters: { ...this.counters },
      endMs: this.#ended ? report.endMs : performance.now() - this.#run.startedAt,
      buffers: { input: waiting(this.#inlets), output: waiting(this.#readers) },
    };
  }

  get input(): AsyncIterable<Batch> {
    return this.#batchesOf(this.#inlets[0]);
  }

  get inputs(): readonly AsyncIterable<Batch>[] {
    return this.#inlets.map((inlet) => this.#batchesOf(inlet));
  }

  get parentRows(): readonly Batch[] {
    return this.#run.options.parentRows ?? [];
  }

  get context(): StepIo["context"] {
    const { context } = this.#run.options;
    if (!context) throw new SamovarError("not_supported", "it runs only within a project");
    return context;
  }

  get pushed(): StepIo["pushed"] {
    return this.#run.options.pushed?.get(this.#step.name) ?? new Map();
  }

  get moment(): StepIo["moment"] {
    return this.#run.options.moment;
  }

  get evaluation(): Evaluation {
    return this.#run.evaluation;
  }

  get clock(): Clock {
    return this.#run.options.clock;
  }

  get log(): Log {
    return this.#run.options.log;
  }

  get memory(): StepIo["memory"] {
    return this.#run.options.memory;
  }

  wants(column: number): boolean {
    return this.#run.demand?.get(this.#step)?.wanted.has(column) ?? true;
  }

  /** Made on demand, since most steps never ask. */
  get signal(): AbortSignal {
    this.#controller ??= new AbortController();
    if (this.#stopped) this.#controller.abort(STOPPED);
    return this.#controller.signal;
  }

  emit(batch: Batch, port?: string): Promise<void> {
    if (port === undefined || this.isRead(port)) this.counters.written += batch.length;
    return this.#waitFor(this.#write(batch, port));
  }

  isRead(port?: string): boolean {
    if (port === undefined && this.#sink) return true;
    return this.#readers.some((reader) => reader.port === port && !reader.inbox.closed);
  }

  reject(rows: Batch, reasons: readonly string[]): Promise<void> {
    if (rows.length === 0) return Promise.resolve();
    const { name, input } = this.#step;
    const { onRejected } = this.#run.options;
    this.counters.rejected += rows.length;
    if (this.isRead(REJECTED_PORT)) return this.#waitFor(this.#write(withReasons(input, rows, reasons), REJECTED_PORT));
    if (onRejected) onRejected({ step: name, fields: input, rows, reasons });
    else if (!hasRejectedHop(this.#run.steps, this.#step)) {
      // The columns that were not computed would read as NULL.
      const shown = [...this.#run.demand?.get(this.#step)?.needed ?? input.keys()].sort((a, b) => a - b);
      return Promise.reject(unhandledRow(shown.map((i) => input[i]), pickColumns(rows, shown), reasons[0]));
    }
    return Promise.resolve();
  }

  resource<T extends AsyncDisposable>(key: unknown, open: () => Promise<T>): Promise<T> {
    return this.#run.options.resources.get(key, open);
  }

  state(): Promise<StepState> {
    const state = this.#run.options.state?.of(this.#step.name);
    if (!state) return Promise.resolve(new Map());
    const stopped = this.#stopped ? Promise.resolve() : once(this.signal, "abort");
    return this.#waitFor(Promise.race([state, stopped.then(() => Promise.reject(STOPPED))]));
  }

  addResultFile(path: string): void {
    this.#run.options.resultFiles?.add(path);
  }

  atEnd(change: PendingChange): void {
    this.#run.changes.push({ run: this, change });
  }

  #batchesOf(inlet: Inlet): AsyncIterable<Batch> {
    const iterator: AsyncIterator<Batch> = {
      next: () => this.#waitFor(this.#read(inlet)),
      return: () => {
        this.#leave(inlet);
        return Promise.resolve({ done: true, value: undefined });
      },
    };
    return { [Symbol.asyncIterator]: () => iterator };
  }

  async #read(inlet: Inlet): Promise<IteratorResult<Batch>> {
    const turn = this.#turn();
    if (turn) await turn;
    while (true) {
      if (this.#stopped) throw STOPPED;
      const value = inlet.inbox.take();
      if (value) {
        this.counters.read += value.length;
        return { done: false, value };
      }
      if (inlet.inbox.ended) return { done: true, value: undefined };
      await this.#changeIn(inlet);
      inlet.awaited = false;
    }
  }

  async #write(batch: Batch, port?: string): Promise<void> {
    // Always awaited, so that the time of the sink below is not the step's own.
    await this.#turn();
    if (batch.length > 0) {
      for (const reader of this.#readers) {
        if (reader.port !== port) continue;
        while (reader.inbox.full && !this.#stopped) await this.#changeIn(reader);
        reader.awaited = false;
        if (!this.#stopped) reader.inbox.put(batch);
      }
      if (port === undefined && this.#sink && !this.#stopped && await this.#sink(batch) === ENOUGH) {
        this.#sink = undefined;
        this.#stopIfUnneeded();
      }
    }
    if (this.#stopped) throw STOPPED;
  }

  #turn(): Promise<void> | undefined {
    const control = this.#run.options.context?.control;
    return control?.paused ? control.gate(this.signal) : pause();
  }

  #changeIn(end: Inlet | Reader): Promise<void> {
    const changed = end.inbox.changed();
    end.awaited = true;
    if (this.#run.mayDeadlock) breakDeadlock(this);
    return changed;
  }

  /** Stops the step's clock until the promise settles. `#resume` is queued just ahead of the step's own `await`. */
  #waitFor<T>(promise: Promise<T>): Promise<T> {
    const now = performance.now();
    this.#busyMs += now - this.#resumedAt;
    this.#resumedAt = now;
    promise.then(this.#resume, this.#resume);
    return promise;
  }

  readonly #resume = (): void => {
    this.#resumedAt = performance.now();
  };

  #leave({ inbox, writers }: Inlet): void {
    inbox.close();
    for (const writer of writers) writer.#stopIfUnneeded();
  }

  #stopIfUnneeded(): void {
    if (!this.#step.writes && !this.#sink && this.#readers.every(({ inbox }) => inbox.closed)) this.stop();
  }
}
