import { type Batch, batchBytes, concatBatches, sliceBatch } from "../../engine/batch.ts";
import type { Field } from "../../engine/types.ts";
import { firstIndexWhere } from "../search.ts";

/** A batch costs about a kilobyte however few rows it has, so runs of small ones are merged. */
const SMALL_ROWS = 512;
const SMALL_RUN = 64;

interface Chunk {
  readonly firstRow: number;
  readonly length: number;
  /** Absent for rows that cannot be read. */
  readonly batch?: Batch;
  /** The bytes of all earlier chunks, dropped ones included. */
  readonly bytesBefore: number;
}

/** Numbered rows in memory, added at one end and dropped at the other. */
export class RowChunks {
  readonly #fields: readonly Field[];
  #chunks: Chunk[] = [];
  /** How many of the first chunks are dropped. They are removed in bulk, since each removal moves all the rest. */
  #dropped = 0;
  readonly #hidden: [from: number, to: number][] = [];
  #nextRow: number;
  #bytes = 0;
  /** How many of the last chunks are small. */
  #small = 0;

  constructor(fields: readonly Field[], nextRow = 0) {
    this.#fields = fields;
    this.#nextRow = nextRow;
  }

  get oldestRow(): number {
    return this.#chunks[this.#dropped]?.firstRow ?? this.#nextRow;
  }

  add(batch: Batch): void {
    this.#push(batch.length, batch);
    if (Math.min(this.#small, this.#chunks.length - this.#dropped) < SMALL_RUN) return;
    const run = this.#chunks.splice(-SMALL_RUN), merged = concatBatches(this.#fields, run.map((chunk) => chunk.batch!));
    [this.#nextRow, this.#bytes, this.#small] = [run[0].firstRow, run[0].bytesBefore, 0];
    this.#push(merged.length, merged);
  }

  /** Counts rows without holding them. */
  skip(length: number): void {
    const last = this.#hidden.at(-1);
    if (last?.[1] === this.#nextRow) last[1] += length;
    else this.#hidden.push([this.#nextRow, this.#nextRow + length]);
    this.#push(length);
  }

  hides(from: number, to: number): boolean {
    return this.#hidden.some((range) => range[0] < to && from < range[1]);
  }

  #push(length: number, batch?: Batch): void {
    this.#chunks.push({ firstRow: this.#nextRow, length, batch, bytesBefore: this.#bytes });
    this.#nextRow += length;
    this.#bytes += batch ? batchBytes(batch) : 0;
    this.#small = batch && length < SMALL_ROWS ? this.#small + 1 : 0;
  }

  read(from: number, to: number): Batch[] {
    const batches: Batch[] = [];
    for (let i = this.#chunkOf(from); from < to && i < this.#chunks.length; i++) {
      const { firstRow, batch } = this.#chunks[i];
      if (firstRow >= to) break;
      if (batch) batches.push(sliceBatch(batch, Math.max(from - firstRow, 0), Math.min(to - firstRow, batch.length)));
    }
    return batches;
  }

  next(from: number): { firstRow: number; batch: Batch } | undefined {
    for (let i = this.#chunkOf(from); i < this.#chunks.length; i++) {
      const { firstRow, batch } = this.#chunks[i];
      if (batch) return { firstRow: Math.max(from, firstRow), batch: sliceBatch(batch, Math.max(from - firstRow, 0)) };
    }
  }

  /** The memory that would be freed if everything from `from` up to `to` were dropped. */
  bytesBetween(from: number, to: number): number {
    const bytesBefore = (row: number): number => this.#chunks[this.#chunkOf(row)]?.bytesBefore ?? this.#bytes;
    return from < to ? bytesBefore(to) - bytesBefore(from) : 0;
  }

  startOfChunk(row: number): number {
    return this.#chunks[this.#chunkOf(row)]?.firstRow ?? this.#nextRow;
  }

  /** Drops the chunks that lie wholly before this row. */
  dropBefore(row: number): void {
    for (const end = this.#chunkOf(row); this.#dropped < end; this.#dropped++) {
      this.#chunks[this.#dropped] = { ...this.#chunks[this.#dropped], batch: undefined };
    }
    if (this.#dropped * 4 < this.#chunks.length) return;
    this.#chunks = this.#chunks.slice(this.#dropped);
    this.#dropped = 0;
  }

  #chunkOf(row: number): number {
    const chunks = this.#chunks, first = this.#dropped;
    return first +
      firstIndexWhere(chunks.length - first, (i) => chunks[first + i].firstRow + chunks[first + i].length > row);
  }
}
