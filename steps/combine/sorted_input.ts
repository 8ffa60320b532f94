// Walking through sorted inputs side by side.
import * as z from "zod";
import { type Batch, BATCH_ROWS, concatBatches, takeRows } from "../../engine/batch.ts";
import { quoted, SamovarError } from "../../engine/errors.ts";
import { takeRowsOrNull } from "../../engine/operators/join_table.ts";
import { describeRow } from "../../engine/runner/rejected.ts";
import type { PrepareContext, StepIo } from "../../engine/step.ts";
import type { Field, Value } from "../../engine/types.ts";
import { withSharedPayloads } from "../columns.ts";
import { keyComparator, keyReader, type OrderKey } from "../ordering.ts";

const MAX_BATCHES_HELD = 16;

export const checkOrderOption = z.boolean().default(true).describe(
  "Fails at a row that is out of order. If false, such a row is taken as it comes, as Pentaho does.",
);

/** The row that one input has got to. */
export interface Cursor {
  /** Absent at the end of the input. */
  key?: Value[];
  batch: Batch;
  row: number;
  /** Moves to the next row. It gives a promise only when it has to read, so that nothing awaits for each row. */
  advance(): Promise<void> | undefined;
}

/** Opens cursors on one of a step's inputs, at its first row. */
export function cursorOpener(
  context: PrepareContext,
  input: number,
  keys: readonly OrderKey[],
  checkOrder: boolean,
): (io: StepIo) => Promise<Cursor> {
  const { step, fields } = context.inputs[input], keysOf = keyReader(keys), compare = keyComparator(keys);
  return async (io) => {
    const batches = io.inputs[input][Symbol.asyncIterator]();
    let rowKeys: Value[][] = [];
    const moveTo = (row: number): undefined => {
      if (checkOrder && cursor.key && compare(cursor.key, rowKeys[row]) > 0) {
        const shown = describeRow(fields, cursor.batch, row);
        throw new SamovarError("invalid_value", `The rows of ${quoted(step)} are out of order at (${shown})`);
      }
      cursor.key = rowKeys[cursor.row = row];
    };
    const read = async (): Promise<void> => {
      const { done, value } = await batches.next();
      if (done) return cursor.key = undefined;
      cursor.batch = withSharedPayloads(value);
      rowKeys = keysOf(cursor.batch, io.evaluation);
      moveTo(0);
    };
    const cursor: Cursor = {
      batch: { length: 0, columns: [] },
      row: 0,
      advance: () => cursor.row + 1 < rowKeys.length ? moveTo(cursor.row + 1) : read(),
    };
    await read();
    return cursor;
  };
}

/** Rows picked one at a time from several batches, to make one. */
export class Picks {
  readonly #rows = new Map<Batch, { readonly from: number[]; readonly to: number[] }>();
  length = 0;

  constructor(private readonly fields: readonly Field[]) {}

  get isFull(): boolean {
    return this.length >= BATCH_ROWS || this.#rows.size > MAX_BATCHES_HELD;
  }

  /** Without a row, it adds one of NULLs. */
  add(at?: Pick<Cursor, "batch" | "row">): void {
    if (at) {
      if (!this.#rows.has(at.batch)) this.#rows.set(at.batch, { from: [], to: [] });
      const { from, to } = this.#rows.get(at.batch)!;
      from.push(at.row);
      to.push(this.length);
    }
    this.length++;
  }

  take(): Batch {
    const order = new Int32Array(this.length).fill(-1);
    let next = 0;
    const parts = [...this.#rows].map(([batch, { from, to }]) => {
      for (const place of to) order[place] = next++;
      return takeRows(batch, new Int32Array(from));
    });
    this.#rows.clear();
    this.length = 0;
    return takeRowsOrNull(concatBatches(this.fields, parts), order);
  }
}
