import { type Batch, batchBytes, concatBatches, sliceBatch } from "../../engine/batch.ts";
import type { Field } from "../../engine/types.ts";
import { firstIndexWhere } from "../search.ts";

/** A batch costs about a kilobyte however few rows it has, so runs of small ones are merged. */
const SMALL_ROWS = 512;
const SMALL_RUN = 64;

interface Chunk {
  readonly firstRow: number;
  readonly batch: Batch;
  /** The bytes of all earlier chunks, dropped ones included. */
  readonly bytesBefore: number;
}

/** Numbered rows in memory, added at one end and dropped at the other. */
export class RowChunks {
  readonly #fields: readonly Field[];
  readonly #chunks: Chunk[] = [];
  #nextRow: number;
  #bytes = 0;

  constructor(fields: readonly Field[], nextRow = 0) {
    this.#fields = fields;
    this.#nextRow = nextRow;
  }

  get oldestRow(): number {
    return this.#chunks[0]?.firstRow ?? this.#nextRow;
  }

  add(batch: Batch): void {
    this.#push(batch);
    const chunks = this.#chunks;
    let small = 0;
    while (small < Math.min(SMALL_RUN, chunks.length) && chunks.at(-1 - small)!.batch.length < SMALL_ROWS) small++;
    if (small < SMALL_RUN) return;
    const run = chunks.splice(-SMALL_RUN);
    this.#nextRow = run[0].firstRow;
    this.#bytes = run[0].bytesBefore;
    this.#push(concatBatches(this.#fields, run.map((chunk) => chunk.batch)));
  }

  #push(batch: Batch): void {
    this.#chunks.push({ firstRow: this.#nextRow, batch, bytesBefore: this.#bytes });
    this.#nextRow += batch.length;
    this.#bytes += batchBytes(batch);
  }

  read(from: number, to: number): Batch[] {
    const batches: Batch[] = [];
    for (let i = this.#chunkOf(from); from < to && i < this.#chunks.length; i++) {
      const { firstRow, batch } = this.#chunks[i];
      if (firstRow >= to) break;
      batches.push(sliceBatch(batch, Math.max(from - firstRow, 0), Math.min(to - firstRow, batch.length)));
    }
    return batches;
  }

  /** The memory that would be freed if everything from `from` up to `to` were dropped. */
  bytesBetween(from: number, to: number): number {
    const bytesBefore = (row: number): number => this.#chunks[this.#chunkOf(row)]?.bytesBefore ?? this.#bytes;
    return from < to ? bytesBefore(to) - bytesBefore(from) : 0;
  }

  /** Drops the chunks that lie wholly before this row. */
  dropBefore(row: number): void {
    for (let count = this.#chunkOf(row); count > 0; count--) this.#chunks.shift();
  }

  #chunkOf(row: number): number {
    const chunks = this.#chunks;
    return firstIndexWhere(chunks.length, (i) => chunks[i].firstRow + chunks[i].batch.length > row);
  }
}
