import { scratchSpace, type Selection } from "../compiler/selection.ts";
import { SamovarError } from "../errors.ts";
import type { Type } from "../types.ts";
import { NumberTable } from "./number_table.ts";
import { type ValueIds, valueIds } from "./value_ids.ts";

/** A little under what a `Map` can hold, with room for one more batch. Two ids also fit one double. */
const MAX_KEYS = 16_000_000;
const PAIR_BASE = 2 ** 24;

const columnIds = scratchSpace();

/** Numbers distinct pairs of ids in the order that they first appear. */
class PairIds {
  size = 0;
  readonly #table = new NumberTable();

  /** Replaces each of `ids` by the id of it and its partner. */
  combine(ids: Int32Array, partners: Int32Array, count: number): void {
    const table = this.#table;
    let { size } = this;
    for (let i = 0; i < count; i++) if ((ids[i] = table.idOf(ids[i] * PAIR_BASE + partners[i], size)) === size) size++;
    this.size = size;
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
        this.#columns[i + 1].assign(batch.columns[i + 1], rows, count, partners);
        pairs.combine(ids, partners, count);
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
