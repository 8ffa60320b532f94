import * as z from "zod";
import { addCounters, type Run } from "../../engine/events.ts";
import { defineEntry, type EntryType } from "../../engine/jobs/entry.ts";
import { namedValues } from "../../engine/options.ts";
import { FILE_ESCAPES } from "../files/file.ts";
import { checkValues, valueOf, valueOption } from "./values.ts";

export const transformation = childEntry("transformation", "load");
export const job = childEntry("job", "report");

function childEntry(kind: Run["kind"], example: string): EntryType {
  return defineEntry({
    type: kind,
    description: `Runs a ${kind}, and fails if that does. It is handed the result rows and files so far; any that it ` +
      "gives take their place.",
    example: `name: ${example}
type: ${kind}
file: ${example}.yaml
parameters: { DAY: "\${DAY}" }`,
    options: z.strictObject({
      file: z.string().min(1).describe("Its file, relative to the job's."),
      parameters: namedValues(valueOption).optional().describe(
        "Values for its parameters: text, or `{field: NAME}` from the first result row.",
      ),
      inheritVariables: z.boolean().default(true).describe("Whether it sees this job's variables."),
    }),
    unexpanded: ["parameters"],
    escapes: FILE_ESCAPES,
    runs: kind,
    check: ({ parameters }, context) => checkValues(parameters, context),
    async run({ file, parameters, inheritVariables }, io) {
      const { context: parent, input, counters } = io;
      const result = await parent.launcher.launch(io.resolvePath(file), {
        parent,
        kind,
        parameters: Object.fromEntries(Array.from(parameters ?? [], ([name, value]) => [name, valueOf(value, io)])),
        inheritVariables,
        rows: input.rows,
        files: input.files,
      });
      Object.assign(counters, addCounters(counters, result.counters));
      return {
        rows: result.rows.fields.length > 0 ? result.rows : undefined,
        files: result.files.length > 0 ? result.files : undefined,
        exitStatus: result.exitStatus,
        error: result.success ? undefined : result.error ?? "It was stopped",
      };
    },
  });
}
