import { quoted } from "../../engine/errors.ts";
import { defineStep, type StepType } from "../../engine/step.ts";
import { csvHeader, csvRows } from "../../engine/values/csv_rows.ts";
import { FILE_ESCAPES } from "./file.ts";
import { fileWriter, writerOptions } from "./file_writer.ts";

export const csvOutput: StepType = defineStep({
  type: "csv-output",
  description:
    "Writes its rows to a UTF-8 CSV file with a header, and passes them on. Text that starts like a formula " +
    "gets a leading `'`, which csv-input takes off again. The file changes only once the run has succeeded.",
  example: `name: save
type: csv-output
file: out/readings.csv`,
  input: "required",
  writes: true,
  options: writerOptions,
  escapes: FILE_ESCAPES,
  prepare(options, context) {
    const opening = csvHeader(context.input);
    const header = opening.slice(0, -2);
    return fileWriter(options, context, {
      opening,
      closing: "",
      lineEnd: "\r\n",
      rows: csvRows,
      refusal: (start) =>
        start.startsWith(header) && /^(?:[\r\n]|$)/.test(start.slice(header.length))
          ? undefined
          : `its header is ${quoted(start.split(/[\r\n]/)[0], 200)}, but these rows need ${quoted(header, 200)}`,
    });
  },
});
