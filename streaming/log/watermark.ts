import type { Batch } from "../../engine/batch.ts";
import { type Column, type FlatColumn, flatColumn, valueAt } from "../../engine/column.ts";
import { keyChanges } from "./key_changes.ts";

/** Durations are in milliseconds. */
export interface EventTime {
  readonly column: number;
  readonly partitionColumns: readonly number[];
  readonly lateness: number;
  readonly idle: number;
  readonly maxFuture: number;
}

export interface WatermarkState {
  readonly value: number | null;
  /** The largest event time of each partition. */
  readonly partitions: readonly [key: string, largest: number][];
}

/** A batch with its two stamp columns, and the rows to list. */
export interface Stamped {
  readonly batch: Batch;
  readonly setAside: readonly (readonly [row: number, reason: string])[];
}

/** Two columns follow a service's own: each row's event time (NaN if it is in no window), and the watermark before it. */
export function stampsOf({ columns }: Batch): [times: Float64Array, watermarks: Float64Array] {
  return columns.slice(-2).map((column) => (column as FlatColumn).values) as [Float64Array, Float64Array];
}

/** For rows that were stored without event time. */
export function blankStamps(length: number): Column[] {
  return [NaN, -Infinity].map((value) => flatColumn("number", new Float64Array(length).fill(value)));
}

const MAX_PARTITIONS = 10_000;

interface Partition {
  largest: number;
  seenAt: number;
}

const iso = (ms: number): string => new Date(ms).toJSON() ?? String(ms);

const nameAt = (keys: readonly Column[], row: number): string => keys.map((key) => valueAt(key, row)).join("/");

/** How far event time has come. It moves row by row, so batching never changes what is late. */
export class Watermark {
  value = -Infinity;
  readonly #options: EventTime;
  readonly #partitions = new Map<string, Partition>();
  #lastRowAt: number;
  /** Up to when idle time has been counted. */
  #idleUntil: number;

  /** The time that the server was down does not count as idle. */
  constructor(options: EventTime, now: number, state?: WatermarkState) {
    this.#options = options;
    this.value = state?.value ?? this.value;
    this.#lastRowAt = this.#idleUntil = now;
    for (const [key, largest] of state?.partitions ?? []) this.#partitions.set(key, { largest, seenAt: now });
  }

  get state(): WatermarkState {
    const partitions = [...this.#partitions].filter(([, { largest }]) => largest > -Infinity);
    return {
      value: this.value > -Infinity ? this.value : null,
      partitions: partitions.map(([key, { largest }]) => [key, largest]),
    };
  }

  /** A partition that is being read holds the watermark back from the start, until it has rows or is idle. */
  expect(partitions: readonly string[], now: number): void {
    if (this.#options.partitionColumns.length > 0) { for (const key of partitions) this.#partition(key, now); }
  }

  stamp(batch: Batch, arrivedAt: number): Stamped {
    const { column, partitionColumns, lateness, maxFuture } = this.#options;
    const { values, nulls } = batch.columns[column] as FlatColumn, keys = partitionColumns.map((i) => batch.columns[i]);
    const times = new Float64Array(batch.length), watermarks = new Float64Array(batch.length);
    const setAside: [number, string][] = [];
    const changes = keyChanges(keys, batch.length);
    let partition = keys.length ? undefined : this.#partition("", arrivedAt), leastOfOthers: number | undefined;
    let least = this.#least(arrivedAt);
    if (least < Infinity) this.#raise(Math.min(least, arrivedAt) - lateness);
    for (let row = 0; row < batch.length; row++) {
      const time = nulls?.[row] ? NaN : Number(values[row]) / 1000;
      watermarks[row] = this.value;
      if (changes[row]) partition = leastOfOthers = undefined;
      if (!(time <= arrivedAt + maxFuture)) {
        times[row] = NaN;
        setAside.push([
          row,
          nulls?.[row] ? "no event time: it is NULL" : `future: ${iso(time)} is too far ahead of its arrival`,
        ]);
        continue;
      }
      times[row] = time;
      if (time < this.value) setAside.push([row, `late: ${iso(time)} is before the watermark ${iso(this.value)}`]);
      partition ??= this.#partition(nameAt(keys, row), arrivedAt);
      const { largest, seenAt } = partition;
      partition.largest = Math.max(largest, time);
      partition.seenAt = Math.max(seenAt, arrivedAt);
      if (keys.length === 0) least = partition.largest;
      else if (largest <= least || seenAt !== partition.seenAt) {
        least = Math.min(leastOfOthers ??= this.#least(arrivedAt, partition), partition.largest);
      }
      this.#raise(Math.min(least, arrivedAt) - lateness);
      if (arrivedAt > this.#lastRowAt) this.#lastRowAt = arrivedAt;
    }
    const columns = [...batch.columns, flatColumn("number", times), flatColumn("number", watermarks)];
    return { batch: { length: batch.length, columns }, setAside };
  }

  /** Time has passed. It counts only while the stream is `idle`: running, with no backlog. */
  tick(now: number, idle: boolean): void {
    const { lateness, idle: idleAfter } = this.#options;
    const quiet = now - Math.max(this.#idleUntil, this.#lastRowAt + idleAfter);
    this.#idleUntil = now;
    if (!idle) return;
    let least = this.#least(now);
    if (least === Infinity) {
      least = Math.max(
        -Infinity,
        ...Array.from(this.#partitions.values(), ({ largest }) => largest),
      );
    }
    this.#raise(Math.min(least, now) - lateness);
    if (quiet > 0) this.#raise(Math.min(this.value + quiet, now - lateness));
  }

  #raise(value: number): void {
    if (value > this.value) this.value = value;
  }

  /** Among the partitions that are not idle; `Infinity` if all are. */
  #least(now: number, except?: Partition): number {
    let least = Infinity;
    for (const partition of this.#partitions.values()) {
      const { largest, seenAt } = partition;
      if (partition !== except && now - seenAt < this.#options.idle && largest < least) least = largest;
    }
    return least;
  }

  #partition(key: string, now: number): Partition {
    let partition = this.#partitions.get(key);
    if (partition) return partition;
    if (this.#partitions.size >= MAX_PARTITIONS) this.#partitions.delete(this.#partitions.keys().next().value!);
    this.#partitions.set(key, partition = { largest: -Infinity, seenAt: now });
    return partition;
  }
}
