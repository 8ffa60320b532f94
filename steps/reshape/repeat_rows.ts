import * as z from "zod";
import { type Batch, BATCH_ROWS, takeRows } from "../../engine/batch.ts";
import { columnOf, valueAt } from "../../engine/column.ts";
import { compileProjection } from "../../engine/compiler/mod.ts";
import { SamovarError } from "../../engine/errors.ts";
import { columnsRead } from "../../engine/expression.ts";
import { sift } from "../../engine/sift.ts";
import { defineStep } from "../../engine/step.ts";
import type { Field } from "../../engine/types.ts";
import { bindExpression } from "../../sql/mod.ts";
import { samePlaces, withSharedPayloads } from "../columns.ts";
import { expression, requireDistinct, scopeOf } from "../fields.ts";

const MAX_TIMES = 100_000_000;

export const repeatRows = defineStep({
  type: "repeat-rows",
  description: "Puts out each row a number of times. A row whose number is NULL, or above 100,000,000, is rejected.",
  example: `name: thrice
type: repeat-rows
times: 3
position: attempt`,
  options: z.strictObject({
    times: expression.describe("A SQL expression for how many times. Below 1, the row is left out."),
    position: z.string().min(1).optional().describe("A new field for the copy's number, from 1."),
  }),
  input: "required",
  sqlOptions: ["times"],
  prepare({ times, position }, context) {
    const { input } = context;
    const count = context.within(["times"], () => bindExpression(times, scopeOf(context), "integer"));
    const project = context.within(["times"], () => compileProjection([count]));
    const fields: readonly Field[] = position === undefined ? input : [...input, { name: position, type: "integer" }];
    requireDistinct(context, fields.map(({ name }) => name), () => ["position"]);

    function* copiesOf(batch: Batch, counts: readonly number[]): Generator<Batch> {
      const rows: number[] = [], positions: number[] = [];
      const take = (): Batch => {
        const { length, columns } = takeRows(batch, new Int32Array(rows.splice(0))), numbers = positions.splice(0);
        return { length, columns: position === undefined ? columns : [...columns, columnOf("integer", numbers)] };
      };
      for (const [row, count] of counts.entries()) {
        for (let copy = 1; copy <= count; copy++) {
          positions.push(copy);
          if (rows.push(row) === BATCH_ROWS) yield take();
        }
      }
      yield take();
    }

    return {
      fields,
      origins: samePlaces(input),
      needs: (wanted) => [columnsRead([count], new Set([...wanted()].filter((column) => column < input.length)))],
      async run(io) {
        for await (const batch of io.input) {
          const { passed, failed } = sift(batch, (rows) => countsIn(project(rows, io.evaluation)));
          if (failed) await io.reject(failed.rows, failed.reasons);
          if (passed) {
            for (const copies of copiesOf(withSharedPayloads(passed.rows), passed.result)) await io.emit(copies);
          }
        }
      },
    };
  },
});

function countsIn({ length, columns: [column] }: Batch): number[] {
  return Array.from({ length }, (_, row) => {
    const count = valueAt(column, row);
    if (count !== null && Number(count) <= MAX_TIMES) return Number(count);
    throw new SamovarError("out_of_range", `A row can be repeated up to ${MAX_TIMES} times, not ${count ?? "NULL"}`);
  });
}
