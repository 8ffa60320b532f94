import { type Batch, batchOf } from "../../engine/batch.ts";
import type { Clock } from "../../engine/clock.ts";
import type { Log } from "../../engine/log.ts";
import type { Delivery, Intake, OpenSource, Position } from "../../engine/endless_step.ts";
import type { Original, SourceStep } from "../batch_runner.ts";
import { listing, type Reject } from "../rejects/reject.ts";
import { jsonFact, NO_STORE, type Store, storeName, type Write } from "../store/store.ts";
import type { Troubles } from "../troubles.ts";
import { Batcher, type ClosedBatch } from "./batcher.ts";
import { Deduplicator } from "./deduplicator.ts";
import { Spool } from "./spool.ts";

export interface SourceOptions {
  readonly store: Store;
  /** The stream's name in the store. */
  readonly scope: string;
  readonly clock: Clock;
  readonly log: Log;
  readonly troubles: Troubles;
  readonly signal: AbortSignal;
  readonly identity: Intake["identity"];
  /** Why intake must pause, if it must. */
  pauseReason(): string | undefined;
  /** Lists messages that cannot become rows, and gives what stores that. */
  listRefused(rejects: Reject[]): Write[];
  changed(): void;
}

/** A closed batch, and the number after its last message. */
export interface SourceBatch extends ClosedBatch {
  readonly source: Source;
  readonly end: number;
  readonly original: Original;
}

/** One endless step of a running stream: it spools what the step delivers, and cuts that into batches. */
export class Source {
  readonly step: SourceStep;
  /** It has tried to reach its broker. */
  reported = false;
  /** The partitions that it is reading, if it has any. */
  partitions: readonly string[] = [];
  lastMessageAt?: number;
  refused = 0;
  readonly #options: SourceOptions;
  readonly #scope: string;
  readonly #batcher: Batcher;
  readonly #deduplicator?: Deduplicator;
  readonly #position = new Map<string, string>();
  #spool!: Spool;
  #open?: OpenSource;
  #closing = false;
  #tick?: ClosedBatch;
  /** Set while it is in touch with its broker. */
  #running = false;
  #resumedAt = Infinity;
  /** The number after the last message that was handed out in a batch. */
  #handedOut = 0;
  #companions: Write[] = [];
  #room?: PromiseWithResolvers<void>;

  constructor(step: SourceStep, options: SourceOptions) {
    const { fields, batch, deduplicate } = step.prepared.endless;
    this.step = step;
    this.#options = options;
    this.#scope = sourceScope(options.scope, step.name);
    this.#batcher = new Batcher(fields, batch);
    this.#deduplicator = deduplicate && new Deduplicator(deduplicate, `${this.#scope}/keys`);
  }

  get spool(): Pick<Spool, "added" | "unfinished" | "diskBytes"> | undefined {
    return this.#spool;
  }

  /** It has messages that are not yet in any batch, open or closed. */
  get waiting(): boolean {
    return this.#spool.nextTime !== undefined;
  }

  /** When its open batch is due. */
  get deadline(): number {
    return this.#batcher.deadline;
  }

  /** A step without triggers makes its own batches, and can make them again from its position. */
  get #spools(): boolean {
    return this.step.prepared.endless.batch !== undefined;
  }

  async load(): Promise<void> {
    const { store, troubles, signal, changed } = this.#options;
    const facts = await store.facts(this.#scope);
    for (const [key, value] of await store.facts(`${this.#scope}/position`)) this.#position.set(key, String(value));
    await this.#deduplicator?.load(store);
    this.#handedOut = jsonFact(facts, "finished") ?? 0;
    this.lastMessageAt = jsonFact(facts, "lastMessageAt");
    this.#spool = await Spool.open({
      store: this.#spools ? store : NO_STORE,
      shelf: `${this.#scope}/spool`,
      fields: this.step.prepared.endless.fields,
      troubles,
      signal,
      changed,
      companions: () => [
        ...this.#companions.splice(0),
        ...this.#deduplicator?.writes() ?? [],
        { set: this.#scope, key: "lastMessageAt", value: JSON.stringify(this.lastMessageAt ?? null) },
      ],
    }, this.#handedOut);
  }

  async open(): Promise<void> {
    const { clock, log, identity, troubles, changed } = this.#options;
    this.#open = await this.step.prepared.endless.open({
      clock,
      log,
      identity,
      position: this.#position,
      accept: (delivery) => this.#accept(delivery),
      room: () => this.#isFull() ? (this.#room ??= Promise.withResolvers()).promise : undefined,
      reading: (partitions) => this.partitions = partitions,
      report: (status, reason) => {
        this.reported = true;
        if (status === "running" && !this.#running) this.#resumedAt = clock.now();
        this.#running = status === "running";
        troubles.set(this, status === "degraded" ? `Step "${this.step.name}": ${reason}` : undefined);
        changed();
      },
    });
  }

  /** Stops the step, once what it has delivered is stored and acknowledged. */
  async close(): Promise<void> {
    this.#closing = true;
    this.makeRoom();
    await this.#open?.close();
    await this.#spool?.settled();
  }

  /** Spools messages a second time, in one transaction with `writes`. */
  respool(messages: Batch, writes: readonly Write[]): Promise<void> {
    this.#companions.push(...writes);
    return this.#spool.add({ messages, receivedAt: this.#options.clock.now() });
  }

  /** Lets the step read on, if it is waiting and may. */
  makeRoom(): void {
    if (!this.#room || this.#isFull()) return;
    this.#room.resolve();
    this.#room = undefined;
  }

  /** The next closed batch, left in place. With `flush`, the last one need not be due. */
  peek(now: number, flush = false): ClosedBatch | undefined {
    const batcher = this.#batcher;
    this.#open?.catchUp?.(now);
    for (let chunk; batcher.closed.length === 0 && (chunk = this.#spool.take());) batcher.add(chunk);
    const { nextTime } = this.#spool;
    if (batcher.closed.length === 0) {
      if (flush && nextTime === undefined) batcher.flush(now);
      else batcher.catchUp(nextTime ?? now);
    }
    return batcher.closed[0];
  }

  /** Closes a batch without messages, if nothing is waiting and the stream's time has come this far. */
  wake(dueAt: number, now: number): void {
    if (!this.#running || this.#closing || this.#spool.unfinished || this.#batcher.closed.length) return;
    const time = this.#open?.time ? this.#open.time(now) : now;
    if (time === undefined || time < dueAt) return;
    this.#batcher.closed.push(
      this.#tick = { batch: batchOf(this.step.prepared.endless.fields, []), arrivedAt: now, time },
    );
  }

  take(): SourceBatch {
    const closed = this.#batcher.closed.shift()!;
    const { batch, arrivedAt, time = arrivedAt } = closed;
    // Row numbers begin again whenever nothing is stored, so they would not tell batches apart.
    const id = `${this.#options.identity.id} ${
      batch.length === 0 ? "tick" : this.#options.store.durable && this.#spools ? this.#handedOut : crypto.randomUUID()
    }`;
    const resumedAt = this.#open?.resumedAt
      ? this.#open.resumedAt(time)
      : this.#resumedAt <= time
      ? this.#resumedAt
      : undefined;
    const moment = { id, time, resumedAt, tick: closed === this.#tick };
    const original = { source: this.step, batch: closed.batch, firstNumber: this.#handedOut, moment };
    return { ...closed, source: this, original, end: this.#handedOut += closed.batch.length };
  }

  /** No batch that has not been taken arrives before this. */
  horizon(now: number): number {
    return this.peek(now)?.arrivedAt ?? Math.min(this.#spool.nextTime ?? now, this.deadline - 1);
  }

  /** What the transaction that stores these batches' rows must hold as well. */
  completion(batches: readonly SourceBatch[]): Write[] {
    const { end } = batches.at(-1)!;
    if (!this.#spools) return this.#positionWrites(mergedPosition(batches));
    return [...this.#spool.removal(end), { set: this.#scope, key: "finished", value: String(end) }];
  }

  /** That transaction is done. */
  finished(batches: readonly SourceBatch[]): void {
    this.#spool.finished(batches.at(-1)!.end);
    const position = mergedPosition(batches);
    if (Object.keys(position).length) this.#open?.finished?.(position);
  }

  #accept(delivery: Delivery): Promise<void> {
    const { messages: all, refused, position, time, patience, receivedAt = this.#options.clock.now() } = delivery;
    const { name: step, prepared: { endless } } = this.step;
    const messages = all?.length ? this.#deduplicator?.filter(all) ?? all : batchOf(endless.fields, []);
    if (all?.length || refused?.reasons.length) this.lastMessageAt = receivedAt;
    if (refused?.reasons.length) {
      const rejects = refused.reasons.map((reason, row): Reject => {
        const source = { name: step, id: `refused ${this.refused++}` };
        return { step, lostAt: step, reason, at: receivedAt, ...listing(refused.fields, refused.rows, row, source) };
      });
      this.#companions.push(...this.#options.listRefused(rejects));
    }
    for (const [key, value] of Object.entries(position ?? {})) {
      if (value === null) this.#position.delete(key);
      else this.#position.set(key, value);
    }
    if (position && this.#spools) this.#companions.push(...this.#positionWrites(position));
    return this.#spool.add({ messages, receivedAt, position, time }, patience);
  }

  #positionWrites(position: Position): Write[] {
    return Object.entries(position).map(([key, value]) => ({ set: `${this.#scope}/position`, key, value }));
  }

  #isFull(): boolean {
    const reason = this.#spools ? this.#options.pauseReason() : undefined;
    return !this.#closing && (reason !== undefined || this.#spool.congested);
  }
}

export function sourceScope(stream: string, step: string): string {
  return `${stream}/${storeName("source", step)}`;
}

function mergedPosition(batches: readonly ClosedBatch[]): Position {
  return Object.assign({}, ...batches.map(({ position }) => position));
}
