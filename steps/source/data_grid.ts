import * as z from "zod";
import { batchOf, splitBatch } from "../../engine/batch.ts";
import { type DeclaredField, typedFields } from "../../engine/field_declaration.ts";
import { mapChecked } from "../../engine/problems.ts";
import { defineStep, type PrepareContext } from "../../engine/step.ts";
import type { Value } from "../../engine/types.ts";
import { requireDistinct, writtenValue } from "../fields.ts";

export const dataGrid = defineStep({
  type: "data-grid",
  description: "Puts out the rows that are written in the file. Integers and decimals are exact, and a value such as " +
    "`007` or `1.10` keeps its text in a string field. `null` is NULL.",
  example: `name: limits
type: data-grid
fields: { device: string, max_temp: number }
rows:
  - [boiler, 95]
  - [chiller, 8.5]`,
  options: z.strictObject({
    fields: typedFields.describe("Each field's type, or its `{type, format}`."),
    rows: z.array(z.array(z.unknown())).describe("A list of values for each row, in the order of `fields`."),
  }),
  input: "none",
  prepare(options, context) {
    const declared = options.fields, names = declared.map(({ name }) => name);
    requireDistinct(context, names, (i) => ["fields", names[i]]);
    const fields = declared.map(({ name, type }) => ({ name, type }));
    const rows = mapChecked(options.rows, (cells, row) => readRow(context, declared, cells, row));
    const batches = [...splitBatch(batchOf(fields, rows))];
    return {
      fields,
      async run(io) {
        for (const batch of batches) {
          io.counters.input += batch.length;
          await io.emit(batch);
        }
      },
    };
  },
});

function readRow(context: PrepareContext, fields: readonly DeclaredField[], cells: unknown[], row: number): Value[] {
  if (cells.length !== fields.length) {
    throw context.problem(["rows", row], `Each row needs one value per field: ${fields.length}, not ${cells.length}`);
  }
  return mapChecked(fields, (field, i) => writtenValue(context, ["rows", row, i], cells[i], field.type, field));
}
