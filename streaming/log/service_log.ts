import type { Batch } from "../../engine/batch.ts";
import type { Clock } from "../../engine/clock.ts";
import type { Field } from "../../engine/types.ts";
import { Arrivals } from "./arrivals.ts";
import { RowChunks } from "./row_chunks.ts";

export interface Retention {
  readonly rows: number;
  /** Milliseconds. */
  readonly time: number;
}

/** Reads a log as it grows. Retention keeps every row from `neededRow` on. */
export interface Follower {
  readonly neededRow: number;
  /** Rows have come, or the horizon has moved. */
  wake(): void;
}

/** What windows are cut from: a service's rows, numbered from 0 in order of arrival. */
export interface LogView {
  /** Tells this log from any other, so that a cursor is never applied to the wrong rows. */
  readonly id: string;
  /** When the stream first started. */
  readonly beganAt: number;
  readonly nextRow: number;
  /** The oldest row within retention. */
  retainedRow(): number;
  /** The oldest row that can still be read, which followers may hold behind retention. */
  readonly oldestRow: number;
  /** Every row that arrives before this time is already here. */
  horizon(): number;
  /** Known from the row before `oldestRow` on. */
  arrivalOf(row: number): number;
  firstRowFrom(time: number): number;
  read(from: number, to: number): Batch[];
  /** The memory held behind retention for a follower that needs this row. */
  bytesHeldFor(row: number): number;
  /** Returns a function that stops following. */
  follow(follower: Follower): () => void;
}

/** A streaming service's rows. It outlives the stream that feeds it, which an edit replaces. */
export class ServiceLog implements LogView {
  readonly id: string = crypto.randomUUID().slice(0, 8);
  readonly fields: readonly Field[];
  readonly beganAt: number;
  retention: Retention;
  /** Set by the stream, which knows what is still on its way. */
  horizon: () => number;
  readonly #clock: Clock;
  readonly #arrivals = new Arrivals();
  readonly #chunks: RowChunks;
  readonly #followers = new Set<Follower>();

  constructor(fields: readonly Field[], retention: Retention, clock: Clock) {
    this.fields = fields;
    this.retention = retention;
    this.beganAt = clock.now();
    this.horizon = () => clock.now();
    this.#clock = clock;
    this.#chunks = new RowChunks(fields);
  }

  get nextRow(): number {
    return this.#arrivals.nextRow;
  }

  get oldestRow(): number {
    return this.#chunks.oldestRow;
  }

  append(batches: readonly Batch[], arrivedAt: number): void {
    for (const batch of batches) {
      this.#arrivals.add(batch.length, arrivedAt);
      this.#chunks.add(batch);
    }
  }

  /** Tells followers that rows have come or that the horizon has moved. */
  advance(): void {
    this.trim();
    for (const follower of this.#followers) follower.wake();
  }

  /** Frees the rows that are past retention and that no follower needs. */
  trim(): void {
    let keep = this.retainedRow();
    for (const follower of this.#followers) keep = Math.min(keep, follower.neededRow);
    this.#chunks.dropBefore(keep);
    this.#arrivals.forgetBefore(this.oldestRow - 1);
  }

  retainedRow(): number {
    const young = this.firstRowFrom(this.#clock.now() - this.retention.time + 1);
    return Math.max(this.oldestRow, this.nextRow - this.retention.rows, young);
  }

  /** The service as a table, as it stands now. */
  retained(): Batch[] {
    return this.read(this.retainedRow(), this.nextRow);
  }

  arrivalOf(row: number): number {
    return this.#arrivals.timeOf(row);
  }

  firstRowFrom(time: number): number {
    return this.#arrivals.firstRowFrom(time);
  }

  read(from: number, to: number): Batch[] {
    return this.#chunks.read(from, to);
  }

  bytesHeldFor(row: number): number {
    return this.#chunks.bytesBetween(row, this.retainedRow());
  }

  follow(follower: Follower): () => void {
    this.#followers.add(follower);
    return () => void this.#followers.delete(follower);
  }
}
