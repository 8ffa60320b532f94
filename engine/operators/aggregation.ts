import { type Batch } from "../batch.ts";
import { type FlatColumn, flatColumn } from "../column.ts";
import { compileColumns, compileView } from "../compiler/projection.ts";
import { scratchSpace, selectAll, type Selection } from "../compiler/selection.ts";
import type { Evaluation } from "../expression.ts";
import type { Work } from "../pacer.ts";
import type { AggregatePlan } from "../plan.ts";
import type { Field, Type } from "../types.ts";
import { retainedBytes } from "../values/collection.ts";
import { Accumulator, columnReferences, compileFold, countRow, type FoldTarget, writeAdds } from "./accumulator.ts";
import { Groups, partialOf, type Piece } from "./groups.ts";
import { KeyTable } from "./key_table.ts";

/** Few enough that the loop stays small and is optimised. */
export const AGGREGATES_PER_LOOP = 8;

const distinctIds = scratchSpace();

/** Folds selected rows into their groups' slots. */
export type Folder = (selection: Selection, evaluation: Evaluation, target: FoldTarget) => void;

export function inLoops(accumulators: readonly Accumulator[]): Accumulator[][] {
  return Array.from(
    { length: Math.ceil(accumulators.length / AGGREGATES_PER_LOOP) },
    (_, i) => accumulators.slice(i * AGGREGATES_PER_LOOP, (i + 1) * AGGREGATES_PER_LOOP),
  );
}

/** An aggregate node, compiled. Its input's filters and projections are not part of it. */
export class Aggregation {
  readonly keyFields: readonly Field[];
  readonly accumulators: Accumulator[] = [];
  /** Those of a partial. While rows are being added, one more slot follows: the tally of each group's rows. */
  readonly slotTypes: Type[] = [];
  readonly #keysOf: (selection: Selection, evaluation: Evaluation) => Selection;
  readonly #folders: readonly Folder[];
  readonly #distinctFolders: readonly ((groups: Groups) => Folder)[];

  constructor({ fields, keys, aggregates }: AggregatePlan) {
    this.keyFields = fields.slice(0, keys.length);
    this.#keysOf = compileView(keys);
    for (const call of aggregates) {
      const accumulator = new Accumulator(call, this.slotTypes.length, keys.length);
      this.accumulators.push(accumulator);
      this.slotTypes.push(...accumulator.slotTypes);
    }
    this.#distinctFolders = this.accumulators.filter(({ call }) => call.distinct).map(compileDistinct);
    const loops = inLoops(this.accumulators.filter(({ call }) => !call.distinct));
    this.#folders = loops.map((accumulators, i) =>
      compileFold(accumulators.flatMap(({ call }) => call.operands), (writer) => {
        writeAdds(writer, accumulators);
        if (i > 0 || !this.accumulators.some(({ sharesTally }) => sharesTally)) return;
        const tally = writer.once(`target.slots[${this.slotTypes.length}]`);
        if (keys.length > 0) writer.line(countRow(`${tally}[group]`));
        else writer.after(`${tally}[0] += count;`);
      })
    );
  }

  /** New groups, and the way to add rows to them. */
  start(): { groups: Groups; add(selection: Selection, evaluation: Evaluation): void } {
    const groups = new Groups(this.keyFields, [...this.slotTypes, "number"]);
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

  /** The partial for groups that rows have been added to. It uses up the piece. */
  partial({ keys, state }: Piece): Batch {
    const numbersAt = (slot: number): Float64Array => (state[slot] as FlatColumn).values as Float64Array;
    const tally = numbersAt(this.slotTypes.length);
    for (const { sharesTally, firstSlot } of this.accumulators) if (sharesTally) addEach(numbersAt(firstSlot), tally);
    return partialOf({ keys, state: state.slice(0, -1) });
  }

  /** The node's output for a partial's groups. */
  *finish(partial: Batch): Work<Batch> {
    const columns = partial.columns.slice(0, this.keyFields.length);
    for (const accumulator of this.accumulators) columns.push(yield* accumulator.finish(partial));
    return { length: partial.length, columns };
  }
}

function addEach(counts: Float64Array, more: Float64Array): void {
  for (let i = 0; i < counts.length; i++) counts[i] += more[i];
}

/** Folds in only the rows whose operands are new to their group. */
function compileDistinct(accumulator: Accumulator): (owner: Groups) => Folder {
  const { operands } = accumulator.call, types = operands.map(({ type }) => type);
  const project = compileColumns(operands), projected = columnReferences(types);
  const fold = compileFold(projected, (writer) => accumulator.prepareAdd(writer, projected)());
  return (owner) => {
    const isGrouped = accumulator.keyCount > 0, seen = new KeyTable(isGrouped ? [...types, "integer"] : types);
    return (selection, evaluation, { groups, slots }) => {
      const { length, columns } = project(selection, evaluation);
      const keys = isGrouped ? [...columns, flatColumn("integer", groups.subarray(0, length))] : columns;
      const before = seen.bytes;
      const added = seen.assign(selectAll({ length, columns: keys }), distinctIds(length));
      owner.heldBytes += seen.bytes - before;
      fold(added, evaluation, { groups: added.rows.map((row) => groups[row]), slots });
    };
  };
}
