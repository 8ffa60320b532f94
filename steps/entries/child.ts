import * as z from "zod";
import { addCounters, type Run } from "../../engine/events.ts";
import { defineEntry, type EntryType } from "../../engine/jobs/entry.ts";
import { namedValues } from "../../engine/options.ts";
import { NO_ROWS } from "../../engine/runner/context.ts";
import { FILE_ESCAPES } from "../files/file.ts";
import { parametersFromOption, VARIABLES_DESCRIPTION } from "../variables/passing.ts";
import { checkValues, valueOption, valuesOf } from "./values.ts";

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
      variables: namedValues(valueOption).optional().describe(VARIABLES_DESCRIPTION),
      parametersFrom: parametersFromOption,
      clearRows: z.boolean().default(false).describe("Drop the result rows so far, before it runs."),
      inheritVariables: z.boolean().default(true).describe("Whether it sees this job's variables."),
    }),
    unexpanded: ["parameters", "variables"],
    escapes: FILE_ESCAPES,
    runs: kind,
    check: ({ parameters, variables }, context) =>
      [parameters, variables].forEach((each) => checkValues(each, context)),
    async run({ file, parameters, variables, parametersFrom, clearRows, inheritVariables }, io) {
      const { context: parent, input, counters } = io;
      const result = await parent.launcher.launch(io.resolvePath(file), {
        parent,
        kind,
        parameters: valuesOf(parameters, io),
        variables: valuesOf(variables, io),
        parametersFrom,
        inheritVariables,
        rows: clearRows ? NO_ROWS : input.rows,
        files: input.files,
      });
      Object.assign(counters, addCounters(counters, result.counters));
      return {
        rows: result.rows.fields.length > 0 ? result.rows : clearRows ? NO_ROWS : undefined,
        files: result.files.length > 0 ? result.files : undefined,
        exitStatus: result.exitStatus,
        error: result.success ? undefined : result.error ?? "It was stopped",
      };
    },
  });
}
