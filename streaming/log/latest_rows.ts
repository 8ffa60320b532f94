import { type Batch, batchOf, rowAt, splitBatch } from "../../engine/batch.ts";
import { type Column, valueAt } from "../../engine/column.ts";
import type { Field, Value } from "../../engine/types.ts";
import { keyOfValues } from "../../engine/values/key.ts";
import { aligned, fits } from "../store/align.ts";
import { decodeRecord, encodeRecord } from "../store/record.ts";
import type { Write } from "../store/store.ts";

export interface LatestBy {
  readonly columns: readonly number[];
  readonly maxKeys: number;
}

interface Newest {
  readonly row: number;
  /** Set once the log no longer holds the row. */
  values?: readonly Value[];
}

/** Each key's newest row, which outlives retention. */
export class LatestRows {
  /** How many keys have been given up for newer ones. */
  evicted = 0;
  readonly #fields: readonly Field[];
  readonly #options: LatestBy;
  /** In the order of their rows. */
  readonly #newest = new Map<string, Newest>();
  /** What the store does not know yet. */
  readonly #changed = new Map<string, Newest | undefined>();

  constructor(fields: readonly Field[], options: LatestBy) {
    this.#fields = fields;
    this.#options = options;
  }

  /** Takes back what was stored. Rows of other columns or another key stay in the store, for if the edit is undone. */
  restore(stored: ReadonlyMap<string, string | Uint8Array>): void {
    const rows = [...stored.values()].flatMap((data) => {
      const { about: { row, fields }, batches: [batch] } = decodeRecord<{ row: number; fields: Field[] }>(
        data as Uint8Array,
      );
      return fits(fields, this.#fields) ? [{ row, values: rowAt(aligned(batch, fields, this.#fields), 0) }] : [];
    });
    for (const newest of rows.sort((a, b) => a.row - b.row)) {
      this.#set(this.#keyOf(this.#options.columns.map((column) => newest.values[column])), newest);
    }
  }

  added(batch: Batch, firstRow: number): void {
    for (const [key, row] of this.#lastRows(batch)) this.#set(key, { row: firstRow + row });
  }

  /** The log is about to drop these rows. */
  dropping(batch: Batch, firstRow: number): void {
    for (const [key, row] of this.#lastRows(batch)) {
      const newest = this.#newest.get(key);
      if (newest?.row !== firstRow + row) continue;
      newest.values = rowAt(batch, row).slice(0, this.#fields.length);
      this.#changed.set(key, newest);
    }
  }

  /** The newest rows that lie before this one, in order. `read` gives one that the log still holds. */
  before(end: number, read: (row: number) => Batch): Batch[] {
    const rows: (readonly Value[])[] = [];
    for (const { row, values } of this.#newest.values()) {
      if (row >= end) break;
      rows.push(values ?? rowAt(read(row), 0));
    }
    return [...splitBatch(batchOf(this.#fields, rows))];
  }

  /** To be stored no later than the rows are dropped from the store. */
  writes(scope: string): Write[] {
    const fields = this.#fields, changed = [...this.#changed];
    this.#changed.clear();
    return changed.map(([key, newest]) => ({
      set: scope,
      key,
      value: newest
        ? encodeRecord({ about: { row: newest.row, fields }, batches: [batchOf(fields, [newest.values!])] })
        : null,
    }));
  }

  #set(key: string, newest: Newest): void {
    this.#newest.delete(key);
    this.#newest.set(key, newest);
    if (this.#newest.size <= this.#options.maxKeys) return;
    const [quietest] = this.#newest.keys();
    this.#newest.delete(quietest);
    this.#changed.set(quietest, undefined);
    this.evicted++;
  }

  #keyOf(values: readonly Value[]): string {
    return keyOfValues(values, this.#options.columns.map((column) => this.#fields[column]));
  }

  /** Each key's last row in the batch, in order. */
  #lastRows(batch: Batch): [key: string, row: number][] {
    const columns = this.#options.columns.map((column) => batch.columns[column]), [only]: Column[] = columns;
    const codes = columns.length === 1 && only.encoding === "dictionary" && !only.nulls ? only.codes : undefined;
    const seenCodes = new Set<number>(), last = new Map<string, number>();
    for (let row = batch.length - 1; row >= 0; row--) {
      if (codes && seenCodes.size === seenCodes.add(codes[row]).size) continue;
      const key = this.#keyOf(columns.map((column) => valueAt(column, row)));
      if (!last.has(key)) last.set(key, row);
    }
    return [...last].reverse();
  }
}
