import { formatBytes } from "../engine/byte_size.ts";
import type { Batch } from "../engine/batch.ts";
import { type ErrorCode, messageOf, SamovarError } from "../engine/errors.ts";
import type { StepReport } from "../engine/events.ts";
import type { Intake } from "../engine/endless_step.ts";
import type { CompiledTransformation } from "../engine/step.ts";
import type { ServiceStatus } from "../wire/http.ts";
import { type BatchOutput, BatchRunner, type BatchRunnerOptions, sourcesOf } from "./batch_runner.ts";
import { Committer, type Result, type Staged } from "./committer.ts";
import { Source, type SourceBatch } from "./intake/source.ts";
import type { Reject } from "./rejects/reject.ts";
import type { Store, Write } from "./store/store.ts";
import { Troubles } from "./troubles.ts";

/** How long a stop waits for the batches in hand. */
const DRAIN_MS = 5000;
const TICK_MS = 200;

/** Where a stream's results go. */
export interface Outlet {
  /** Called for each group of results in order, and with none as time passes. */
  stage(results: readonly Result[], flow: Flow): Staged;
  /** Lists messages that a source could not make into rows, and gives what stores that. */
  listRefused(rejects: readonly Reject[]): Write[];
  /** The horizon has moved. */
  advanced?(): void;
  /** Rejected messages that are being kept, which count against the spool's size. */
  readonly keptBytes?: number;
  /** Why the stream is unwell, as far as its results show. */
  readonly trouble?: string;
}

/** How a stream stands as it commits. */
export interface Flow {
  readonly now: number;
  /** It is running, and has no backlog. */
  readonly idle: boolean;
  /** Set for its last commit. */
  readonly ending: boolean;
  /** No later result arrives before this. */
  readonly horizon: number;
  readonly partitions: readonly string[];
}

export interface StreamOptions extends BatchRunnerOptions {
  readonly store: Store;
  /** Its name in the store. */
  readonly scope: string;
  /** The most bytes that it may spool. */
  readonly spoolSize: number;
  /** No row may arrive before this, because windows up to it may have been sent. */
  readonly notBefore?: number;
  readonly outlet: Outlet;
  identityOf(step: string): Intake["identity"];
}

export interface StreamState {
  readonly status: ServiceStatus;
  readonly reason?: string;
}

export interface StreamFigures {
  readonly messagesIn: number;
  readonly spooled: number;
  /** How long the oldest batch that is due has been waiting, in milliseconds. */
  readonly lag: number;
  readonly lastMessageAt?: number;
  readonly lastError?: { readonly reason: string; readonly at: number };
}

interface Running {
  readonly from: SourceBatch;
  readonly arrivedAt: number;
  /** Resolves to nothing if the stream gives up first. */
  readonly fromChild: Promise<{ value: BatchOutput } | undefined>;
}

const hasCause = (code: ErrorCode) => (failure: unknown): boolean =>
  failure instanceof Error && failure.cause instanceof SamovarError && failure.cause.code === code;
const mayPass = (failure: unknown): boolean => !hasCause("aborted")(failure);

/** A running streaming transformation: it takes its sources' batches through the steps, in order, losing none. */
export class Stream {
  /** Each is shown the sources' batches as they begin, and must not throw. */
  readonly taps = new Set<(step: string, messages: Batch) => void>();
  readonly #options: StreamOptions;
  readonly #runner: BatchRunner;
  readonly #troubles: Troubles;
  readonly #sources: readonly Source[];
  readonly #committer: Committer;
  readonly #concurrent: number;
  /** The batches that are in the child or the steps after it. */
  readonly #running: Running[] = [];
  /** Stops steps that are at work. */
  readonly #givingUp = new AbortController();
  /** Stops the wait for a disk that takes nothing. */
  readonly #givingUpDisk = new AbortController();
  readonly #loading: Promise<void>;
  readonly #finiteSteps: Promise<void>;
  readonly #started = Promise.withResolvers<void>();
  readonly #failed = Promise.withResolvers<unknown>();
  #phase: "loading" | "reading tables" | "flowing" | "ended" = "loading";
  #lastArrival: number;
  #working?: Promise<void>;
  /** Once it is stopping: which sources close their open batch early. */
  #flushes?: (source: Source) => boolean;
  #stopping?: Promise<readonly StepReport[]>;
  #failure?: unknown;
  #timer?: { readonly at: number; cancel(): void };
  #nextTick = 0;
  #pumping = false;
  #paused = false;
  #onProgress?: () => void;

  constructor(compiled: CompiledTransformation, options: StreamOptions) {
    const { clock, log, outlet } = options, signal = this.#givingUpDisk.signal;
    const troubles = this.#troubles = new Troubles(clock, log), fail = (error: unknown): void => this.#fail(error);
    this.#options = options;
    this.#lastArrival = options.notBefore ?? -Infinity;
    this.#runner = new BatchRunner(
      compiled,
      options,
      (step) => this.#sources.find((source) => source.step === step)?.spool?.unfinished ?? 0,
    );
    this.#sources = sourcesOf(compiled).map((step) =>
      new Source(step, {
        ...options,
        troubles,
        signal,
        identity: options.identityOf(step.name),
        pauseReason: () => this.#pauseReason(),
        listRefused: (rejects) => outlet.listRefused(rejects),
        changed: () => this.#pump(),
      })
    );
    this.#concurrent = Math.max(1, ...this.#sources.map(({ step }) => step.prepared.endless.concurrent));
    this.#committer = new Committer({
      ...options,
      troubles,
      signal,
      triggers: this.#sources[0]?.step.prepared.endless.batch,
      stage: (results) => outlet.stage(results, this.#flow(results)),
      committed: () => (this.#pump(), outlet.advanced?.()),
      failed: fail,
    });
    this.#loading = this.#load().catch(fail);
    this.#finiteSteps = this.#loading.then(() => this.#runFiniteSteps()).catch(fail);
  }

  get state(): StreamState {
    if (this.#failure !== undefined) {
      return { status: mayPass(this.#failure) ? "failed" : "stopped", reason: messageOf(this.#failure) };
    }
    if (this.#stopping) return { status: "stopped" };
    const { reason } = this.#troubles;
    if (this.#paused) return { status: "paused", reason: reason ?? "Messages are spooled until it is resumed" };
    if (reason) return { status: "degraded", reason };
    return {
      status: this.#phase === "flowing" && this.#sources.every(({ reported }) => reported) ? "running" : "starting",
    };
  }

  get figures(): StreamFigures {
    const sum = (of: (source: Source) => number | undefined): number =>
      this.#sources.reduce((total, source) => total + (of(source) ?? 0), 0);
    const times = this.#sources.flatMap(({ lastMessageAt }) => lastMessageAt ?? []);
    const spooled = sum(({ spool }) => spool?.unfinished), horizon = this.horizon();
    return {
      messagesIn: sum(({ spool, refused }) => (spool?.added ?? 0) + refused),
      spooled,
      lag: spooled && horizon > -Infinity ? Math.max(0, this.#options.clock.now() - horizon) : 0,
      lastMessageAt: times.length ? Math.max(...times) : undefined,
      lastError: this.#troubles.last,
    };
  }

  /** Resolves once every source has tried to reach its broker. */
  get started(): Promise<void> {
    return this.#started.promise;
  }

  /** Resolves with the cause if the stream ever stops by itself. */
  get failed(): Promise<unknown> {
    return this.#failed.promise;
  }

  /** Every row that arrives before this time has been committed. */
  horizon(): number {
    if (this.#phase === "loading") return this.#lastArrival;
    return this.#committer.oldestArrival ?? this.#arrivalNow();
  }

  /** While paused it starts no batch, and its sources go on filling the spool. */
  setPaused(paused: boolean): void {
    if (this.#stopping || paused === this.#paused) return;
    this.#paused = paused;
    this.#runner.recorded[paused ? "paused" : "resumed"]();
    this.#pump();
  }

  /** Spools messages again for the source step of this name, in one transaction with `writes`. */
  async respool(step: string, messages: Batch, writes: () => readonly Write[]): Promise<void> {
    await this.#loading;
    if (this.#stopping) throw new SamovarError("unavailable", "The stream is not running");
    await this.#sources.find((source) => source.step.name === step)!.respool(messages, writes());
  }

  /**
   * Stops the sources and finishes the batches that are due, for a few seconds at most. What is left stays in the
   * spool. So does a batch that only more messages could close, if `returns` says that its source will be back.
   */
  stop(returns: (step: string) => boolean = () => true): Promise<readonly StepReport[]> {
    return this.#stopping ??= this.#drain(returns);
  }

  async #load(): Promise<void> {
    const { store, scope } = this.#options;
    const state = await store.facts(`${scope}/state`);
    this.#runner.restore(Array.from(state, ([key, value]) => [key, JSON.parse(String(value))]));
    await Promise.all(this.#sources.map((source) => source.load()));
    this.#phase = this.#runner.joinsTables ? "reading tables" : "flowing";
    await Promise.all(this.#sources.map((source) => source.open()));
    this.#pump();
  }

  async #runFiniteSteps(): Promise<void> {
    const { signal } = this.#givingUp;
    const publish = async (output: BatchOutput): Promise<void> => {
      this.#committer.add({ output, arrivedAt: this.#lastArrival = this.#arrivalNow() });
      await this.#committer.run();
    };
    if (this.#phase === "reading tables") {
      const read = await this.#troubles.untilDone(
        (signal) => this.#runner.readTables(signal),
        signal,
        hasCause("unavailable"),
      );
      if (!read) return;
      await publish(read.value);
      this.#phase = "flowing";
      this.#pump();
    }
    if (this.#phase === "flowing") await this.#runner.runFiniteSteps(publish, signal);
  }

  /** As late as can be without getting ahead of any batch that is still to be committed. */
  #arrivalNow(): number {
    const now = this.#options.clock.now();
    return this.#running[0]?.arrivedAt ??
      Math.max(this.#lastArrival, Math.min(now, ...this.#sources.map((s) => s.horizon(now))));
  }

  /** Does whatever has become possible. Everything that changes anything calls this. */
  #pump(): void {
    if (this.#pumping || this.#phase === "loading" || this.#phase === "ended") return;
    this.#pumping = true;
    const { clock, outlet } = this.#options, now = clock.now();
    if (this.#runner.wakeAt < Infinity && this.#running.length === 0) this.#sources[0]?.wake(this.#runner.wakeAt, now);
    for (let next; this.#canStart() && (next = this.#nextSource(now));) this.#start(next.take());
    this.#troubles.set(outlet, outlet.trouble);
    this.#troubles.set(this, this.#pauseReason());
    for (const source of this.#sources) source.makeRoom();
    if (this.#sources.every(({ reported }) => reported)) this.#started.resolve();
    if (now >= this.#nextTick) {
      this.#nextTick = now + TICK_MS;
      this.#committer.run();
    }
    this.#wakeAt(
      Math.min(this.#nextTick, ...this.#sources.map(({ deadline }) => deadline > now ? deadline : Infinity)),
    );
    this.#pumping = false;
    this.#onProgress?.();
  }

  #canStart(): boolean {
    return this.#phase === "flowing" && this.#running.length < this.#concurrent && !this.#committer.isFull &&
      !this.#paused && !this.#givingUp.signal.aborted;
  }

  /** The source with the earliest closed batch, unless another may yet close an earlier one. */
  #nextSource(now: number): Source | undefined {
    const arrivals = this.#sources.map((source) => source.peek(now, this.#flushes?.(source))?.arrivedAt ?? Infinity);
    const earliest = Math.min(...arrivals), source = this.#sources[arrivals.indexOf(earliest)];
    if (earliest === Infinity || this.#sources.some((other) => other.horizon(now) < earliest)) return undefined;
    const own = this.#running.filter(({ from }) => from.source === source);
    return own.length < source.step.prepared.endless.concurrent ? source : undefined;
  }

  #start(from: SourceBatch): void {
    for (const tap of this.taps) tap(from.original.source.name, from.original.batch);
    const attempt = this.#runner.childAttempt(from.original);
    const fromChild = this.#troubles.untilDone(attempt, this.#givingUp.signal, mayPass);
    // Its failure is met in its turn, after the batches before it.
    fromChild.catch(() => {});
    this.#running.push({ from, fromChild, arrivedAt: this.#lastArrival = Math.max(this.#lastArrival, from.arrivedAt) });
    this.#working ??= this.#work().catch((error) => this.#fail(error));
  }

  async #work(): Promise<void> {
    for (let next = this.#running[0]; next; next = this.#running[0]) {
      const { from, arrivedAt } = next, fromChild = await next.fromChild;
      if (!fromChild) return;
      const attempt = (signal: AbortSignal): Promise<BatchOutput> =>
        this.#runner.runLaterSteps(from.original, fromChild.value, signal);
      const output = await this.#troubles.untilDone(attempt, this.#givingUp.signal, mayPass);
      if (!output) return;
      const more = this.#running.length > 1 || from.source.peek(this.#options.clock.now()) !== undefined;
      this.#committer.add({ output: output.value, arrivedAt, from }, { more });
      this.#running.shift();
      this.#pump();
    }
    this.#working = undefined;
  }

  #wakeAt(at: number): void {
    if (this.#timer && this.#timer.at <= at) return;
    const { clock } = this.#options;
    this.#timer?.cancel();
    this.#timer = { at, cancel: clock.after(at - clock.now(), () => (this.#timer = undefined, this.#pump())) };
  }

  #pauseReason(): string | undefined {
    const { store, spoolSize, outlet } = this.#options;
    if (store.shortage) return `Intake is paused. ${store.shortage}`;
    const bytes = this.#sources.reduce((sum, { spool }) => sum + (spool?.diskBytes ?? 0), outlet.keptBytes ?? 0);
    return bytes >= spoolSize ? `Intake is paused. The spool is full, at ${formatBytes(spoolSize)}` : undefined;
  }

  #flow(results: readonly Result[]): Flow {
    const spooled = this.#sources.some(({ spool }) => spool?.unfinished);
    return {
      now: this.#options.clock.now(),
      idle: results.length === 0 && !spooled && this.state.status === "running",
      horizon: this.#arrivalNow(),
      ending: this.#phase === "ended",
      partitions: this.#sources.flatMap(({ partitions }) => partitions),
    };
  }

  async #drain(returns: (step: string) => boolean): Promise<readonly StepReport[]> {
    const { clock, log, store } = this.#options;
    const cancels = [this.#givingUp, this.#givingUpDisk].map((controller, i) =>
      clock.after(
        DRAIN_MS + 2000 * i,
        () => (controller.abort(new SamovarError("cancelled", "The stream has stopped")), this.#onProgress?.()),
      )
    );
    await this.#loading;
    await Promise.all(this.#sources.map((source) => source.close()));
    const flushes = ({ step }: Source): boolean =>
      !store.durable || !returns(step.name) || step.prepared.endless.batch?.duration !== 0;
    this.#flushes = flushes;
    const isSafeInSpool = store.durable && this.#sources.every(({ step }) => returns(step.name));
    this.#paused &&= isSafeInSpool;
    const unfinished = (): number => this.#sources.reduce((sum, { spool }) => sum + (spool?.unfinished ?? 0), 0);
    const isDone = (): boolean =>
      this.#givingUp.signal.aborted || this.#phase === "loading" ||
      // What is stuck is safe in the spool, so there is no point in waiting for it.
      (isSafeInSpool && (this.#running.length > 0 ? this.#troubles.retrying : this.#paused)) ||
      (!this.#running.length &&
        this.#sources.every((source) => !source.peek(clock.now(), flushes(source)) && !source.waiting));
    for (this.#pump(); !isDone();) await new Promise<void>((resolve) => this.#onProgress = resolve);
    this.#givingUp.abort(new SamovarError("cancelled", "The stream has stopped"));
    await Promise.allSettled([this.#working, this.#finiteSteps, ...this.#running.map(({ fromChild }) => fromChild)]);
    const loaded = this.#phase !== "loading";
    this.#phase = "ended";
    this.#timer?.cancel();
    if (loaded) await this.#committer.run();
    for (const cancel of cancels) cancel();
    this.#givingUpDisk.abort();
    if (unfinished() && store.durable) log("info", `${unfinished()} messages stay in the spool`);
    else if (unfinished()) log("error", `Stopped with ${unfinished()} messages that could not be finished`);
    for (const { step, refused } of this.#sources) this.#runner.count(step, { input: refused, rejected: refused });
    this.#started.resolve();
    return await this.#runner.end(this.#failure === undefined ? "stop" : "error", this.#failure);
  }

  #fail(error: unknown): void {
    if (this.#givingUp.signal.aborted) return;
    this.#failure = error;
    this.#troubles.last = { reason: messageOf(error), at: this.#options.clock.now() };
    this.#options.log("error", `Stopped: ${messageOf(error)}`);
    this.#givingUp.abort(error);
    this.#onProgress?.();
    this.#failed.resolve(error);
    this.stop();
  }
}
