import type { Batch } from "../../engine/batch.ts";
import type { Evaluation } from "../../engine/expression.ts";
import type { ServiceLog } from "../log/service_log.ts";
import type { StoredBatches } from "../store/record.ts";
import type { Cut, Cutter } from "./cutter.ts";
import type { SlicedQuery } from "./plans.ts";
import { OpenSlice, SharedSlices } from "./shared_slices.ts";
import { type QueueState, type SliceBounds, SliceQueue } from "./slice_queue.ts";

export interface SlicesState {
  readonly nextRow: number;
  readonly queue: QueueState;
  /** Its partial is the last batch. */
  readonly open?: SliceBounds;
}

/** Aggregates each row once, as it comes, and merges slices to make a window of rows or of arrival time. */
export class ArrivalSlices {
  readonly #query: SlicedQuery;
  readonly #log: ServiceLog;
  readonly #cutter: Cutter;
  readonly #signal: AbortSignal;
  readonly #slices: SliceQueue;
  readonly #shared?: SharedSlices;
  #open?: OpenSlice;
  /** The row after the last slice that it closed. */
  #closedUpTo = 0;

  constructor(query: SlicedQuery, log: ServiceLog, cutter: Cutter, signal: AbortSignal) {
    this.#query = query;
    this.#log = log;
    this.#cutter = cutter;
    this.#signal = signal;
    this.#slices = new SliceQueue((partials) => query.aggregate.merge(partials));
    const { mode, every, timeZone, limit } = cutter.spec, kind = `${mode} ${every} ${timeZone} ${query.kind}`;
    // A limit may end a window inside a slice, which another reader could have filled past that row.
    if (limit === Infinity) this.#shared = SharedSlices.join(log, kind, this, signal);
  }

  /** The first row that is in no slice yet. */
  get nextRow(): number {
    return this.#open?.nextRow ?? this.#closedUpTo;
  }

  get bytes(): number {
    return this.#slices.bytes;
  }

  snapshot(): StoredBatches<SlicesState> {
    const { about: queue, batches } = this.#slices.snapshot(), open = this.#open;
    return {
      about: { nextRow: this.nextRow, queue, open: open && { firstRow: open.firstRow, end: open.end } },
      batches: open ? [...batches, open.partial()] : batches,
    };
  }

  restore({ about: { nextRow, queue, open }, batches }: StoredBatches<SlicesState>): void {
    this.#closedUpTo = nextRow;
    this.#slices.restore({ about: queue, batches });
    this.#open = open && new OpenSlice(this.#log, this.#query.aggregate, open, { partial: batches.at(-1)!, nextRow });
  }

  /** Does what it can for a cut that is still open. Returns the oldest row that it will read again. */
  async anticipate(cut: Cut, evaluation: Evaluation): Promise<number> {
    // A limit can move a sliding window's start to any row, so that window keeps its rows.
    if (this.#cutter.slides && this.#cutter.spec.limit !== Infinity) return cut.from;
    await this.#absorb(cut, evaluation);
    return cut.to;
  }

  async evaluate(cut: Cut, evaluation: Evaluation): Promise<Batch[]> {
    await this.#absorb(cut, evaluation);
    const partial = this.#cutter.slides ? await this.#mergeSlices(cut, evaluation) : this.#takeOpenSlice();
    return await this.#query.finish(partial, evaluation);
  }

  /** Like `evaluate`, for a cut that will get more rows. */
  async peek(cut: Cut, evaluation: Evaluation): Promise<Batch[]> {
    if (this.#cutter.slides) return await this.evaluate(cut, evaluation);
    await this.#absorb(cut, evaluation);
    return await this.#query.finish(this.#openPartial(), evaluation);
  }

  async #absorb(cut: Cut, evaluation: Evaluation): Promise<void> {
    for (let row; (row = Math.max(this.nextRow, cut.from)) < cut.to;) {
      const { end, endRow } = this.#cutter.slides ? this.#cutter.sliceOf(row) : { end: cut.end, endRow: cut.to };
      if (this.#open?.end !== end) this.#closeSlice();
      this.#open ??= this.#openSlice({ firstRow: row, end });
      await this.#open.fill(Math.min(endRow, cut.to), evaluation, this.#signal);
    }
  }

  #openSlice(bounds: SliceBounds): OpenSlice {
    const make = (): OpenSlice => new OpenSlice(this.#log, this.#query.aggregate, bounds);
    return this.#shared?.open(bounds, make) ?? make();
  }

  #openPartial(): Batch {
    return this.#open?.partial() ?? this.#query.aggregate.start().partial();
  }

  #takeOpenSlice(): Batch {
    const partial = this.#openPartial();
    [this.#closedUpTo, this.#open] = [this.nextRow, undefined];
    return partial;
  }

  #closeSlice(): void {
    if (this.#open) this.#slices.push(this.#open, this.#takeOpenSlice());
  }

  async #mergeSlices(cut: Cut, evaluation: Evaluation): Promise<Batch> {
    this.#closeSlice();
    const limited = this.#cutter.spec.limit !== Infinity;
    // Without a limit the window's first rows may be long gone, and with them any way to number them.
    await this.#slices.dropWhile(({ firstRow, end }) => limited ? firstRow < cut.from : end <= cut.start);
    const partials = this.#slices.partials();
    const firstSliced = this.#slices.firstRow ?? cut.to;
    if (limited && cut.from < firstSliced) {
      // A limit cut into a slice.
      const head = this.#openSlice({ firstRow: cut.from, end: cut.end });
      await head.fill(firstSliced, evaluation, this.#signal);
      partials.unshift(head.partial());
    }
    return this.#query.aggregate.merge(partials);
  }
}
