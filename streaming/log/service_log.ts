import type { Batch } from "../../engine/batch.ts";
import type { Clock } from "../../engine/clock.ts";
import type { Field } from "../../engine/types.ts";
import { NO_STORE } from "../store/store.ts";
import { Arrivals } from "./arrivals.ts";
import { Checkpoints } from "./checkpoints.ts";
import { type LatestBy, LatestRows } from "./latest_rows.ts";
import { RowChunks } from "./row_chunks.ts";
import { stampsOf } from "./watermark.ts";

/** What one feed may hold in slices, and in rows behind retention. */
export const FEED_BUDGET_BYTES = 256 * 2 ** 20;
/** A feed outlives its last viewer by this long, so that a dashboard that reconnects finds its open window whole. */
export const LINGER_MS = 120_000;

export interface Retention {
  readonly rows: number;
  /** Milliseconds. */
  readonly time: number;
}

export interface LogShape {
  readonly fields: readonly Field[];
  /** With one, each batch ends in the two stamp columns of event time. */
  readonly eventField?: string;
  readonly latestBy?: LatestBy;
}

/** What a log knows of its history, besides its rows. Times are in milliseconds. */
export interface LogPast {
  /** Tells this log from any other, so that a cursor is never applied to the wrong rows. */
  readonly id: string;
  /** When the stream first started. */
  readonly beganAt: number;
  /** The event time of its first row. */
  readonly firstEventTime?: number;
  /** The arrival of the last row that is gone, and the largest event time among all that are. */
  readonly lostArrival?: number;
  readonly lostEventTime?: number;
  /** When the server was down. */
  readonly outages: readonly (readonly [from: number, to: number])[];
}

/** Reads a log as it grows. Retention keeps every row from `neededRow` on. */
export interface Follower {
  readonly neededRow: number;
  /** The watermark that it is waiting for. */
  readonly neededWatermark: number;
  /** Rows have come, or the horizon or watermark has moved. */
  wake(): void;
}

/** A streaming service's rows in memory, numbered from 0 in order of arrival. It holds only what is already stored. */
export class ServiceLog {
  readonly shape: LogShape;
  /** The fields of its batches, stamps included. */
  readonly columns: readonly Field[];
  readonly checkpoints: Checkpoints;
  readonly latest?: LatestRows;
  retention: Retention;
  watermark = -Infinity;
  /** Every row that arrives before this time is already here. It is set by the stream, which knows what is on its way. */
  horizon: () => number;
  #past: LogPast;
  readonly #clock: Clock;
  readonly #openedAt: number;
  #arrivals = new Arrivals();
  #chunks: RowChunks;
  readonly #followers = new Set<Follower>();

  constructor(
    shape: LogShape,
    retention: Retention,
    clock: Clock,
    stored: { past?: LogPast; checkpoints?: Checkpoints } = {},
  ) {
    const stamps = shape.eventField === undefined ? [] : [0, 1].map((): Field => ({ name: "", type: "number" }));
    const {
      id = crypto.randomUUID().slice(0, 8),
      beganAt = clock.now(),
      outages = [],
      firstEventTime,
      lostArrival,
      lostEventTime,
    } = stored.past ?? {};
    this.shape = shape;
    this.columns = [...shape.fields, ...stamps];
    this.checkpoints = stored.checkpoints ?? new Checkpoints(NO_STORE, "");
    this.latest = shape.latestBy && new LatestRows(shape.fields, shape.latestBy);
    this.retention = retention;
    this.horizon = () => clock.now();
    this.#past = { id, beganAt, outages, firstEventTime, lostArrival, lostEventTime };
    this.#clock = clock;
    this.#openedAt = clock.now();
    this.#chunks = new RowChunks(this.columns);
  }

  get fields(): readonly Field[] {
    return this.shape.fields;
  }

  get past(): LogPast {
    return this.#past;
  }

  get nextRow(): number {
    return this.#arrivals.nextRow;
  }

  /** The oldest row that can still be read, which followers may hold behind retention. */
  get oldestRow(): number {
    return this.#chunks.oldestRow;
  }

  /** The least watermark that would close a follower's window. */
  get neededWatermark(): number {
    return Math.min(...Array.from(this.#followers, ({ neededWatermark }) => neededWatermark));
  }

  append(batch: Batch, arrivedAt: number): void {
    this.latest?.added(batch, this.nextRow);
    this.#arrivals.add(batch.length, arrivedAt);
    this.#chunks.add(batch);
    if (this.shape.eventField === undefined || this.#past.firstEventTime !== undefined) return;
    this.#past = { ...this.#past, firstEventTime: stampsOf(batch)[0].find((time) => !Number.isNaN(time)) };
  }

  /** Puts back stored rows from `firstRow` on. Without batches, they keep their numbers but cannot be read. */
  restore(
    firstRow: number,
    arrivals: readonly (readonly [rows: number, at: number])[],
    batches?: readonly Batch[],
  ): void {
    if (firstRow > this.nextRow) {
      this.#arrivals = new Arrivals(firstRow - 1);
      this.#arrivals.add(1, Math.min(this.#past.lostArrival ?? this.#past.beganAt, arrivals[0]?.[1] ?? Infinity));
      this.#chunks = new RowChunks(this.columns, firstRow);
    }
    for (const [rows, at] of arrivals) this.#arrivals.add(rows, at);
    if (!batches) this.#chunks.skip(this.nextRow - firstRow);
    for (const batch of batches ?? []) {
      this.latest?.added(batch, firstRow);
      this.#chunks.add(batch);
      firstRow += batch.length;
    }
  }

  /** Frees what is past retention, and tells followers that rows have come or time has passed. */
  advance(): void {
    this.trim();
    for (const follower of this.#followers) follower.wake();
  }

  /** Frees the rows that are past retention and that no follower needs. */
  trim(): void {
    const { checkpoints } = this;
    const lingered = this.#clock.now() - this.#openedAt > LINGER_MS;
    checkpoints.forgetUnclaimed(({ ofStep, neededRow }) =>
      (lingered && !ofStep) || this.bytesHeldFor(neededRow) > FEED_BUDGET_BYTES
    );
    let keep = Math.min(this.retainedRow(), checkpoints.unclaimedRow);
    for (const follower of this.#followers) keep = Math.min(keep, follower.neededRow);
    const from = this.oldestRow, to = this.#chunks.startOfChunk(keep);
    if (to <= from) return;
    this.#past = { ...this.#past, lostArrival: this.arrivalOf(to - 1), lostEventTime: this.eventTimeBefore(to) };
    for (
      let next = this.latest && this.readNext(from);
      next && next.firstRow < to;
      next = this.readNext(next.firstRow + next.batch.length)
    ) {
      this.latest!.dropping(next.batch, next.firstRow);
    }
    this.#chunks.dropBefore(to);
    this.#arrivals.forgetBefore(to - 1);
  }

  /** The oldest row within retention. */
  retainedRow(): number {
    const young = this.firstRowFrom(this.#clock.now() - this.retention.time + 1);
    return Math.max(this.oldestRow, this.nextRow - this.retention.rows, young);
  }

  /** The service as a table, as it stands now. */
  retained(): Batch[] {
    const from = this.retainedRow();
    return [...this.latest?.before(from, (row) => this.read(row, row + 1)[0]) ?? [], ...this.read(from, this.nextRow)];
  }

  /** Known from the row before `oldestRow` on. */
  arrivalOf(row: number): number {
    return this.#arrivals.timeOf(row);
  }

  firstRowFrom(time: number): number {
    return this.#arrivals.firstRowFrom(time);
  }

  /** The largest event time of any row before this one. */
  eventTimeBefore(row: number): number | undefined {
    let largest = this.#past.lostEventTime ?? -Infinity;
    for (const batch of this.shape.eventField === undefined ? [] : this.read(this.oldestRow, row)) {
      const [times] = stampsOf(batch);
      for (let i = 0; i < times.length; i++) if (times[i] > largest) largest = times[i];
    }
    return largest > -Infinity ? largest : undefined;
  }

  read(from: number, to: number): Batch[] {
    return this.#chunks.read(from, to);
  }

  /** The first readable rows from this one on, and the number of the first of them. */
  readNext(from: number): { firstRow: number; batch: Batch } | undefined {
    return this.#chunks.next(from);
  }

  /** Whether some of these rows were stored under other columns, and cannot be read. */
  hides(from: number, to: number): boolean {
    return this.#chunks.hides(from, to);
  }

  /** The memory held behind retention for a follower that needs this row. */
  bytesHeldFor(row: number): number {
    return row === Infinity ? 0 : this.#chunks.bytesBetween(row, this.retainedRow());
  }

  /** Returns a function that stops following. */
  follow(follower: Follower): () => void {
    this.#followers.add(follower);
    return () => void this.#followers.delete(follower);
  }
}
