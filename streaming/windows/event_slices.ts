import { type Batch, batchBytes, concatBatches, pickColumns, sliceBatch, takeRows } from "../../engine/batch.ts";
import { type FlatColumn, flatColumn } from "../../engine/column.ts";
import type { Evaluation } from "../../engine/expression.ts";
import type { Field } from "../../engine/types.ts";
import type { StoredBatches } from "../store/record.ts";
import { OpenPartial, type Run, type SlicedQuery } from "./plans.ts";
import { type QueueState, SliceQueue } from "./slice_queue.ts";

/** A span of event time within which no window starts or ends. It is known by the windows that hold it. */
export interface Span {
  readonly firstStart: number;
  readonly lastStart: number;
}

interface Slice<Content> extends Span {
  /** The first row that went into it. */
  readonly firstRow: number;
  readonly content: Content;
}

/** What is kept of the rows of the event windows that are still open. */
export abstract class EventSlices<Content = unknown> {
  protected readonly slices = new Map<number, Slice<Content>>();

  abstract readonly bytes: number;
  /** The rows of the window that starts here, from the `from`th up to the `to`th, and the query's result over them. */
  abstract evaluate(start: number, from: number, to: number, evaluation: Evaluation, open?: boolean): Promise<Batch[]>;
  /** How many rows a window has had. Only a limit needs to know. */
  abstract count(start: number): number;
  abstract snapshot(): StoredBatches<unknown>;
  abstract restore(snapshot: StoredBatches<unknown>): void;
  protected abstract empty(): Content;
  protected abstract fill(
    content: Content,
    batch: Batch,
    rows: Int32Array,
    firstRow: number,
    evaluation: Evaluation,
  ): void;

  /** Adds these rows of a batch, whose first has the number `firstRow`. */
  add(span: Span, batch: Batch, rows: Int32Array, firstRow: number, evaluation: Evaluation): void {
    let slice = this.slices.get(keyOf(span));
    if (!slice) this.slices.set(keyOf(span), slice = { ...span, firstRow: firstRow + rows[0], content: this.empty() });
    this.fill(slice.content, batch, rows, firstRow, evaluation);
  }

  /** The oldest row that is in any slice. */
  get firstRow(): number {
    let first = Infinity;
    for (const { firstRow } of this.slices.values()) first = Math.min(first, firstRow);
    return first;
  }

  /** Forgets what no window from `start` on holds, and gives the start of the first such window that has rows. */
  advance(start: number): number {
    let next = Infinity;
    for (const [key, { firstStart, lastStart }] of this.slices) {
      if (lastStart < start) this.slices.delete(key);
      else next = Math.min(next, Math.max(firstStart, start));
    }
    return next;
  }

  protected within(start: number): Slice<Content>[] {
    return [...this.slices.values()].filter(({ firstStart, lastStart }) => firstStart <= start && start <= lastStart);
  }
}

/** Both bounds only grow with time, so their sum tells spans apart and orders them. */
function keyOf({ firstStart, lastStart }: Span): number {
  return firstStart + lastStart;
}

/** Shares the batch's memory only where that keeps little else alive. */
function taken(batch: Batch, rows: Int32Array): Batch {
  return rows.at(-1)! - rows[0] < rows.length && 2 * rows.length >= batch.length
    ? sliceBatch(batch, rows[0], rows[0] + rows.length)
    : takeRows(batch, rows);
}

const numbersOf = (batch: Batch): Float64Array => (batch.columns.at(-1) as FlatColumn).values as Float64Array;

/** The rows from one place up to another, counted through all the batches. */
function between(batches: readonly Batch[], from: number, to: number): Batch[] {
  let at = 0;
  return batches.flatMap((batch) => {
    const start = Math.max(from - at, 0), end = Math.min(to - at, batch.length);
    at += batch.length;
    return start < end ? [sliceBatch(batch, start, end)] : [];
  });
}

interface Rows {
  /** Each ends in a column of row numbers. */
  batches: Batch[];
  /** Rows that a limit has sent, and that are no longer among them. */
  sent: number;
  count: number;
  bytes: number;
}

/** Keeps the rows themselves. It does not leave them to the log, since one row dated ahead would otherwise hold the whole log back. */
export class RowSlices extends EventSlices<Rows> {
  readonly #fields: readonly Field[];

  constructor(fields: readonly Field[], private readonly run: Run, private readonly slides: boolean) {
    super();
    this.#fields = [...fields, { name: "", type: "integer" }];
  }

  get bytes(): number {
    return this.slices.values().reduce((sum, { content }) => sum + content.bytes, 0);
  }

  count(start: number): number {
    return this.within(start).reduce((sum, { content }) => sum + content.count, 0);
  }

  evaluate(start: number, from: number, to: number, evaluation: Evaluation, open?: boolean): Promise<Batch[]> {
    const contents = this.within(start).map(({ content }) => content), [{ sent }] = contents;
    const batches = this.#inOrder(contents.flatMap(({ batches }) => batches));
    if (!this.slides && !open) {
      const rest = between(batches, to - sent, Infinity);
      Object.assign(contents[0], {
        batches: rest,
        sent: to,
        bytes: rest.reduce((sum, batch) => sum + batchBytes(batch), 0),
      });
    }
    return this.run(between(batches, from - sent, to - sent), evaluation);
  }

  /** The rows in order of arrival. Only batches that overlap, as at the edge between two slices, are copied. */
  #inOrder(batches: Batch[]): Batch[] {
    const overlapping: Batch[][] = [];
    let last = -1;
    for (const batch of batches.sort((a, b) => numbersOf(a)[0] - numbersOf(b)[0])) {
      if (numbersOf(batch)[0] > last) overlapping.push([]);
      overlapping.at(-1)!.push(batch);
      last = Math.max(last, numbersOf(batch).at(-1)!);
    }
    return overlapping.map((group) => {
      if (group.length === 1) return group[0];
      const rows = concatBatches(this.#fields, group), numbers = numbersOf(rows);
      return takeRows(rows, new Int32Array(rows.length).map((_, i) => i).sort((a, b) => numbers[a] - numbers[b]));
    });
  }

  snapshot(): StoredBatches<unknown> {
    const slices = [...this.slices.values()];
    return {
      about: slices.map((slice) => ({ ...slice, content: { ...slice.content, batches: [] } })),
      batches: slices.map(({ content }) => concatBatches(this.#fields, content.batches)),
    };
  }

  restore({ about, batches }: StoredBatches<unknown>): void {
    (about as Slice<Rows>[]).forEach((slice, i) =>
      this.slices.set(keyOf(slice), {
        ...slice,
        content: { ...slice.content, batches: batches[i].length ? [batches[i]] : [] },
      })
    );
  }

  protected empty(): Rows {
    return { batches: [], sent: 0, count: 0, bytes: 0 };
  }

  protected fill(content: Rows, batch: Batch, rows: Int32Array, firstRow: number): void {
    const numbers = flatColumn("integer", new Float64Array(rows).map((row) => firstRow + row));
    const { columns } = taken(
      { length: batch.length, columns: batch.columns.slice(0, this.#fields.length - 1) },
      rows,
    );
    content.batches.push({ length: rows.length, columns: [...columns, numbers] });
    content.count += rows.length;
    content.bytes += batchBytes(content.batches.at(-1)!);
  }
}

interface PartialsState {
  readonly open: readonly Omit<Slice<never>, "content">[];
  readonly queue: QueueState;
  readonly sealed: Sealed;
}

/** The newest slice in the queue. */
interface Sealed {
  readonly key: number;
  readonly lastStart: number;
}

/** Keeps partial aggregates. A slice joins the queue when a window takes it; rows that are late for it go beside it. */
export class PartialSlices extends EventSlices<OpenPartial> {
  readonly #queue: SliceQueue;
  #sealed: Sealed = { key: Number.MIN_SAFE_INTEGER, lastStart: Number.MIN_SAFE_INTEGER };
  /** The queue's slices whose first rows may be the oldest there, in the queue's order. */
  #oldest: { firstRow: number; lastStart: number }[] = [];

  constructor(private readonly query: SlicedQuery, private readonly slides: boolean) {
    super();
    this.#queue = new SliceQueue((partials) => query.aggregate.merge(partials));
  }

  get bytes(): number {
    return this.#queue.bytes + 1024 * this.slices.size;
  }

  override get firstRow(): number {
    return Math.min(super.firstRow, this.#oldest[0]?.firstRow ?? Infinity);
  }

  count(): number {
    return 1;
  }

  override advance(start: number): number {
    while (this.#oldest[0]?.lastStart < start) this.#oldest.shift();
    const next = super.advance(start);
    return this.#sealed.lastStart >= start ? start : next;
  }

  async evaluate(start: number, _from: number, _to: number, evaluation: Evaluation, open?: boolean): Promise<Batch[]> {
    const beside: Batch[] = [];
    await this.#queue.dropWhile(({ end }) => end < start);
    for (const slice of this.within(start).sort((a, b) => keyOf(a) - keyOf(b))) {
      const { firstRow, lastStart, content } = slice, key = keyOf(slice);
      if (!this.slides || open || key <= this.#sealed.key) {
        beside.push(content.partial());
        continue;
      }
      this.#queue.push({ firstRow, end: lastStart }, content.partial());
      this.#sealed = { key, lastStart };
      while (this.#oldest.length && this.#oldest.at(-1)!.firstRow >= firstRow) this.#oldest.pop();
      this.#oldest.push({ firstRow, lastStart });
      this.slices.delete(key);
    }
    return await this.query.finish(this.query.aggregate.merge([...this.#queue.partials(), ...beside]), evaluation);
  }

  snapshot(): StoredBatches<PartialsState> {
    const open = [...this.slices.values()], { about: queue, batches } = this.#queue.snapshot();
    return {
      about: { open: open.map((slice) => ({ ...slice, content: undefined })), queue, sealed: this.#sealed },
      batches: [...batches, ...open.map(({ content }) => content.partial())],
    };
  }

  restore({ about, batches }: StoredBatches<unknown>): void {
    const { open, queue, sealed } = about as PartialsState;
    this.#queue.restore({ about: queue, batches });
    this.#sealed = sealed;
    this.#oldest = [{ firstRow: 0, lastStart: sealed.lastStart }];
    open.forEach((slice, i) => {
      this.slices.set(keyOf(slice), {
        ...slice,
        content: new OpenPartial(this.query.aggregate, batches[batches.length - open.length + i]),
      });
    });
  }

  protected empty(): OpenPartial {
    return new OpenPartial(this.query.aggregate);
  }

  protected fill(
    content: OpenPartial,
    batch: Batch,
    rows: Int32Array,
    _firstRow: number,
    evaluation: Evaluation,
  ): void {
    content.add(taken(pickColumns(batch, this.query.aggregate.scan.columns), rows), evaluation);
  }
}
