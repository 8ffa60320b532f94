import * as z from "zod";
import { type Batch, batchBytes, sliceBatch } from "../../engine/batch.ts";
import { valueAt } from "../../engine/column.ts";
import { duration } from "../../engine/duration.ts";
import { MemoryBudget } from "../../engine/memory.ts";
import type { PrepareContext, StepIo } from "../../engine/step.ts";
import type { Value } from "../../engine/types.ts";
import { comparator } from "../../engine/values/compare.ts";
import { findField } from "../fields.ts";

export const groupOption = z.strictObject({
  rows: z.int().min(0).optional().describe("A run for this many rows; 0 is one run for all."),
  field: z.string().min(1).optional().describe("A run for each stretch of rows with one value in this field."),
  time: duration.optional().describe("A run for the rows that come within this time of a group's first."),
}).refine((group) => Object.keys(group).length === 1, "A group takes one of rows, field and time")
  .default({ rows: 1 }).describe("Which rows share a run. By default, each has its own.");

/** Cuts a step's input into groups, none of them empty. */
export type Grouping = (io: StepIo) => AsyncIterable<readonly Batch[]>;

export function groupingOf({ rows, field, time }: z.output<typeof groupOption>, context: PrepareContext): Grouping {
  if (time !== undefined) return (io) => byTime(io, time);
  if (field === undefined) return (io) => byCount(io, rows || Infinity);
  const index = findField(context, field, ["group", "field"]);
  return (io) => byField(io, index);
}

/** The rows of the group that is still open. */
class OpenGroup implements Disposable {
  rows = 0;
  #batches: Batch[] = [];
  readonly #memory?: MemoryBudget;

  constructor({ memory }: StepIo) {
    this.#memory = memory && new MemoryBudget(Infinity, memory);
  }

  add(batch: Batch): void {
    if (batch.length === 0) return;
    this.#memory?.reserve(batchBytes(batch));
    this.#batches.push(batch);
    this.rows += batch.length;
  }

  close(): Batch[] {
    const batches = this.#batches;
    this.#batches = [];
    this.rows = 0;
    this.#memory?.resize(0);
    return batches;
  }

  [Symbol.dispose](): void {
    this.close();
  }
}

async function* byCount(io: StepIo, size: number): AsyncGenerator<Batch[]> {
  using group = new OpenGroup(io);
  for await (const batch of io.input) {
    for (let start = 0; start < batch.length;) {
      const end = Math.min(batch.length, start + size - group.rows);
      group.add(sliceBatch(batch, start, end));
      start = end;
      if (group.rows === size) yield group.close();
    }
  }
  if (group.rows > 0) yield group.close();
}

async function* byField(io: StepIo, index: number): AsyncGenerator<Batch[]> {
  using group = new OpenGroup(io);
  let current: Value = null;
  for await (const batch of io.input) {
    const column = batch.columns[index], compare = comparator(column.type);
    let start = 0;
    for (let row = 0; row < batch.length; row++) {
      const value = valueAt(column, row);
      if (value === null || current === null ? value === current : compare(value, current) === 0) continue;
      group.add(sliceBatch(batch, start, row));
      [start, current] = [row, value];
      if (group.rows > 0) yield group.close();
    }
    group.add(sliceBatch(batch, start));
  }
  if (group.rows > 0) yield group.close();
}

async function* byTime(io: StepIo, ms: number): AsyncGenerator<Batch[]> {
  using group = new OpenGroup(io);
  const input = io.input[Symbol.asyncIterator]();
  let isDue = false, cancel = (): void => {}, wake = (): void => {};
  try {
    for (;;) {
      const reading = input.next();
      if (group.rows > 0) {
        await new Promise<void>((resolve) => {
          wake = resolve;
          if (isDue) resolve();
          reading.then(() => resolve(), () => resolve());
        });
        if (isDue) yield group.close();
      }
      const { done, value } = await reading;
      if (done) break;
      if (group.rows === 0) {
        isDue = false;
        cancel = io.clock.after(ms, () => (isDue = true, wake()));
      }
      group.add(value);
    }
  } finally {
    cancel();
  }
  if (group.rows > 0) yield group.close();
}
