import { readFile } from "node:fs/promises";
import * as z from "zod";
import { defineEntry, type EntryIo } from "../../engine/jobs/entry.ts";
import { namedValues } from "../../engine/options.ts";
import { type Scope, SCOPES, type Variable } from "../../engine/runner/context.ts";
import { FILE_ESCAPES } from "../files/file.ts";
import { parseProperties } from "../variables/properties.ts";
import { checkValues, valueOf, valueOption } from "./values.ts";

export const setVariables = defineEntry({
  type: "set-variables",
  description: "Sets variables for the entries that follow, in the order written.",
  example: `name: names
type: set-variables
variables: { TARGET: "sales_\${DAY}" }`,
  options: z.strictObject({
    variables: namedValues(valueOption).optional().describe(
      "Each is text, or `{field: NAME}` from the first result row.",
    ),
    file: z.string().min(1).optional().describe("A Java properties file in UTF-8, whose variables are set first."),
    scope: z.enum(SCOPES).default("current-job").describe(
      "How far up they hold: `current-job`, `parent-job`, `grandparent-job`, `root-job` or `process`.",
    ),
  }).refine(({ variables, file }) => variables || file, 'A set-variables entry needs "variables" or "file"'),
  escapes: FILE_ESCAPES,
  unexpanded: ["variables"],
  check: ({ variables }, context) => checkValues(variables, context),
  async run({ variables = [], file, scope }, io) {
    const filed = file === undefined ? [] : await parseProperties(await readFile(io.resolvePath(file), "utf8"));
    for (const [name, written] of [...filed, ...variables]) setInJob(io, name, valueOf(written, io), scope);
  },
});

export function setInJob({ variables }: EntryIo, name: string, value: Variable, scope: Scope): void {
  // A row's own variables lie below the job's, and end with the row.
  (variables.owner.kind === "job" ? variables : variables.parent!).set(name, value, scope);
  variables.set(name, value, "current-job");
}
