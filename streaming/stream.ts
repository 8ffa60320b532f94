import { type Batch, batchBytes } from "../engine/batch.ts";
import { sleep } from "../engine/clock.ts";
import { messageOf, SamovarError } from "../engine/errors.ts";
import type { StepReport } from "../engine/events.ts";
import type { CompiledTransformation, Intake, OpenSource } from "../engine/step.ts";
import type { ServiceStatus } from "../wire/http.ts";
import { backoffMs } from "./backoff.ts";
import { type BatchOutput, BatchRunner, type BatchRunnerOptions, sourcesOf, type SourceStep } from "./batch_runner.ts";

/** Past either of these, sources stop reading, once every concurrent child has a batch. */
const MAX_QUEUED_BYTES = 32 * 2 ** 20;
const MAX_QUEUED_BATCHES = 2000;
/** How long a stop waits for the batches in hand. */
const DRAIN_MS = 5000;

export interface StreamOptions extends BatchRunnerOptions {
  identityOf(step: string): Intake["identity"];
  /** Takes each batch's output, in order of arrival. */
  commit(output: BatchOutput, arrivedAt: number): void | Promise<void>;
  /** The horizon has moved past a batch. */
  advanced?(): void;
}

export interface StreamState {
  readonly status: ServiceStatus;
  readonly reason?: string;
}

interface Queued {
  readonly source: SourceStep;
  readonly batch: Batch;
  readonly bytes: number;
  readonly arrivedAt: number;
  /** Set once its child has begun. Resolves to nothing if the stream gives up first. */
  fromChild?: Promise<BatchOutput | undefined>;
}

/** A running streaming transformation: it takes its sources' batches through the steps, in order, losing none. */
export class Stream {
  readonly #options: StreamOptions;
  readonly #runner: BatchRunner;
  readonly #concurrent: number;
  readonly #open: OpenSource[] = [];
  readonly #opening: Promise<unknown>;
  readonly #finiteSteps: Promise<void>;
  readonly #queue: Queued[] = [];
  /** Sources that have not reported yet. */
  readonly #starting: Set<SourceStep>;
  /** What is keeping rows from flowing, by the source or batch that it concerns. */
  readonly #troubles = new Map<object, string>();
  readonly #givingUp = new AbortController();
  /** While the rows that the stream is joined to are not there. Resolves to whether they came. */
  #tables?: Promise<boolean>;
  #queuedBytes = 0;
  #lastArrival = -Infinity;
  #room?: PromiseWithResolvers<void>;
  #working?: Promise<void>;
  #stopping?: Promise<readonly StepReport[]>;
  #failure?: unknown;
  readonly #started = Promise.withResolvers<void>();
  readonly #failed = Promise.withResolvers<unknown>();

  constructor(compiled: CompiledTransformation, options: StreamOptions) {
    const sources = sourcesOf(compiled);
    this.#options = options;
    this.#runner = new BatchRunner(compiled, options);
    this.#concurrent = Math.max(1, ...sources.map((source) => source.prepared.endless.concurrent));
    this.#starting = new Set(sources);
    const fail = (error: unknown): void => this.#fail(error);
    this.#finiteSteps = this.#runFiniteSteps().catch(fail);
    this.#opening = Promise.all(
      sources.map(async (source) => this.#open.push(await source.prepared.endless.open(this.#intakeFor(source)))),
    ).catch(fail);
  }

  get state(): StreamState {
    if (this.#failure !== undefined) return { status: "failed", reason: messageOf(this.#failure) };
    if (this.#stopping) return { status: "stopped" };
    const [reason] = this.#troubles.values();
    if (reason) return { status: "degraded", reason };
    return { status: this.#starting.size || this.#tables ? "starting" : "running" };
  }

  /** Resolves once every source has tried to reach its broker. */
  get started(): Promise<void> {
    return this.#starting.size ? this.#started.promise : Promise.resolve();
  }

  /** Resolves with the cause if the stream ever fails for good. */
  get failed(): Promise<unknown> {
    return this.#failed.promise;
  }

  /** Every row that arrives before this time has been committed. */
  horizon(): number {
    const now = this.#options.clock.now();
    for (const source of this.#open) source.catchUp(now);
    return this.#queue[0]?.arrivedAt ?? now;
  }

  /** Stops the sources and finishes the batches in hand. Returns each step's totals. */
  stop(): Promise<readonly StepReport[]> {
    return this.#stopping ??= this.#drain();
  }

  async #runFiniteSteps(): Promise<void> {
    const { clock, advanced } = this.#options;
    const publish = (output: BatchOutput): Promise<void> => this.#commit(output, clock.now()).then(advanced);
    if (this.#runner.joinsTables) {
      const reading = this.#untilDone(this.#runner, (signal) => this.#runner.readTables(signal), isUnavailable);
      this.#tables = reading.then((output) => !!output, () => false);
      const output = await reading;
      if (!output) return;
      await publish(output);
      this.#tables = undefined;
    }
    await this.#runner.runFiniteSteps(publish, this.#givingUp.signal);
  }

  async #drain(): Promise<readonly StepReport[]> {
    const { clock, log } = this.#options;
    const cancel = clock.after(DRAIN_MS, () => this.#givingUp.abort());
    await this.#opening;
    await Promise.all(this.#open.map((source) => source.close()));
    await this.#working;
    this.#givingUp.abort();
    cancel();
    await Promise.all([this.#finiteSteps, ...this.#queue.map((queued) => queued.fromChild)]);
    const unfinished = this.#queue.splice(0).reduce((rows, { batch }) => rows + batch.length, 0);
    if (unfinished) log("error", `Stopped with ${unfinished} messages that could not be finished`);
    return await this.#runner.end(this.#failure === undefined ? "stop" : "error", this.#failure);
  }

  #fail(error: unknown): void {
    if (this.#givingUp.signal.aborted || this.#failure !== undefined) return;
    this.#failure = error;
    this.#options.log("error", `Failed: ${messageOf(error)}`);
    this.#failed.resolve(error);
    this.stop();
  }

  #intakeFor(source: SourceStep): Intake {
    const { clock, log, identityOf, commit } = this.#options;
    return {
      clock,
      log,
      identity: identityOf(source.name),
      deliver: (batch, arrivedAt) => this.#enqueue(source, batch, arrivedAt),
      room: () => this.#isFull() ? (this.#room ??= Promise.withResolvers()).promise : undefined,
      reject: (message, reason) => {
        const at = clock.now();
        this.#runner.count(source, { input: 1, rejected: 1 });
        commit({ rows: new Map(), rejects: [{ step: source.name, lostAt: source.name, reason, message, at }] }, at);
      },
      report: (status, reason) => {
        this.#starting.delete(source);
        if (this.#starting.size === 0) this.#started.resolve();
        this.#setTrouble(source, status === "degraded" ? `Step "${source.name}": ${reason}` : undefined);
      },
    };
  }

  #setTrouble(subject: object, reason: string | undefined): void {
    if (reason === this.#troubles.get(subject)) return;
    if (reason) this.#troubles.set(subject, reason);
    else this.#troubles.delete(subject);
    if (reason) this.#options.log("warn", `${reason}; trying again`);
    else if (this.#troubles.size === 0) this.#options.log("info", "Flowing again");
  }

  #isFull(): boolean {
    const batches = this.#queue.length;
    return batches >= MAX_QUEUED_BATCHES || (batches > this.#concurrent && this.#queuedBytes >= MAX_QUEUED_BYTES);
  }

  #enqueue(source: SourceStep, batch: Batch, arrivedAt: number): void {
    // Another source may hold a batch that closed earlier, and whose timer is late.
    for (const other of this.#open) other.catchUp(arrivedAt);
    this.#lastArrival = Math.max(this.#lastArrival, arrivedAt);
    const bytes = batchBytes(batch);
    this.#queue.push({ source, batch, bytes, arrivedAt: this.#lastArrival });
    this.#queuedBytes += bytes;
    this.#startChildren();
    this.#working ??= this.#work().catch((error) => this.#fail(error));
  }

  #startChildren(): void {
    const ahead = this.#queue.slice(0, this.#concurrent);
    ahead.forEach((queued, index) => {
      const { source, batch } = queued;
      if (queued.fromChild || index >= source.prepared.endless.concurrent) return;
      queued.fromChild = this.#untilDone(queued, this.#runner.childAttempt(source, batch));
    });
  }

  async #work(): Promise<void> {
    if (this.#tables && !await this.#tables) return;
    for (let queued = this.#queue[0]; queued; queued = this.#queue[0]) {
      const { source, batch, arrivedAt } = queued;
      const fromChild = await queued.fromChild;
      const output = fromChild &&
        await this.#untilDone(queued, (signal) => this.#runner.runLaterSteps(source, batch.length, fromChild, signal));
      if (!output) return;
      await this.#commit(output, arrivedAt);
      this.#queuedBytes -= this.#queue.shift()!.bytes;
      this.#options.advanced?.();
      this.#startChildren();
      if (this.#room && !this.#isFull()) {
        this.#room.resolve();
        this.#room = undefined;
      }
    }
    this.#working = undefined;
  }

  async #commit(output: BatchOutput, arrivedAt: number): Promise<void> {
    await this.#options.commit(output, arrivedAt);
  }

  /** A step that fails, as when its destination is down, gets the same batch again until it succeeds. */
  async #untilDone<T>(
    subject: object,
    attempt: (signal: AbortSignal) => Promise<T>,
    mayPass: (error: unknown) => boolean = () => true,
  ): Promise<T | undefined> {
    const { signal } = this.#givingUp;
    for (let failures = 1; !signal.aborted; failures++) {
      try {
        const result = await attempt(signal);
        this.#setTrouble(subject, undefined);
        return result;
      } catch (error) {
        if (!mayPass(error)) throw error;
        if (!signal.aborted) this.#setTrouble(subject, messageOf(error));
        await sleep(this.#options.clock, backoffMs(failures), signal);
      }
    }
  }
}

function isUnavailable(failure: unknown): boolean {
  return failure instanceof Error && failure.cause instanceof SamovarError && failure.cause.code === "unavailable";
}
