import * as z from "zod";
import { quoted } from "../../engine/errors.ts";
import { defineStep, type StepType } from "../../engine/step.ts";
import { FILE_ESCAPES, fileOption, inputFile } from "./file.ts";
import { namesOf, tableOptions, type TableSource } from "./table.ts";
import { tableStep } from "./table_step.ts";

export const excelInput: StepType = defineStep({
  type: "excel-input",
  description:
    "Reads one sheet of an .xlsx, .xls or .ods workbook, finding its header below any titles. A formula gives its saved " +
    "value. A row that does not fit, or holds an error such as #DIV/0!, is rejected with its number and column.",
  example: `name: budget
type: excel-input
file: data/budget.xlsx
sheet: Plan
fields: { region: string, month: date, amount: decimal }`,
  input: "none",
  options: z.strictObject({
    file: fileOption,
    sheet: z.string().min(1).optional().describe(
      "The sheet's name. By default, the first visible one that holds a table.",
    ),
    ...tableOptions.shape,
  }),
  escapes: FILE_ESCAPES,
  prepare(options, context) {
    const file = inputFile(context, options.file), { sheet } = options;
    const source: TableSource = {
      file,
      place: (row) => [file.name, sheet && `sheet ${quoted(sheet)}`, row && `row ${row}`].filter(Boolean).join(", "),
      async open(signal) {
        const { sheetBlocks } = await import("./sheet_cells.ts");
        return {
          blocks: sheetBlocks(file, { sheet, names: namesOf(options.fields) }, signal),
          ragged: true,
          pointIsUsual: false,
        };
      },
    };
    return tableStep(source, options, context);
  },
});
