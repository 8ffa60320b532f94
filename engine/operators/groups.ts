import { type Batch, batchBytes, batchOf, concatBatches } from "../batch.ts";
import { type Column, type FlatColumn } from "../column.ts";
import { gather, scratchSpace, selectAll, type Selection } from "../compiler/selection.ts";
import { inChunks, type Work } from "../pacer.ts";
import type { Field, Type } from "../types.ts";
import { type FoldTarget, growSlot, type Slot, slotColumn } from "./accumulator.ts";
import { KeyTable } from "./key_table.ts";

const groupIds = scratchSpace();

/** Some groups' keys, and a copy of every slot for them. */
export interface Piece {
  readonly keys: Batch;
  readonly state: readonly Column[];
}

/** The groups met so far, with their keys and state. */
export class Groups {
  readonly #table: KeyTable;
  readonly #slots: Slot[] = [];
  #keys: Batch[] = [];
  #capacity = 0;
  /** What is held outside the slots and the table: the keys, and whatever the aggregates add to it. */
  heldBytes = 0;

  constructor(readonly keyFields: readonly Field[], readonly slotTypes: readonly Type[]) {
    this.#table = new KeyTable(keyFields.map(({ type }) => type));
    // Without keys there is one group, even of no rows.
    if (keyFields.length === 0) this.place(selectAll({ length: 1, columns: [] }));
  }

  /** About how much memory the groups take. */
  get bytes(): number {
    const groupBytes = this.slotTypes.reduce((sum, type) => sum + (type === "number" ? 8 : 64), 0);
    return this.#table.bytes + this.#capacity * groupBytes + this.heldBytes;
  }

  /** Finds or makes the group of each selected key. The result is valid until any groups are next placed. */
  place(keys: Selection): FoldTarget {
    const groups = groupIds(keys.count);
    const added = this.#table.assign(keys, groups);
    if (added.count > 0) {
      this.#keys.push(gather(added));
      this.heldBytes += batchBytes(this.#keys.at(-1)!);
    }
    if (this.#table.size > this.#capacity) this.#reserve(Math.max(this.#table.size, this.#capacity * 2));
    return { groups, slots: this.#slots };
  }

  /** Grows large slots for `rows` more groups bit by bit, which `place` would do all at once. */
  *makeRoom(rows: number): Work {
    const filled = this.#capacity;
    if (filled < 4 * rows || this.#table.size + rows <= filled) return;
    for (const [i, type] of this.slotTypes.entries()) {
      const old = this.#slots[i], slot = this.#slots[i] = Array.isArray(old) ? old : growSlot(type, 2 * filled);
      yield* inChunks(0, filled, (from, to) => {
        if (Array.isArray(old)) growSlot(type, filled + to, old);
        else (slot as Float64Array).set(old.subarray(from, to), from);
      });
    }
    this.#capacity *= 2;
  }

  #reserve(capacity: number): void {
    this.#capacity = capacity;
    this.slotTypes.forEach((type, i) => this.#slots[i] = growSlot(type, capacity, this.#slots[i]));
  }

  /** Takes over groups that are new to it, and whose slots all hold numbers. */
  *adopt(pieces: Iterable<Piece>): Work {
    for (const { keys, state } of pieces) {
      const start = this.#table.size, { slots } = this.place(selectAll(keys));
      state.forEach((column, i) =>
        (slots[i] as Float64Array).set((column as FlatColumn).values as Float64Array, start)
      );
      yield;
    }
  }

  /** All groups at once. */
  snapshot(): Piece {
    if (this.#capacity === 0) this.#reserve(0);
    this.#keys = this.#keys.length > 1 ? [concatBatches(this.keyFields, this.#keys)] : this.#keys;
    return this.#piece(this.#keys[0] ?? batchOf(this.keyFields, []), 0);
  }

  /** The groups in pieces, none larger than the batches that came in. */
  *pieces(): Generator<Piece> {
    let start = 0;
    for (const keys of this.#keys) {
      yield this.#piece(keys, start);
      start += keys.length;
    }
  }

  #piece(keys: Batch, start: number): Piece {
    return {
      keys,
      state: this.slotTypes.map((type, i) => slotColumn(type, this.#slots[i], start, start + keys.length)),
    };
  }
}

/** A partial is the keys, and then the state. */
export function partialOf({ keys: { length, columns }, state }: Piece): Batch {
  return { length, columns: columns.concat(state) };
}
