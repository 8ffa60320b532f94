import { type Batch, batchBytes, pickColumns } from "../batch.ts";
import { type Column, flatColumn } from "../column.ts";
import { compileLoop, type Loop } from "../compiler/loop.ts";
import { type LoopWriter, NEVER } from "../compiler/loop_writer.ts";
import { gather, scratchSpace, type Selection } from "../compiler/selection.ts";
import type { Evaluation, Expression } from "../expression.ts";
import { type Accumulator, countRow, writeAdds } from "./accumulator.ts";
import { AGGREGATES_PER_LOOP, type Aggregation } from "./aggregation.ts";
import type { Piece } from "./groups.ts";

// Groups whose keys are dictionary codes or close integers need no table: a row's keys say where its group's state is.

/** A cell is a possible group. Their number is held to this many for each row of the first batch. */
const CELLS_PER_ROW = 16;

/** The values of one key that have a place: `base` and those after it, and in the last place NULL. */
interface Axis {
  readonly base: number;
  readonly places: number;
  readonly dictionary?: readonly string[];
}

/**
 * The slots whose items lie side by side in each array of state, so that a row touches memory once. Counts that share
 * the tally change only at a NULL, so they are kept out of the way.
 */
type Layout = readonly [busy: readonly number[], quiet: readonly number[]];

interface DirectTarget {
  readonly axes: readonly Axis[];
  readonly state: readonly Float64Array[];
  /** Where the loop lists each new group's first row, and its cell. */
  readonly firstRows: Int32Array;
  readonly newCells: Int32Array;
}

/** Gives the number of new groups. */
type DirectFold = Loop<DirectTarget, number>;

type KeyColumn = Expression & { kind: "column" };

/** The way to start direct groups for a first batch, if the aggregate and then that batch's keys allow it. */
export function compileDirectGroups(
  keys: readonly Expression[],
  { accumulators, slotTypes }: Aggregation,
): (first: Batch) => DirectGroups | undefined {
  const foldsInOneLoop = accumulators.length <= AGGREGATES_PER_LOOP && accumulators.every(({ call }) => !call.distinct);
  const holdsNumbers = slotTypes.every((type) => type === "number");
  if (keys.length === 0 || !keys.every((key) => key.kind === "column") || !foldsInOneLoop || !holdsNumbers) {
    return () => undefined;
  }
  const quiet = accumulators.flatMap(({ sharesTally, firstSlot }) => sharesTally ? [firstSlot] : []);
  const layout: Layout = [[...slotTypes.keys(), slotTypes.length].filter((slot) => !quiet.includes(slot)), quiet];
  const fold = compileDirectFold(keys, accumulators, layout), indexes = keys.map(({ index }) => index);
  return (first) => {
    const axes = indexes.map((index) => axisFor(first.columns[index]));
    if (!axes.every((axis) => axis !== undefined)) return undefined;
    const cells = axes.reduce((product, { places }) => product * places, 1);
    return cells <= CELLS_PER_ROW * first.length ? new DirectGroups(fold, indexes, axes, layout, cells) : undefined;
  };
}

/** A new group is one whose tally of rows is 0. */
function compileDirectFold(
  keys: readonly KeyColumn[],
  accumulators: readonly Accumulator[],
  layout: Layout,
): DirectFold {
  return compileLoop([...keys, ...accumulators.flatMap(({ call }) => call.operands)], (writer) => {
    const cell = keys.map((key, i) => writePlace(writer, key, `target.axes[${i}]`))
      .reduce((cell, place, i) =>
        `(Math.imul(${cell}, ${writer.once(`target.axes[${i}].places | 0`)}) + ${place} | 0)`
      );
    const group = writer.bind(cell), starts = layout.map(({ length }) => writer.bind(`Math.imul(${group}, ${length})`));
    const arrays = layout.map((_, i) => writer.once(`target.state[${i}]`));
    const stateItem = (slot: number): string => {
      const i = layout.findIndex((slots) => slots.includes(slot));
      return `${arrays[i]}[${starts[i]} + ${layout[i].indexOf(slot)} | 0]`;
    };
    writeAdds(writer, accumulators, stateItem);
    const tally = stateItem(layout[0].at(-1)!);
    const firstRows = writer.once("target.firstRows"), newCells = writer.once("target.newCells");
    writer.before("let found = 0;");
    writer.line(
      `if (${tally} === 0) { ${firstRows}[found] = row; ${newCells}[found] = ${group}; found = found + 1 | 0; }`,
    );
    writer.line(countRow(tally));
    writer.after("return found;");
  });
}

function writePlace(writer: LoopWriter, { index }: KeyColumn, axis: string): string {
  const { value, isNull } = writer.column(index);
  const place = writer.columns[index].encoding === "dictionary"
    ? `${writer.once(`columns[${index}].codes`)}[row]`
    : `(${value} - ${writer.once(`${axis}.base | 0`)} | 0)`;
  return isNull === NEVER ? place : `(${isNull} ? ${writer.once(`${axis}.places - 1 | 0`)} : ${place})`;
}

/** The least and greatest code or integer that a column can hold, if they are known. */
function extentOf(column: Column): { least: number; greatest: number; dictionary?: readonly string[] } | undefined {
  if (column.encoding === "dictionary") {
    return { least: 0, greatest: column.dictionary.length - 1, dictionary: column.dictionary };
  }
  return column.encoding === "flat" && column.values instanceof Int32Array ? column.zones : undefined;
}

/** Leaves room for the values that later batches are likely to add. */
function axisFor(column: Column): Axis | undefined {
  const extent = extentOf(column);
  if (!extent || extent.least > extent.greatest) return undefined;
  const { least, greatest, dictionary } = extent, margin = Math.ceil((greatest - least + 1) / 16);
  const base = dictionary ? 0 : Math.max(least - margin, -(2 ** 31));
  return { base, places: greatest + margin - base + 2, dictionary };
}

function fits(column: Column, { base, places, dictionary }: Axis): boolean {
  const extent = extentOf(column);
  return extent !== undefined && extent.dictionary === dictionary && extent.least >= base &&
    extent.greatest < base + places - 1;
}

const firstRows = scratchSpace(), newCells = scratchSpace();

export class DirectGroups {
  readonly #state: readonly Float64Array[];
  /** The keys and cells of the groups, in the order that they appeared. */
  readonly #found: { keys: Batch; cells: Int32Array }[] = [];
  /** About how much memory the groups take. */
  bytes: number;

  constructor(
    private readonly fold: DirectFold,
    private readonly keyIndexes: readonly number[],
    private readonly axes: readonly Axis[],
    private readonly layout: Layout,
    cells: number,
  ) {
    this.#state = layout.map(({ length }) => new Float64Array(cells * length));
    this.bytes = 8 * cells * layout.flat().length;
  }

  /** Returns false, and adds nothing, unless every key of the batch has a place. */
  add(selection: Selection, evaluation: Evaluation): boolean {
    const { axes } = this, state = this.#state, keys = pickColumns(selection.batch, this.keyIndexes);
    if (!axes.every((axis, i) => fits(keys.columns[i], axis))) return false;
    const rows = firstRows(selection.count), cells = newCells(selection.count);
    const count = this.fold(selection, evaluation, { axes, state, firstRows: rows, newCells: cells });
    if (count === 0) return true;
    const added = gather({ batch: keys, rows, count });
    this.#found.push({ keys: added, cells: cells.slice(0, count) });
    this.bytes += batchBytes(added) + 4 * count;
    return true;
  }

  *pieces(): Generator<Piece> {
    for (const { keys, cells } of this.#found) {
      const state: Column[] = [];
      this.layout.forEach((slots, i) =>
        slots.forEach((slot, offset) => state[slot] = itemsOf(this.#state[i], cells, slots.length, offset))
      );
      yield { keys, state };
    }
  }
}

function itemsOf(state: Float64Array, cells: Int32Array, width: number, offset: number): Column {
  const values = new Float64Array(cells.length);
  for (let i = 0; i < cells.length; i++) values[i] = state[cells[i] * width + offset];
  return flatColumn("number", values);
}
