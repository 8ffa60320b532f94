import * as z from "zod";
import { defineStep, type StepType } from "../../engine/step.ts";
import type { Field, Value } from "../../engine/types.ts";
import { CELL, type Cells } from "../parse/cells.ts";
import type { NamedFile } from "./file.ts";
import { type FileRows, fileSource, SOURCE_ESCAPES, sourceOptions } from "./file_source.ts";

const name = z.string().min(1), count = z.int().min(0).default(0);

const options = sourceOptions.extend({
  columns: z.array(name).min(1).describe("The string fields to add, one for each column in turn."),
  sheets: z.array(z.strictObject({ name: name.optional(), skip: count, skipColumns: count })).min(1).prefault([{}])
    .describe(
      "Each `{name, skip, skipColumns}`, with how many rows and columns to leave out. Without a name it is every " +
        "sheet, and one that a workbook lacks gives no rows.",
    ),
  emptyRows: z.enum(["skip", "keep", "stop", "keep-and-stop"]).default("skip").describe(
    "Whether a row with no values is left out or kept, and whether it ends the sheet: `skip`, `keep`, `stop` or " +
      "`keep-and-stop`.",
  ),
  sheetName: name.optional().describe("A field for the sheet's name."),
  rowNumber: name.optional().describe("A field for the row's number in its sheet."),
  kinds: name.optional().describe(
    "A field with a letter for each column: `n` for a number, `d` for a date, `b` for a boolean, and otherwise `s`.",
  ),
});
type Options = z.output<typeof options>;

export const sheetInput: StepType = defineStep({
  type: "sheet-input",
  description:
    "Reads the cells of .xlsx, .xls or .ods workbooks as strings, by position and guessing nothing. Dates are ISO 8601, " +
    "a formula gives its saved value, and an error is NULL. With an input, it reads a file for each row and adds " +
    "to that row.",
  example: `name: months
type: sheet-input
file: data/budget.xlsx
sheets: [{ skip: 2 }]
columns: [region, amount]
sheetName: month`,
  input: "optional",
  options,
  escapes: SOURCE_ESCAPES,
  prepare(options, context) {
    const { columns, sheetName, rowNumber, kinds } = options;
    const added: Field[] = [...columns, kinds, sheetName].flatMap((name) => name ? [{ name, type: "string" }] : []);
    if (rowNumber) added.push({ name: rowNumber, type: "integer" });
    return fileSource(options, context, added, (file, io) => rowsOf(file, options, io.signal));
  },
});

async function* rowsOf(file: NamedFile, options: Options, signal: AbortSignal): AsyncGenerator<FileRows> {
  const [{ openWorkbook }, { blocksOf }] = await Promise.all([import("./workbook.ts"), import("./sheet_cells.ts")]);
  const keeps = options.emptyRows.startsWith("keep"), stops = options.emptyRows.endsWith("stop");
  using workbook = await openWorkbook(file, signal);
  for (const { name, skip, skipColumns } of options.sheets) {
    for (const sheet of workbook.sheets.filter((each) => !name || each.name.toLowerCase() === name.toLowerCase())) {
      for await (const cells of blocksOf(workbook, sheet, { trims: false })) {
        const rows: Value[][] = [];
        let hasEnded = false;
        for (let row = 0; row < cells.rows && !hasEnded; row++) {
          if (cells.lines[row] <= skip) continue;
          const isEmpty = cells.width(row) === 0;
          if (!isEmpty || keeps) rows.push(rowOf(cells, row, skipColumns, sheet.name, options));
          hasEnded = isEmpty && stops;
        }
        yield { rows, faults: [] };
        if (hasEnded) break;
      }
    }
  }
}

function rowOf(cells: Cells, row: number, first: number, sheet: string, options: Options): Value[] {
  let kinds = "";
  const values: Value[] = options.columns.map((_, i) => {
    const cell = cells.cellAt(row, first + i);
    const text = cells.badCells.has(cell) ? "" : cells.text.slice(cells.spans[3 * cell], cells.spans[3 * cell + 1]);
    kinds += cells.kind(cell) !== CELL.NATIVE ? "s" : /^[tf]/.test(text) ? "b" : /^\d+[-:]/.test(text) ? "d" : "n";
    return text || null;
  });
  if (options.kinds) values.push(kinds);
  if (options.sheetName) values.push(sheet);
  if (options.rowNumber) values.push(cells.lines[row]);
  return values;
}
