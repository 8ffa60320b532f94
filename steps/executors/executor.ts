import * as z from "zod";
import { type Batch, batchOf } from "../../engine/batch.ts";
import { messageOf } from "../../engine/errors.ts";
import type { Run } from "../../engine/events.ts";
import { typedFields } from "../../engine/field_declaration.ts";
import { namedValues } from "../../engine/options.ts";
import { mapChecked } from "../../engine/problems.ts";
import type { RunResult, Variable } from "../../engine/runner/context.ts";
import {
  defineStep,
  type FiniteStep,
  type PlannedLaunch,
  type PrepareContext,
  type StepIo,
  type StepType,
} from "../../engine/step.ts";
import type { Type } from "../../engine/types.ts";
import { findField } from "../fields.ts";
import { FILE_ESCAPES } from "../files/file.ts";
import { fieldVariable } from "../variables/field_variable.ts";
import { parametersFromOption, VARIABLES_DESCRIPTION } from "../variables/passing.ts";
import { groupingOf, groupOption } from "./groups.ts";
import { conformed, EXECUTION_FIELDS, executionRow, FILE_FIELDS } from "./results.ts";

const MAX_COPIES = 256;
const UNREAD_ROW = batchOf(EXECUTION_FIELDS, [EXECUTION_FIELDS.map(() => null)]);

/** What a child is checked with, in place of a field's value. For other types it is NULL. */
const STAND_INS: Partial<Record<Type, string>> = { integer: "1", decimal: "1.5", number: "1.5" };

const parameter = z.strictObject({
  field: z.string().min(1).optional().describe("Takes the value from this field."),
  value: z.string().optional().describe("A fixed value. Beside `field`, it is used where the field is NULL."),
}).refine(({ field, value }) => (field ?? value) !== undefined, "A parameter takes a field or a value");

const options = z.strictObject({
  file: z.string().min(1).describe("The child's file, relative to this one."),
  group: groupOption,
  parameters: namedValues(parameter).optional().describe("Values for the parameters that the child declares."),
  variables: namedValues(parameter).optional().describe(VARIABLES_DESCRIPTION),
  parametersFrom: parametersFromOption,
  parameterRow: z.enum(["first", "last"]).default("first").describe(
    "Which row of a group gives the values: `first` or `last`.",
  ),
  withhold: z.array(z.string()).optional().describe("Fields that are left out of the rows that the child is handed."),
  inheritVariables: z.boolean().default(true).describe("Whether the child starts with this run's variables."),
  copies: z.int().min(1).max(MAX_COPIES).default(1).describe("How many groups run at once. Output stays in order."),
  fields: typedFields.optional().describe(
    "The fields of the `rows` port. Needed for a job, and for a child whose fields depend on its parameters.",
  ),
});

function executor(kind: Run["kind"]): StepType<z.output<typeof options>> {
  return defineStep({
    type: `${kind}-executor`,
    description: `Runs a ${kind} for each group of rows, and puts out a row of \`Execution…\` fields for each run. ` +
      "A run that fails does not fail this one. The port `rows` has the result rows, `files` the result files, " +
      "and `input` the step's own input. See [Executors](executors.md).",
    example: `name: each_device
type: ${kind}-executor
file: report.yaml
group: { field: device }
parameters: { DEVICE: { field: device } }`,
    options,
    input: "required",
    mayWrite: true,
    sqlOptions: ["parameters", "variables"],
    escapes: FILE_ESCAPES,
    prepare: (options, context) => prepare(kind, options, context),
  });
}

export const transformationExecutor = executor("transformation");
export const jobExecutor = executor("job");

/** Where a value for the child comes from. */
interface Source {
  readonly name: string;
  readonly index?: number;
  readonly fixed?: Variable;
}

function sourcesOf(
  list: "parameters" | "variables",
  given: z.output<typeof options>,
  context: PrepareContext,
): Source[] {
  return mapChecked([...given[list] ?? []], ([name, { field, value }]) => {
    const expanded = (option: string, text: string): Variable =>
      context.within([list, name, option], () => context.expand(text));
    const path = [list, name, "field"];
    return {
      name,
      index: field === undefined ? undefined : findField(context, expanded("field", field).value ?? "", path),
      fixed: value === undefined ? undefined : expanded("value", value),
    };
  });
}

async function prepare(
  kind: Run["kind"],
  given: z.output<typeof options>,
  context: PrepareContext,
): Promise<FiniteStep> {
  const { inheritVariables, parametersFrom, copies, fields: declared } = given, { input, timeZone, stepName } = context;
  const groupsOf = groupingOf(given.group, context), file = context.resolvePath(given.file);
  const sources = {
    parameters: sourcesOf("parameters", given, context),
    variables: sourcesOf("variables", given, context),
  };
  const passed = (
    read: (index: number, fixed?: Variable) => Variable,
  ): Pick<PlannedLaunch, "parameters" | "variables"> => {
    const valuesOf = (list: readonly Source[]): Record<string, Variable> =>
      Object.fromEntries(
        list.map(({ name, index, fixed }) => [name, index === undefined ? fixed! : read(index, fixed)]),
      );
    return { parameters: valuesOf(sources.parameters), variables: valuesOf(sources.variables) };
  };
  const withheld = mapChecked(given.withhold ?? [], (name, i) => findField(context, name, ["withhold", i]));
  const handed = <T>(all: readonly T[]): T[] => all.filter((_, i) => !withheld.includes(i));
  const needsFields = !declared && context.hasReader("rows");
  const child = await context.examineChild(given.file, {
    kind,
    fields: handed(input),
    parametersFrom,
    inheritVariables,
    needsFields,
    ...passed((index) => ({ value: STAND_INS[input[index].type] ?? null, pending: true })),
  });
  const rowFields = declared ?? child.fields ?? [];

  function launch(batches: readonly Batch[], { context: parent }: StepIo, signal: AbortSignal): Promise<RunResult> {
    const [batch, row] = given.parameterRow === "last"
      ? [batches.at(-1)!, batches.at(-1)!.length - 1]
      : [batches[0], 0];
    const values = passed((index, fixed) => {
      const found = fieldVariable(batch, index, parent.variables, row);
      return found.value === null ? fixed ?? found : found;
    });
    const rows = {
      fields: handed(input),
      batches: batches.map(({ length, columns }) => ({ length, columns: handed(columns) })),
    };
    return parent.launcher.launch(file, { parent, kind, ...values, parametersFrom, inheritVariables, rows, signal });
  }

  async function putOut(group: readonly Batch[], result: RunResult, io: StepIo): Promise<void> {
    io.signal.throwIfAborted();
    if (!result.success) io.log("warn", `${stepName}: a run of ${given.file} failed: ${messageOf(result.error)}`);
    for (const path of result.files) io.addResultFile(path);
    await io.emit(io.isRead() ? executionRow(result) : UNREAD_ROW);
    if (io.isRead("rows")) {
      const batches = conformed(result.rows, rowFields, { declared: !!declared, timeZone });
      for (const batch of batches) await io.emit(batch, "rows");
    }
    if (io.isRead("files")) await io.emit(batchOf(FILE_FIELDS, result.files.map((path) => [path])), "files");
    if (io.isRead("input")) { for (const batch of group) await io.emit(batch, "input"); }
  }

  return {
    fields: EXECUTION_FIELDS,
    ports: { rows: rowFields.map(({ name, type }) => ({ name, type })), files: FILE_FIELDS, input },
    writes: child.writes,
    async run(io) {
      const left = new AbortController(), signal = AbortSignal.any([io.signal, left.signal]);
      const turns: { running: Promise<RunResult>; done: Promise<void> }[] = [];
      try {
        for await (const group of groupsOf(io)) {
          const running = launch(group, io, signal);
          const done = Promise.all([running, turns.at(-1)?.done]).then(([result]) => putOut(group, result, io));
          // It is awaited in its turn.
          done.catch(() => {});
          if (turns.push({ running, done }) >= copies) await turns.shift()!.done;
        }
        await turns.at(-1)?.done;
      } finally {
        if (turns.length > 0) left.abort();
        await Promise.allSettled(turns.flatMap(({ running, done }) => [running, done]));
      }
    },
  };
}
