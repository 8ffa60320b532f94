import { type Batch, batchBytes, batchOf, concatBatches, pickColumns } from "../batch.ts";
import { flatColumn } from "../column.ts";
import { compileColumns } from "../compiler/projection.ts";
import { gather, scratchSpace, selectAll, type Selection } from "../compiler/selection.ts";
import type { Evaluation, Expression } from "../expression.ts";
import { inChunks, type Work } from "../pacer.ts";
import type { AggregatePlan } from "../plan.ts";
import type { Field, Type } from "../types.ts";
import { retainedBytes } from "../values/collection.ts";
import {
  Accumulator,
  columnReferences,
  compileFold,
  type FoldTarget,
  growSlot,
  type Slot,
  slotColumn,
} from "./accumulator.ts";
import { KeyTable } from "./key_table.ts";

/** Few enough that the loop stays small and is optimised. */
const AGGREGATES_PER_LOOP = 8;

const groupIds = scratchSpace(), distinctIds = scratchSpace();

/** Folds selected rows into their groups' slots. */
export type Folder = (selection: Selection, evaluation: Evaluation, target: FoldTarget) => void;

export function inLoops(accumulators: readonly Accumulator[]): Accumulator[][] {
  return Array.from(
    { length: Math.ceil(accumulators.length / AGGREGATES_PER_LOOP) },
    (_, i) => accumulators.slice(i * AGGREGATES_PER_LOOP, (i + 1) * AGGREGATES_PER_LOOP),
  );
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

  /** All groups as one partial: the keys, then a copy of every slot. */
  snapshot(): Batch {
    if (this.#capacity === 0) this.#reserve(0);
    this.#keys = this.#keys.length > 1 ? [concatBatches(this.keyFields, this.#keys)] : this.#keys;
    return this.#partial(this.#keys[0] ?? batchOf(this.keyFields, []), 0);
  }

  /** The groups as partials, none larger than the batches that came in. */
  *partials(): Generator<Batch> {
    let start = 0;
    for (const keys of this.#keys) {
      yield this.#partial(keys, start);
      start += keys.length;
    }
  }

  #partial({ length, columns }: Batch, start: number): Batch {
    const state = this.slotTypes.map((type, i) => slotColumn(type, this.#slots[i], start, start + length));
    return { length, columns: columns.concat(state) };
  }
}

/** An aggregate node, compiled. Its input's filters and projections are not part of it. */
export class Aggregation {
  readonly keyFields: readonly Field[];
  readonly accumulators: Accumulator[] = [];
  readonly slotTypes: Type[] = [];
  readonly #keysOf: (selection: Selection, evaluation: Evaluation) => Selection;
  readonly #folders: readonly Folder[];
  readonly #distinctFolders: readonly ((groups: Groups) => Folder)[];

  constructor({ fields, keys, aggregates }: AggregatePlan) {
    this.keyFields = fields.slice(0, keys.length);
    this.#keysOf = compileKeys(keys);
    for (const call of aggregates) {
      const accumulator = new Accumulator(call, this.slotTypes.length, keys.length);
      this.accumulators.push(accumulator);
      this.slotTypes.push(...accumulator.slotTypes);
    }
    this.#distinctFolders = this.accumulators.filter(({ call }) => call.distinct).map(compileDistinct);
    this.#folders = inLoops(this.accumulators.filter(({ call }) => !call.distinct)).map((accumulators) =>
      compileFold(accumulators.flatMap(({ call }) => call.operands), (writer) => {
        for (const accumulator of accumulators) accumulator.writeAdd(writer, accumulator.call.operands);
      })
    );
  }

  /** New groups, and the way to add rows to them. */
  start(): { groups: Groups; add(selection: Selection, evaluation: Evaluation): void } {
    const groups = new Groups(this.keyFields, this.slotTypes);
    const folders = [...this.#folders, ...this.#distinctFolders.map((start) => start(groups))];
    const add = (selection: Selection, evaluation: Evaluation): void => {
      if (selection.count === 0) return;
      const target = groups.place(this.#keysOf(selection, evaluation));
      const before = retainedBytes();
      for (const fold of folders) fold(selection, evaluation, target);
      groups.heldBytes += retainedBytes() - before;
    };
    return { groups, add };
  }

  /** The node's output for a partial's groups. */
  *finish(partial: Batch): Work<Batch> {
    const columns = partial.columns.slice(0, this.keyFields.length);
    for (const accumulator of this.accumulators) columns.push(yield* accumulator.finish(partial));
    return { length: partial.length, columns };
  }
}

/** Keys that are plain columns are read where they lie. */
function compileKeys(keys: readonly Expression[]): (selection: Selection, evaluation: Evaluation) => Selection {
  const indexes = keys.flatMap((key) => key.kind === "column" ? [key.index] : []);
  if (indexes.length === keys.length) {
    return ({ batch, rows, count }) => ({ batch: pickColumns(batch, indexes), rows, count });
  }
  const project = compileColumns(keys);
  return (selection, evaluation) => selectAll(project(selection, evaluation));
}

/** Folds in only the rows whose operands are new to their group. */
function compileDistinct(accumulator: Accumulator): (owner: Groups) => Folder {
  const { operands } = accumulator.call, types = operands.map(({ type }) => type);
  const project = compileColumns(operands), projected = columnReferences(types);
  const fold = compileFold(projected, (writer) => accumulator.writeAdd(writer, projected));
  return (owner) => {
    const seen = new KeyTable([...types, "integer"]);
    return (selection, evaluation, { groups, slots }) => {
      const { length, columns } = project(selection, evaluation);
      const groupColumn = flatColumn("integer", new Float64Array(groups.subarray(0, length)));
      const before = seen.bytes;
      const added = seen.assign(selectAll({ length, columns: [...columns, groupColumn] }), distinctIds(length));
      owner.heldBytes += seen.bytes - before;
      fold(added, evaluation, { groups: added.rows.map((row) => groups[row]), slots });
    };
  };
}
