import { type Column, flatColumn, flatten } from "../../engine/column.ts";
import { quoted } from "../../engine/errors.ts";
import { defineStep, type StepType } from "../../engine/step.ts";
import { csvHeader, csvRows } from "../../engine/values/csv_rows.ts";
import { GUARDED_FORMULA } from "../parse/cells.ts";
import { FILE_ESCAPES } from "./file.ts";
import { fileWriter, writerOptions } from "./file_writer.ts";

export const csvOutput: StepType = defineStep({
  type: "csv-output",
  description:
    "Writes its rows to a UTF-8 CSV file with a header, and passes them on. Text that starts like a formula " +
    "gets a leading `'`, which csv-input takes off again. The file changes only once every row has been written.",
  example: `name: save
type: csv-output
file: out/readings.csv`,
  input: "required",
  writes: true,
  options: writerOptions,
  escapes: FILE_ESCAPES,
  prepare(options, context) {
    const opening = csvHeader(context.input.map((field) => ({ ...field, name: guarded(field.name) })));
    const header = opening.slice(0, -2);
    return fileWriter(options, context, {
      opening,
      closing: "",
      lineEnd: "\r\n",
      rows: ({ length, columns }) => csvRows({ length, columns: columns.map(guardedColumn) }),
      refusal: (start) =>
        start.startsWith(header) && /^(?:[\r\n]|$)/.test(start.slice(header.length))
          ? undefined
          : `its header is ${quoted(start.split(/[\r\n]/)[0], 200)}, but these rows need ${quoted(header, 200)}`,
    });
  },
});

function guarded(text: string): string {
  return GUARDED_FORMULA.test(text) ? `'${text}` : text;
}

function guardedColumn(column: Column): Column {
  if (column.type !== "string") return column;
  return flatColumn("string", (flatten(column).values as string[]).map(guarded), column.nulls);
}
