import * as z from "zod";
import { type Batch, pickColumns, rowAt, splitBatch, takeRows } from "../../engine/batch.ts";
import { columnOf } from "../../engine/column.ts";
import { selectAll } from "../../engine/compiler/selection.ts";
import { isDataError, SamovarError } from "../../engine/errors.ts";
import { KeyTable } from "../../engine/operators/key_table.ts";
import { mapChecked } from "../../engine/problems.ts";
import { otherRows } from "../../engine/sift.ts";
import { defineStep, type StepIo, type StepState } from "../../engine/step.ts";
import type { Field, Int64 } from "../../engine/types.ts";
import { keyOfValues } from "../../engine/values/key.ts";
import { addInt64, int64, multiplyInt64 } from "../../engine/values/int64.ts";
import { findField, requireDistinct } from "../fields.ts";
import { memoryOf } from "../plan.ts";

const MAX_KEYS = 1_000_000;
/** What a counter takes besides its key. */
const COUNTER_BYTES = 120;

const integer = z.union([z.int(), z.int64()], "expected a whole number of at most 64 bits");

export const sequence = defineStep({
  type: "sequence",
  description: "Adds an integer field that numbers the rows. In a stream, also in a child, the numbers go on from " +
    "batch to batch, and a batch that is tried again gets the same ones. They begin anew when the stream restarts.",
  example: `name: numbered
type: sequence
field: reading_number
by: [device]`,
  options: z.strictObject({
    field: z.string().min(1).describe("The name of the new field."),
    start: integer.default(1).describe("The first number."),
    step: integer.refine((step) => Number(step) !== 0, "must not be 0").default(1).describe("What is added each time."),
    limit: integer.optional().describe(
      "Where the next number would pass this, it begins again. One behind `start` is never met.",
    ),
    perBatch: z.boolean().default(false).describe("In a consumer's child, begins again with each batch."),
    counter: z.string().min(1).optional().describe(
      "Steps that name the same counter share it, so no number is given twice in a run. Not after a consumer.",
    ),
    by: z.array(z.string()).default([]).describe(
      "Counts apart for each value of these fields. Past 1,000,000 values, rows with a new one are rejected.",
    ),
  }),
  input: "required",
  prepare({ field, start, step, limit, perBatch, counter, by }, context) {
    const keys = mapChecked(by, (name, i) => findField(context, name, ["by", i]));
    const { input } = context, fields: Field[] = [...input, { name: field, type: "integer" }];
    requireDistinct(context, fields.map(({ name }) => name), () => ["field"]);
    const [first, increment] = [start, step].map((value) => int64(BigInt(value)));
    const span = BigInt(limit ?? start) - BigInt(start);
    const period = span * BigInt(step) > 0n ? Number(span / BigInt(step)) + 1 : Infinity;
    const numberAt = (count: number): Int64 => addInt64(first, multiplyInt64(increment, count % period));
    const goesOn = !perBatch || context.inputs[0].endless;
    if (counter !== undefined && (keys.length > 0 || context.inputs[0].endless)) {
      throw context.problem(["counter"], 'A shared counter lasts for one run, and takes no "by" or endless input');
    }
    return {
      fields,
      needs: (wanted) => [[...keys, ...[...wanted()].filter((column) => column < input.length)]],
      async run(io) {
        using memory = memoryOf(io);
        using counters = counter !== undefined
          ? sharedCounter(io, counter)
          : new Counters(keys.map((key) => input[key]), goesOn ? await io.state() : new Map());
        for await (const batch of io.input) {
          for (const piece of splitBatch(batch)) {
            await emitNumbered(io, piece, counters.count(pickColumns(piece, keys)), numberAt);
            memory.resize(counters.bytes);
          }
        }
      },
    };
  },
});

const sharedCounters = new WeakMap<object, Map<string, Counters>>();

function sharedCounter({ evaluation }: StepIo, name: string): Counters {
  const ofRun = sharedCounters.get(evaluation) ?? new Map<string, Counters>();
  sharedCounters.set(evaluation, ofRun);
  if (!ofRun.has(name)) ofRun.set(name, new Counters([], new Map()));
  return ofRun.get(name)!;
}

/** How many rows each key has had. The state is touched once for each key, not for each row. */
class Counters implements Disposable {
  readonly #table: KeyTable;
  /** By key id; absent for a key that came when there was no room. */
  readonly #counters: ({ readonly key: string; count: number } | undefined)[] = [];

  constructor(private readonly fields: readonly Field[], private readonly state: StepState) {
    this.#table = new KeyTable(fields.map(({ type }) => type));
  }

  get bytes(): number {
    return 2 * this.#table.bytes + COUNTER_BYTES * this.#counters.length;
  }

  /** For each row, how many with its key came before; -1 if it has no counter. */
  count(keys: Batch): Float64Array {
    const ids = new Int32Array(keys.length), counts = new Float64Array(keys.length);
    const added = this.#table.assign(selectAll(keys), ids);
    for (const row of added.rows.subarray(0, added.count)) {
      const key = keyOfValues(rowAt(keys, row), this.fields);
      if (this.state.get(key) === undefined && this.state.size < MAX_KEYS) this.state.set(key, 0);
      const count = this.state.get(key);
      this.#counters.push(typeof count === "number" ? { key, count } : undefined);
    }
    for (let row = 0; row < ids.length; row++) {
      const counter = this.#counters[ids[row]];
      counts[row] = counter ? counter.count++ : -1;
    }
    return counts;
  }

  /** Saves the counts, also when readers stop the step early: the numbers that they took must not be given again. */
  [Symbol.dispose](): void {
    for (const counter of this.#counters) if (counter) this.state.set(counter.key, counter.count);
  }
}

async function emitNumbered(
  io: StepIo,
  batch: Batch,
  counts: Float64Array,
  numberAt: (count: number) => Int64,
): Promise<void> {
  const numbers: Int64[] = [], failed: number[] = [], reasons: string[] = [];
  for (let row = 0; row < counts.length; row++) {
    try {
      if (counts[row] < 0) throw new SamovarError("out_of_range", `A sequence counts at most ${MAX_KEYS} keys apart`);
      numbers.push(numberAt(counts[row]));
    } catch (error) {
      if (!isDataError(error)) throw error;
      failed.push(row);
      reasons.push(error.message);
    }
  }
  if (failed.length > 0) await io.reject(takeRows(batch, new Int32Array(failed)), reasons);
  const { length, columns } = failed.length > 0 ? takeRows(batch, otherRows(failed, batch.length)) : batch;
  await io.emit({ length, columns: [...columns, columnOf("integer", numbers)] });
}
