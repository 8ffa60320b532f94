import type { Batch } from "../engine/batch.ts";
import { type Clock, sleep, systemClock } from "../engine/clock.ts";
import { messageOf, SamovarError } from "../engine/errors.ts";
import type { Logging, QueryReport, RunListener } from "../engine/events.ts";
import type { Log } from "../engine/log.ts";
import { withoutSecrets } from "../engine/secrets.ts";
import { Backlog } from "./backlog.ts";
import { MAX_ERROR, MAX_SQL, publishable } from "./facts.ts";
import type { SharedMart } from "./location.ts";
import { Presence } from "./presence.ts";
import type { TableRequest } from "./read_table.ts";
import { RunTree } from "./run_tree.ts";
import type { Store } from "./store.ts";
import type { Cleaned } from "./upkeep.ts";

const TICK_MS = 500, RETRY_MS = 5000;
/** How long a query or the end of the process waits for a mart that takes nothing. */
const STALL_MS = 10_000;
const DAY_MS = 86_400_000;

export interface MartOptions {
  /** Any number of processes may share it. */
  readonly dataDirectory: string;
  /** Creates that folder. It is called only once there is something to write or read. */
  readonly prepare?: () => Promise<void>;
  /** Absent for the SQLite file in the data folder. */
  readonly shared?: SharedMart;
  /** The zone of the date and time dimensions. */
  readonly timeZone: string;
  /** For files that do not say. */
  readonly logging: Logging;
  readonly log: Log;
  readonly clock?: Clock;
}

/** The operations mart. Recording never waits and never throws, whatever state its database is in. */
export class Mart implements AsyncDisposable {
  readonly #options: MartOptions;
  readonly #clock: Clock;
  readonly #backlog: Backlog;
  readonly #tree: RunTree;
  readonly #closing = new AbortController();
  #presence?: Presence;
  #store?: Store;
  #opened = false;
  #recovered = false;
  #failure?: { readonly message: string; readonly at: number };
  #cancelTick?: () => void;
  /** The latest flush that was asked for, and the one that has yet to begin. Neither rejects. */
  #flushing?: Promise<void>;
  #nextFlush?: Promise<void>;
  #writes = 0;

  constructor(options: MartOptions) {
    const { clock = systemClock, log, logging } = this.#options = options;
    this.#clock = clock;
    this.#backlog = new Backlog(log);
    this.#tree = new RunTree(clock, logging, (fact, owed) => this.#backlog.add(fact, owed));
  }

  readonly listener: RunListener = (event) => {
    if (this.#closing.signal.aborted) return;
    this.#tree.add(event);
    this.#schedule();
  };

  recordQuery(report: QueryReport): void {
    if (this.#closing.signal.aborted) return;
    const error = report.error && { code: report.error.code, message: publishable(report.error.message, MAX_ERROR) };
    const query = { ...report, sql: publishable(report.sql, MAX_SQL), error };
    this.#backlog.add({ type: "query", id: crypto.randomUUID(), query }, false);
    this.#schedule();
  }

  /** Writes all that has happened so far, if the mart takes it. */
  async catchUp(): Promise<void> {
    this.#tree.tick(true);
    const done = new AbortController();
    this.#flush().then(() => done.abort());
    let writes: number;
    do {
      writes = this.#writes;
      await sleep(this.#clock, STALL_MS, done.signal);
    } while (!done.signal.aborted && writes !== this.#writes);
  }

  /** Reads what has been written; see `catchUp`. */
  async *read(request: Omit<TableRequest, "timeZone">, signal: AbortSignal, owner: object): AsyncGenerator<Batch> {
    yield* this.#openStore().read({ ...request, timeZone: this.#options.timeZone }, { evaluation: owner, signal });
  }

  /** Deletes the runs and queries that ended more than that many days ago. */
  async clean(maxAgeDays: number): Promise<Cleaned> {
    await this.catchUp();
    return await this.#openStore().clean(this.#clock.now() - maxAgeDays * DAY_MS);
  }

  /** For a server: opens the mart now, and with `maxAgeDays` cleans it now and once a day. Never rejects. */
  async maintain(maxAgeDays?: number): Promise<void> {
    const { signal } = this.#closing;
    if (maxAgeDays === undefined) return await this.#flush();
    while (!signal.aborted) {
      const wait = await this.clean(maxAgeDays).then(() => DAY_MS, (error) => {
        if (!signal.aborted) this.#options.log("warn", `Cannot clean the mart: ${messageOf(error)}`);
        return DAY_MS / 24;
      });
      await sleep(this.#clock, wait, signal);
    }
  }

  /** Writes what waits. What the mart does not take is left in the data folder for the next process. */
  async [Symbol.asyncDispose](): Promise<void> {
    if (this.#closing.signal.aborted) return;
    this.#closing.abort();
    this.#cancelTick?.();
    if (this.#flushing || this.#backlog.size > 0 || !this.#tree.idle) await this.catchUp();
    this.#store?.close();
    const { facts } = this.#backlog, { log } = this.#options;
    this.#backlog.reportDropped();
    try {
      if (!this.#presence && facts.length > 0) throw new Error("there is no data folder to keep them in");
      await this.#presence?.leave(facts, { unfinished: !this.#tree.idle });
      if (facts.length > 0) log("warn", `Records that wait in the data folder for the mart: ${facts.length}`);
    } catch (error) {
      log("warn", `The mart has lost ${facts.length} records: ${messageOf(error)}`);
    }
  }

  #openStore(): Store {
    if (this.#opened) return this.#store!;
    throw new SamovarError("unavailable", `Cannot open the mart: ${this.#failure?.message ?? "it does not answer"}`);
  }

  #schedule(): void {
    if (this.#closing.signal.aborted) return;
    this.#cancelTick ??= this.#clock.after(TICK_MS, () => {
      this.#cancelTick = undefined;
      this.#tree.tick();
      const isResting = this.#failure && this.#clock.elapsed() - this.#failure.at < RETRY_MS;
      const hasWork = this.#backlog.size > 0 || this.#failure;
      if (hasWork && !isResting) this.#flush();
      if (hasWork || !this.#tree.idle) this.#schedule();
    });
  }

  #flush(): Promise<void> {
    return this.#nextFlush ??= this.#flushing = Promise.resolve(this.#flushing).then(async () => {
      this.#nextFlush = undefined;
      const { log } = this.#options;
      try {
        await this.#write();
        if (this.#failure) log("info", "The mart is being written again");
        this.#failure = undefined;
      } catch (error) {
        const message = withoutSecrets(messageOf(error));
        if (!this.#failure) log("warn", `Cannot write to the mart: ${message}`);
        this.#failure = { message, at: this.#clock.elapsed() };
        this.#schedule();
      }
    });
  }

  async #write(): Promise<void> {
    if (!this.#presence) await this.#options.prepare?.();
    const { id } = this.#presence ??= await Presence.announce(this.#options.dataDirectory);
    const store = this.#store ??= new (await import("./store.ts")).Store(this.#options);
    if (!this.#opened) await store.open();
    this.#opened = true;
    this.#writes++;
    if (!this.#recovered) await store.recover();
    this.#recovered = true;
    await this.#backlog.drain(async (facts) => {
      await store.write(facts, id);
      this.#writes++;
    });
  }
}
