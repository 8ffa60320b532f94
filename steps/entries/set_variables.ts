import * as z from "zod";
import { defineEntry } from "../../engine/jobs/entry.ts";
import { namedValues } from "../../engine/options.ts";
import { SCOPES } from "../../engine/runner/context.ts";
import { checkValues, valueOf, valueOption } from "./values.ts";

export const setVariables = defineEntry({
  type: "set-variables",
  description: "Sets variables for the entries that follow, in the order written.",
  example: `name: names
type: set-variables
variables: { TARGET: "sales_\${DAY}" }`,
  options: z.strictObject({
    variables: namedValues(valueOption).describe("Each is text, or `{field: NAME}` from the first result row."),
    scope: z.enum(SCOPES).default("current-job").describe(
      "How far up they hold: `current-job`, `parent-job`, `grandparent-job`, `root-job` or `process`.",
    ),
  }),
  unexpanded: ["variables"],
  check: ({ variables }, context) => checkValues(variables, context),
  run({ variables, scope }, io) {
    // A row's own variables lie below the job's, and end with the row.
    const job = io.variables.owner.kind === "job" ? io.variables : io.variables.parent!;
    for (const [name, written] of variables) {
      const value = valueOf(written, io);
      job.set(name, value, scope);
      io.variables.set(name, value, "current-job");
    }
  },
});
