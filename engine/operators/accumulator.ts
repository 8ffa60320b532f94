import type { Batch } from "../batch.ts";
import { type Column, columnOf, flatColumn, valueAt } from "../column.ts";
import { writeExpression } from "../compiler/expression_writer.ts";
import { compileLoop, type Loop } from "../compiler/loop.ts";
import { anyNull, type LoopWriter, NEVER } from "../compiler/loop_writer.ts";
import { writeColumn } from "../compiler/projection.ts";
import { selectAll } from "../compiler/selection.ts";
import type { Expression } from "../expression.ts";
import type { Work } from "../pacer.ts";
import type { AggregateCall } from "../plan.ts";
import type { Type, Value } from "../types.ts";
import { type AggregateOverload, type Fold, overloadOfCall, plus } from "./aggregates.ts";

/** One item of an aggregate's state, by group id. */
export type Slot = Float64Array | Value[];

export interface FoldTarget {
  /** The group of each selected row. */
  readonly groups: Int32Array;
  /** Every aggregate's slots. */
  readonly slots: readonly Slot[];
}

/** Code for the current group's item of a slot. */
type StateItem = (slot: number) => string;

/** An aggregate call, and where its state lies among all the slots. */
export class Accumulator {
  readonly overload: AggregateOverload;
  /** The count comes first. */
  readonly slotTypes: readonly Type[];
  /** The slots as columns of a partial, in which they follow the keys. */
  readonly partialColumns: readonly Expression[];
  /** Its count is then short by the tally of its group's rows, which is added when a partial is made. */
  readonly sharesTally: boolean;
  readonly #finishAtOnce: Loop<void, Column>;

  constructor(readonly call: AggregateCall, readonly firstSlot: number, readonly keyCount: number) {
    this.overload = overloadOfCall(call);
    this.sharesTally = Boolean(this.overload.sharesTally) && !call.distinct;
    this.slotTypes = ["number", ...this.overload.state];
    this.partialColumns = columnReferences(this.slotTypes, keyCount + firstSlot);
    this.#finishAtOnce = compileLoop(this.partialColumns, (writer) => this.#writeFinish(writer));
  }

  /** The result for each group of a partial. */
  *finish(partial: Batch): Work<Column> {
    const { finishInTurns, empty = null } = this.overload;
    if (!finishInTurns) return this.#finishAtOnce(selectAll(partial), undefined);
    const [counts, ...state] = partial.columns.slice(this.keyCount + this.firstSlot).slice(0, this.slotTypes.length);
    const results: Value[] = [];
    for (let group = 0; group < partial.length; group++) {
      const isEmpty = valueAt(counts, group) === 0;
      results.push(isEmpty ? empty : yield* finishInTurns(...state.map((column) => valueAt(column, group))));
    }
    return columnOf(this.call.type, results);
  }

  /** Writes what adding the current row needs first, and returns the way to write the rest, which stores. */
  prepareAdd(writer: LoopWriter, expressions: readonly Expression[], stateItem?: StateItem): () => void {
    const operands = expressions.map((operand) => writeExpression(writer, operand));
    const state = this.#state(writer, stateItem), { add, usual, required = [...operands.keys()] } = this.overload;
    const inputs = operands.map(({ value, isNull }, i) => required.includes(i) ? value : `${isNull} ? null : ${value}`);
    const skipped = anyNull(required.map((i) => operands[i]));
    const quickAdd = usual?.(writer, state, writer.bindQuick(`${skipped} ? 0 : ${inputs[0]}`));
    return () => {
      writer.line(`if (!${skipped}) {`);
      const values = inputs.map((input) => writer.bind(input, usual ? "0" : input));
      writer.line(add(state, values, writer.use), quickAdd);
      if (!this.sharesTally) writer.line(`${countRow(state[0])} }`);
      else writer.line(skipped === NEVER ? "}" : `} else ${state[0]} -= 1;`);
    };
  }

  /** Writes the statements that merge the current row of a partial into its group. */
  writeMerge(writer: LoopWriter, merge: Fold): void {
    const [count, ...later] = this.#readPartial(writer), state = this.#state(writer);
    writer.line(`if (${count} !== 0) {`);
    const values = later.map((item) => writer.bind(item));
    writer.line(`${merge(state, values, writer.use)}\n${state[0]} += ${count}; }`);
  }

  #state(writer: LoopWriter, stateItem: StateItem = (slot) => this.#stateItem(writer, slot)): string[] {
    return this.slotTypes.map((_, i) => stateItem(this.firstSlot + i));
  }

  /** A lone group's state stays in variables during the loop, so that no row waits for the last one's store. */
  #stateItem(writer: LoopWriter, index: number): string {
    const slot = writer.once(`target.slots[${index}]`);
    if (this.keyCount > 0) return `${slot}[group]`;
    const variable = writer.name();
    writer.before(`let ${variable} = ${slot}[0];`);
    writer.after(`${slot}[0] = ${variable};`);
    return variable;
  }

  #writeFinish(writer: LoopWriter): void {
    const { finish, empty = null } = this.overload, state = this.#readPartial(writer);
    writer.line(`// ${this.call.name}(${this.overload.parameters})`);
    const value = writer.bind(`${state[0]} === 0 ? ${writer.use(empty)} : ${writer.use(finish)}(${state})`);
    writeColumn(writer, this.call.type, { value, isNull: `${value} === null` });
  }

  #readPartial(writer: LoopWriter): string[] {
    return this.partialColumns.map((column) => writeExpression(writer, column).value);
  }
}

/** Writes the statements that add the current row to its group, for each aggregate. */
export function writeAdds(writer: LoopWriter, accumulators: readonly Accumulator[], stateItem?: StateItem): void {
  const stores = accumulators.map((accumulator) =>
    accumulator.prepareAdd(writer, accumulator.call.operands, stateItem)
  );
  for (const store of stores) store();
}

export function countRow(count: string): string {
  return `${count} = ${plus(count, "1")};`;
}

export function columnReferences(types: readonly Type[], firstIndex = 0): Expression[] {
  return types.map((type, i) => ({ kind: "column", type, index: firstIndex + i }));
}

/** A loop in which `group` is the current row's group. */
export function compileFold(reads: readonly Expression[], write: (writer: LoopWriter) => void): Loop<FoldTarget, void> {
  return compileLoop(reads, (writer) => {
    writer.line(`const group = ${writer.once("target.groups")}[position];`);
    write(writer);
  });
}

/** A slot with room for `capacity` groups, holding what `old` held. */
export function growSlot(type: Type, capacity: number, old?: Slot): Slot {
  if (type !== "number") {
    const values = (old ?? []) as Value[];
    while (values.length < capacity) values.push(null);
    return values;
  }
  const values = new Float64Array(capacity);
  if (old) values.set(old as Float64Array);
  return values;
}

/** A copy of the slot for groups `start` to `end`. */
export function slotColumn(type: Type, slot: Slot, start: number, end: number): Column {
  return Array.isArray(slot) ? columnOf(type, slot.slice(start, end)) : flatColumn(type, slot.slice(start, end));
}
