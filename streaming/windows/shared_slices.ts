import { type Batch, pickColumns, sliceBatch } from "../../engine/batch.ts";
import type { Evaluation } from "../../engine/expression.ts";
import type { MergeableAggregate } from "../../engine/operators/mergeable.ts";
import { pause } from "../../engine/pacer.ts";
import type { ServiceLog } from "../log/service_log.ts";
import { OpenPartial } from "./plans.ts";
import type { SliceBounds } from "./slice_queue.ts";

/** A reader that is more slices than this behind the first makes its own. */
const KEPT_SLICES = 8;

/** A slice whose rows are added by whichever of its readers comes to them first. */
export class OpenSlice implements SliceBounds {
  readonly firstRow: number;
  readonly end: number;
  readonly #log: ServiceLog;
  readonly #columns: readonly number[];
  readonly #partial: OpenPartial;
  #nextRow: number;
  #snapshot?: Batch;
  #failure?: { readonly error: unknown };

  /** `earlier` is how it stood at a checkpoint. */
  constructor(
    log: ServiceLog,
    aggregate: MergeableAggregate,
    { firstRow, end }: SliceBounds,
    earlier?: { readonly partial: Batch; readonly nextRow: number },
  ) {
    this.firstRow = firstRow;
    this.end = end;
    this.#log = log;
    this.#columns = aggregate.scan.columns;
    this.#partial = new OpenPartial(aggregate, earlier?.partial);
    this.#nextRow = earlier?.nextRow ?? firstRow;
  }

  /** The first row that is not in it. */
  get nextRow(): number {
    return this.#nextRow;
  }

  /** Adds the rows before `to` that it lacks. Another reader may add more during each pause. */
  async fill(to: number, evaluation: Evaluation, signal: AbortSignal): Promise<void> {
    while (this.#nextRow < to) {
      const next = this.#log.readNext(this.#nextRow);
      if (!next || next.firstRow >= to) return void (this.#nextRow = to);
      const rows = sliceBatch(next.batch, 0, Math.min(next.batch.length, to - next.firstRow));
      this.#add(rows, evaluation);
      this.#nextRow = next.firstRow + rows.length;
      await pause();
      signal.throwIfAborted();
    }
  }

  /** Of the rows before `nextRow`. */
  partial(): Batch {
    if (this.#failure) throw this.#failure.error;
    return this.#snapshot ??= this.#partial.partial();
  }

  #add(rows: Batch, evaluation: Evaluation): void {
    if (this.#failure) throw this.#failure.error;
    this.#snapshot = undefined;
    try {
      this.#partial.add(pickColumns(rows, this.#columns), evaluation);
    } catch (error) {
      // Some of the rows may be in, so it is of no use to the other readers either.
      this.#failure = { error };
      throw error;
    }
  }
}

interface Reader {
  /** The first row that is in none of its slices yet. */
  readonly nextRow: number;
}

const byLog = new WeakMap<ServiceLog, Map<string, SharedSlices>>();

/** The newest slices of the readers that aggregate one log in the same way. Those with equal bounds are made once. */
export class SharedSlices {
  readonly #readers = new Set<Reader>();
  #slices: OpenSlice[] = [];

  /** `kind` must hold all that decides a slice's partial, besides its bounds. The reader leaves at the signal. */
  static join(log: ServiceLog, kind: string, reader: Reader, signal: AbortSignal): SharedSlices {
    const byKind = byLog.getOrInsertComputed(log, () => new Map());
    const shared = byKind.getOrInsertComputed(kind, () => new SharedSlices());
    shared.#readers.add(reader);
    signal.addEventListener("abort", () => {
      shared.#readers.delete(reader);
      if (shared.#readers.size === 0) byKind.delete(kind);
    });
    return shared;
  }

  open({ firstRow, end }: SliceBounds, make: () => OpenSlice): OpenSlice {
    const found = this.#slices.find((slice) => slice.firstRow === firstRow && slice.end === end);
    if (found) return found;
    const slowest = Math.min(...Array.from(this.#readers, ({ nextRow }) => nextRow)), made = make();
    this.#slices = [...this.#slices.filter((slice) => slice.firstRow >= slowest), made].slice(-KEPT_SLICES);
    return made;
  }
}
