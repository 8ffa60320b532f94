import { scratchSpace, type Selection } from "../compiler/selection.ts";
import { SamovarError } from "../errors.ts";
import type { Type } from "../types.ts";
import { NumberTable } from "./number_table.ts";
import { type ValueIds, valueIds } from "./value_ids.ts";

/** A little under what a `Map` can hold, with room for one more batch. Two ids also fit one double. */
const MAX_KEYS = 16_000_000;
const PAIR_BASE = 2 ** 24;

const columnIds = scratchSpace();

/** While all possible pairs number no more than this, an array of them stands in front of the hash table. */
const MAX_GRID_CELLS = 1 << 20;
const MIN_GRID_ROWS = 1024;

/** The bits needed for ids below `size`. */
function bitsFor(size: number): number {
  return 32 - Math.clz32(size);
}

/** Numbers distinct pairs of ids in the order that they first appear. */
class PairIds {
  size = 0;
  readonly #table = new NumberTable();
  /** The id plus 1 of each pair. */
  #grid: Int32Array | undefined;

  /** Replaces each of `ids` by the id of it and its partner. They are below `idCount` and `partnerCount`. */
  combine(ids: Int32Array, idCount: number, partners: Int32Array, partnerCount: number, count: number): void {
    const shift = bitsFor(partnerCount), cells = 2 ** (bitsFor(idCount) + shift);
    if (count < MIN_GRID_ROWS || cells > MAX_GRID_CELLS) {
      for (let i = 0; i < count; i++) ids[i] = this.#idOf(ids[i], partners[i]);
      return;
    }
    // Both sides only grow, so the same number of cells means the same layout.
    const grid = this.#grid?.length === cells ? this.#grid : this.#grid = new Int32Array(cells);
    for (let i = 0; i < count; i++) {
      ids[i] = (grid[ids[i] << shift | partners[i]] ||= this.#idOf(ids[i], partners[i]) + 1) - 1;
    }
  }

  get bytes(): number {
    return this.#table.bytes + (this.#grid?.byteLength ?? 0);
  }

  /** Like `combine`, but an unknown pair becomes -1. */
  find(ids: Int32Array, partners: Int32Array, count: number): void {
    for (let i = 0; i < count; i++) {
      ids[i] = (ids[i] | partners[i]) < 0 ? -1 : this.#table.find(ids[i] * PAIR_BASE + partners[i]);
    }
  }

  #idOf(first: number, second: number): number {
    const id = this.#table.idOf(first * PAIR_BASE + second, this.size);
    if (id === this.size) this.size++;
    return id;
  }
}

/** Numbers distinct rows from 0 in the order that they first appear. NULL is a value like any other. */
export class KeyTable {
  size = 0;
  readonly #columns: readonly ValueIds[];
  readonly #pairs: readonly PairIds[];

  constructor(types: readonly Type[]) {
    this.#columns = types.map(valueIds);
    this.#pairs = types.slice(1).map(() => new PairIds());
  }

  /** About how much memory it takes. */
  get bytes(): number {
    return [...this.#columns, ...this.#pairs].reduce((sum, { bytes }) => sum + bytes, 0);
  }

  /** Writes the id of each selected row, or -1 where its key has none. */
  find({ batch, rows, count }: Selection, ids: Int32Array): void {
    if (this.#columns.length === 0) return void ids.fill(this.size - 1, 0, count);
    this.#columns[0].find(batch.columns[0], rows, count, ids);
    this.#pairs.forEach((pairs, i) => {
      const partners = columnIds(count);
      this.#columns[i + 1].find(batch.columns[i + 1], rows, count, partners);
      pairs.find(ids, partners, count);
    });
  }

  /** Writes an id for each selected row, of which there are at most `BATCH_ROWS`. Returns the rows with new keys. */
  assign({ batch, rows, count }: Selection, ids: Int32Array): Selection {
    const known = this.size;
    if (this.#columns.length === 0) {
      ids.fill(0, 0, count);
      if (count > 0) this.size = 1;
    } else {
      this.#columns[0].assign(batch.columns[0], rows, count, ids);
      this.#pairs.forEach((pairs, i) => {
        const partners = columnIds(count);
        const partner = this.#columns[i + 1];
        partner.assign(batch.columns[i + 1], rows, count, partners);
        pairs.combine(ids, (i === 0 ? this.#columns[0] : this.#pairs[i - 1]).size, partners, partner.size, count);
      });
      this.size = (this.#pairs.at(-1) ?? this.#columns[0]).size;
    }
    if (this.size > MAX_KEYS) {
      throw new SamovarError("limit_exceeded", `cannot tell apart more than ${MAX_KEYS} groups or distinct values`);
    }
    const firstRows = new Int32Array(this.size - known);
    for (let i = 0, found = 0; found < firstRows.length; i++) {
      if (ids[i] === known + found) firstRows[found++] = rows[i];
    }
    return { batch, rows: firstRows, count: firstRows.length };
  }
}
