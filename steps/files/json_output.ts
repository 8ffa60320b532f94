import * as z from "zod";
import type { Batch } from "../../engine/batch.ts";
import { flatten, valueAt } from "../../engine/column.ts";
import { defineStep, type StepType } from "../../engine/step.ts";
import type { Field } from "../../engine/types.ts";
import { toJson } from "../../engine/values/convert.ts";
import { FILE_ESCAPES } from "./file.ts";
import { appends, fileWriter, writerOptions } from "./file_writer.ts";
import { isNamedAsLines } from "./json_input.ts";

export const jsonOutput: StepType = defineStep({
  type: "json-output",
  description: "Writes its rows to a file as JSON objects, and passes them on. The file changes only once the run " +
    "has succeeded.",
  example: `name: save
type: json-output
file: out/readings.jsonl`,
  input: "required",
  writes: true,
  options: writerOptions.extend({
    lines: z.boolean().optional().describe(
      "One object on each line, and no array around them. The default for a .jsonl or .ndjson file, and when appending.",
    ),
  }),
  escapes: FILE_ESCAPES,
  prepare(options, context) {
    const adding = appends(options, context), { lines = adding || isNamedAsLines(options.file) } = options;
    if (adding && !lines) throw context.problem(["lines"], "Rows cannot be appended to a JSON array; write lines");
    return fileWriter(options, context, {
      opening: lines ? "" : "[",
      closing: lines ? "" : "\n]\n",
      lineEnd: "\n",
      rows(batch, first) {
        const objects = objectsOf(context.input, batch);
        return lines ? `${objects.join("\n")}\n` : `${first ? "" : ","}\n${objects.join(",\n")}`;
      },
      refusal: (start) => /^\s*(?:\{|$)/.test(start) ? undefined : "it does not hold one JSON object on each line",
    });
  },
});

function objectsOf(fields: readonly Field[], { length, columns }: Batch): string[] {
  const objects = new Array<string>(length).fill("{");
  columns.map(flatten).forEach((column, i) => {
    const label = `${i > 0 ? "," : ""}${JSON.stringify(fields[i].name)}:`;
    for (let row = 0; row < length; row++) {
      const cell = toJson(valueAt(column, row), column.type);
      objects[row] += label + (typeof cell === "string" ? JSON.stringify(cell) : cell);
    }
  });
  return objects.map((object) => `${object}}`);
}
