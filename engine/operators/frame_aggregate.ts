import { type Column, valueAt } from "../column.ts";
import type { MemoryBudget } from "../memory.ts";
import type { Work } from "../pacer.ts";
import type { AggregateCall } from "../plan.ts";
import type { Type, Value } from "../types.ts";
import { growSlot, type Slot } from "./accumulator.ts";
import { type AggregateOverload, overloadOfCall } from "./aggregates.ts";
import { FrameMiddle, MIDDLE_BYTES_PER_ROW } from "./frame_median.ts";
import type { WindowValues } from "./window.ts";
import type { WindowInput } from "./window_functions.ts";

/** An aggregate's folds as functions. A state is one index into all the slots. */
interface Folds {
  clear(slots: Slot[], state: number): void;
  add(slots: Slot[], state: number, operands: readonly Column[], row: number): void;
  merge?(slots: Slot[], state: number, later: number): void;
  finish(slots: Slot[], state: number): Value;
}

function compileFolds(
  { state, add, merge, finish, required, empty = null }: AggregateOverload,
  operandCount: number,
): Folds {
  const constants: unknown[] = [], use = (constant: unknown): string => `constants[${constants.push(constant) - 1}]`;
  const types = ["number", ...state], items = types.map((_, i) => `slots[${i}][state]`);
  const operands = Array.from({ length: operandCount }, (_, i) => `operand${i}`),
    others = types.map((_, i) => `other${i}`);
  const reads = operands.map((name, i) => `const ${name} = ${use(valueAt)}(operands[${i}], row);`).join("");
  const skips = (required?.map((i) => operands[i]) ?? operands).map((name) => `if (${name} === null) return;`).join("");
  const adding = `${reads} ${skips} { ${add(items, operands, use)} } ${items[0]} += 1;`;
  const merging = merge && `
    ${others.map((name, i) => `const ${name} = slots[${i}][later];`).join("")}
    if (other0 !== 0) { { ${merge(items, others.slice(1), use)} } ${items[0]} += other0; }`;
  const source = `"use strict"; return {
    clear(slots, state) { ${items.map((item, i) => `${item} = ${types[i] === "number" ? 0 : null};`).join("")} },
    add(slots, state, operands, row) { ${adding} },
    ${merging ? `merge(slots, state, later) { ${merging} },` : ""}
    finish: (slots, state) => ${items[0]} === 0 ? ${use(empty)} : ${use(finish)}(${items}),
  };`;
  return new Function("constants", source)(constants);
}

export function compileFrameAggregate(call: AggregateCall): (input: WindowInput, memory: MemoryBudget) => WindowValues {
  const overload = overloadOfCall(call);
  const folds = compileFolds(overload, call.operands.length);
  const types: Type[] = ["number", ...overload.state];
  return (input, memory) => {
    if (call.name === "median") return medians(folds, types, input, memory);
    const frames = new SlidingState(folds, types, input, memory);
    return (from, to) => frames.values(from, to);
  };
}

function medians(folds: Folds, types: readonly Type[], input: WindowInput, memory: MemoryBudget): WindowValues {
  const slots = types.map((type) => growSlot(type, 1)), { operands, rows: { length } } = input;
  let middle: FrameMiddle | undefined, steps = 0;
  memory.reserve(MIDDLE_BYTES_PER_ROW * length);
  return function* (from, to): Work<Value[]> {
    middle ??= yield* FrameMiddle.of(operands[0], length);
    const values: Value[] = [];
    for (let row = from; row < to; row++) {
      const start = input.start(row), end = Math.max(input.end(row), start);
      do if (++steps % FOLDS_PER_TURN === 0) yield; while (middle.step(start, end));
      folds.clear(slots, 0);
      for (const other of middle.rows()) folds.add(slots, 0, operands, other);
      values.push(folds.finish(slots, 0));
    }
    return values;
  };
}

const BACK = 0, COMBINED = 1, FIRST_SUFFIX = 2;

/** A frame this short is folded afresh, from its first row on, which also rounds as PostgreSQL does. */
const SHORT_FRAME = 16;
const FOLDS_PER_TURN = 2048;
const OBJECT_BYTES = 64;

/**
 * Aggregates frames that move forward, in constant time for each row and without ever subtracting. A frame's older rows,
 * before `#middle`, have a state for each suffix; its newer rows share one. When the older rows run out, the newer
 * ones become them.
 */
class SlidingState {
  readonly #slots: Slot[] = [];
  #start = 0;
  #middle = 0;
  #end = 0;
  #result: Value;
  #folded = 0;
  /** Charged for the texts in the latest batch of values, each of which may be as long as its frame. */
  #textBytes = 0;
  /** An aggregate that keeps its values goes through them all to finish, so it gains nothing by merging. */
  readonly #keepsValues: boolean;

  constructor(
    readonly folds: Folds,
    readonly types: readonly Type[],
    readonly input: WindowInput,
    readonly memory: MemoryBudget,
  ) {
    this.#keepsValues = types.includes("collection");
    this.#reserve(FIRST_SUFFIX);
    this.#result = folds.finish(this.#slots, BACK);
  }

  *values(from: number, to: number): Work<Value[]> {
    const values: Value[] = [];
    this.memory.release(this.#textBytes);
    this.#textBytes = 0;
    for (let row = from; row < to; row++) {
      const start = this.input.start(row), end = Math.max(this.input.end(row), start);
      if (start !== this.#start || end !== this.#end) {
        if (this.#moveStart(start, end)) yield* this.#foldSuffixes(start, end);
        while (this.#extend(end)) yield;
        this.#result = this.#finish();
        if (this.#keepsValues) this.#folded += end - start;
        if (typeof this.#result === "string") this.#chargeText(this.#result.length);
      }
      values.push(this.#result);
      if (this.#turnIsOver(1)) yield;
    }
    return values;
  }

  #chargeText(length: number): void {
    this.memory.reserve(length);
    this.#textBytes += length;
    this.#folded += length >> 6;
  }

  #turnIsOver(folds: number): boolean {
    if ((this.#folded += folds) < FOLDS_PER_TURN) return false;
    this.#folded = 0;
    return true;
  }

  /** Returns whether the frame needs new suffixes. */
  #moveStart(start: number, end: number): boolean {
    const forward = start >= this.#start && end >= this.#end, overlaps = start < this.#end;
    this.#start = start;
    if (forward && start <= this.#middle) return false;
    this.folds.clear(this.#slots, BACK);
    const slides = overlaps && end - start > SHORT_FRAME && this.folds.merge !== undefined && !this.#keepsValues;
    this.#middle = this.#end = slides ? end : start;
    return slides;
  }

  /** Adds newer rows up to `end`. Returns true if it stopped for a pause. */
  #extend(end: number): boolean {
    const from = this.#end, to = this.#end = Math.min(end, from + FOLDS_PER_TURN);
    for (let row = from; row < to; row++) this.folds.add(this.#slots, BACK, this.input.operands, row);
    return this.#turnIsOver(to - from);
  }

  *#foldSuffixes(start: number, end: number): Work {
    const { folds } = this, slots = this.#slots;
    this.#reserve(FIRST_SUFFIX + end - start);
    for (let row = end - 1; row >= start; row--) {
      const state = this.#suffix(row);
      folds.clear(slots, state);
      folds.add(slots, state, this.input.operands, row);
      if (state > FIRST_SUFFIX) folds.merge!(slots, state, state - 1);
      if (this.#turnIsOver(1)) yield;
    }
  }

  #suffix(row: number): number {
    return FIRST_SUFFIX + this.#middle - 1 - row;
  }

  #finish(): Value {
    const { folds } = this, slots = this.#slots;
    if (this.#start === this.#middle) return folds.finish(slots, BACK);
    folds.clear(slots, COMBINED);
    folds.merge!(slots, COMBINED, this.#suffix(this.#start));
    folds.merge!(slots, COMBINED, BACK);
    return folds.finish(slots, COMBINED);
  }

  #reserve(states: number): void {
    const added = states - (this.#slots[0]?.length ?? 0);
    if (added <= 0) return;
    this.memory.reserve(added * this.types.reduce((sum, type) => sum + (type === "number" ? 8 : OBJECT_BYTES), 0));
    this.types.forEach((type, i) => this.#slots[i] = growSlot(type, states, this.#slots[i]));
  }
}
