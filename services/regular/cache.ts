import type { Batch, Batches } from "../../engine/batch.ts";
import type { Clock } from "../../engine/clock.ts";
import { exactText, type Expression } from "../../engine/expression.ts";
import type { Field } from "../../engine/types.ts";
import type { Figures } from "../api.ts";
import type { Build } from "../builder.ts";
import type { Reading } from "../tables.ts";
import { bytesKept, compact } from "./compact.ts";
import { SharedRun } from "./shared_run.ts";

const MAX_ENTRIES = 10_000;

/** Which of a build's rows a run gives. */
export interface Extent {
  /** The filters that its sources were given; empty for all rows. */
  readonly pushed: string;
  /** It has at least the rows for which all of these are true. */
  readonly conditions: readonly Expression[];
}

interface Entry {
  readonly build: Build;
  readonly pushed: string;
  readonly conditions: readonly string[];
  readonly expiresAt: number;
  /** Either the run that is filling it, with the queries that read it, or its rows. */
  filling?: { readonly run: SharedRun; readonly readings: WeakSet<Reading> };
  batches?: readonly Batch[];
  bytes: number;
}

/** Services' rows, kept for later queries. Only a run that finished is kept, and the least recently used go first. */
export class ServiceCache {
  capacity: number;
  readonly #clock: Clock;
  /** The least recently used first. */
  readonly #entries = new Set<Entry>();
  readonly #byBuild = new WeakMap<Build, Set<Entry>>();
  #bytes = 0;

  constructor(clock: Clock, capacity: number) {
    this.#clock = clock;
    this.capacity = capacity;
  }

  get figures(): Figures["cache"] {
    return { entries: this.#entries.size, bytes: this.#bytes, capacity: this.capacity };
  }

  /** Rows that include all those for which the conditions are true, if they are kept or on their way. */
  find(build: Build, conditions: readonly Expression[], reading: Reading, pushed?: string): Batches | undefined {
    const asked = new Set(conditions.map((condition) => exactText(condition)));
    for (const entry of this.#byBuild.get(build) ?? []) {
      const covers = entry.pushed === pushed || entry.conditions.every((condition) => asked.has(condition));
      // A query may hold one scan still while it reads another, so its own scans must not wait on each other.
      if (!covers || entry.expiresAt <= this.#clock.now() || entry.filling?.readings.has(reading)) continue;
      this.#entries.delete(entry);
      this.#entries.add(entry);
      entry.filling?.readings.add(reading);
      return entry.batches ?? entry.filling!.run.read(reading.signal);
    }
  }

  /** The number of rows in all of a build, if they are kept. */
  rowCount(build: Build): number | undefined {
    const whole = [...this.#byBuild.get(build) ?? []].find(({ pushed, batches }) => !pushed && batches);
    return whole?.batches?.reduce((rows, batch) => rows + batch.length, 0);
  }

  /** Starts a run that other queries may join, and keeps its rows for `duration` from its start if it finishes. */
  fill(
    { build, fields, extent, duration }: { build: Build; fields: readonly Field[]; extent: Extent; duration: number },
    reading: Reading,
    start: (signal: AbortSignal) => AsyncGenerator<Batch>,
  ): Batches {
    const conditions = extent.conditions.map((condition) => exactText(condition));
    const entry: Entry = {
      build,
      pushed: extent.pushed,
      conditions,
      expiresAt: this.#clock.now() + duration,
      bytes: 0,
    };
    const run = new SharedRun(start, {
      reserve: (bytes) => this.#resize(entry, entry.bytes + bytes),
      ended: (batches) => {
        entry.filling = undefined;
        if (!batches || !this.#resize(entry, bytesKept(batches))) return this.#remove(entry);
        entry.batches = batches;
        compact(fields, batches).then((compacted) => {
          if (this.#resize(entry, bytesKept(compacted))) entry.batches = compacted;
        });
      },
    });
    entry.filling = { run, readings: new WeakSet([reading]) };
    this.#entries.add(entry);
    this.#byBuild.set(build, (this.#byBuild.get(build) ?? new Set<Entry>()).add(entry));
    return run.read(reading.signal);
  }

  /** Frees what has expired or is out of date. */
  sweep(): void {
    const current = new Map<Build, boolean>();
    for (const entry of this.#entries) {
      if (!current.has(entry.build)) current.set(entry.build, entry.build.isCurrent());
      if (entry.expiresAt <= this.#clock.now() || !current.get(entry.build)) this.#remove(entry);
    }
  }

  /** Makes room for an entry of this size, if there can be any. */
  #resize(entry: Entry, bytes: number): boolean {
    if (!this.#entries.has(entry) || bytes > this.capacity) return false;
    const fits = (): boolean => this.#bytes - entry.bytes + bytes <= this.capacity;
    for (const other of this.#entries) {
      if (fits() && this.#entries.size <= MAX_ENTRIES) break;
      if (other !== entry && !other.filling) this.#remove(other);
    }
    if (!fits()) return false;
    this.#bytes += bytes - entry.bytes;
    entry.bytes = bytes;
    return true;
  }

  #remove(entry: Entry): void {
    if (this.#entries.delete(entry)) this.#bytes -= entry.bytes;
    this.#byBuild.get(entry.build)?.delete(entry);
  }
}
