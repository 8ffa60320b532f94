import { dirname, resolve } from "node:path";
import { type Batch, rowAt, sliceBatch } from "../batch.ts";
import { didYouMean, quoted, SamovarError } from "../errors.ts";
import { addCounters, type Counters } from "../events.ts";
import { pause } from "../pacer.ts";
import { NO_ROWS, type ResultRows, type RunContext, type Variable, VariableScope } from "../runner/context.ts";
import { Resources } from "../runner/resources.ts";
import { runTransformation, StepFailure } from "../runner/run.ts";
import { withoutSecrets } from "../secrets.ts";
import { fieldIndex, sameFields } from "../types.ts";
import { toText } from "../values/convert.ts";
import type { EntryDefinition, JobDefinition } from "./definition.ts";
import type { EntryIo, EntryOutput, EntryType, JobHost, Results } from "./entry.ts";
import { asTransformation, optionsOf } from "./entry_options.ts";

/** One run of an entry. */
export interface EntryRun {
  readonly job: JobDefinition;
  readonly entry: EntryDefinition;
  readonly type: EntryType;
  readonly host: JobHost;
  readonly context: RunContext;
  readonly counters: Counters;
}

/** Never throws: a failure is the output's `error`. */
export async function runEntry(run: EntryRun, input: Results): Promise<EntryOutput> {
  const output = await (run.entry.forEachRow ? forEachRow(run, input) : once(run, input));
  const { resultFiles = "replace" } = run.entry;
  if (resultFiles === "replace") return output;
  return { ...output, files: resultFiles === "add" ? merged([input, output]).files : undefined };
}

async function once(run: EntryRun, input: Results): Promise<EntryOutput> {
  const { entry, type, context } = run;
  try {
    return await type.run(optionsOf(entry, type, context.variables), ioOf(run, input)) ?? {};
  } catch (error) {
    return { error };
  }
}

/** Stops at the first row that fails. */
async function forEachRow(run: EntryRun, input: Results): Promise<EntryOutput> {
  const { job, context } = run, { fields, batches } = input.rows, outputs: EntryOutput[] = [];
  // Not of the kind job, so that what is set in "the job" passes through it.
  const owner = {
    name: job.name,
    file: job.file,
    parameters: Object.fromEntries(fields.map(({ name }) => [name, {}])),
  };
  for (const batch of batches) {
    for (let i = 0; i < batch.length; i++) {
      await pause();
      await context.control.gate(context.signal);
      if (context.signal.aborted) return { error: context.signal.reason };
      const rows = { fields, batches: [sliceBatch(batch, i, i + 1)] };
      const parameters = Object.fromEntries(fields.map(({ name }) => [name, fieldOf(rows, name)]));
      const variables = run.entry.rowVariables === false
        ? context.variables
        : new VariableScope(owner, context.variables.project, { parent: context.variables, parameters });
      const output = await once({ ...run, context: { ...context, variables } }, { ...input, rows });
      if (output.error !== undefined) return output;
      if (output.rows || output.files) outputs.push(output);
    }
  }
  return merged(outputs);
}

/** The rows and files of all. Rows whose fields differ from the first's cannot join them, and are left out. */
export function merged(all: readonly Partial<Results>[]): Partial<Results> {
  const given = [...new Set(all.flatMap(({ rows }) => rows?.fields.length ? [rows] : []))];
  const alike = given.filter(({ fields }) => sameFields(fields, given[0].fields));
  return {
    rows: given[0] && { fields: given[0].fields, batches: alike.flatMap(({ batches }) => batches) },
    files: all.some(({ files }) => files) ? [...new Set(all.flatMap(({ files }) => files ?? []))] : undefined,
    exitStatus: all.find(({ exitStatus }) => exitStatus)?.exitStatus,
  };
}

function fieldOf({ fields, batches }: ResultRows, name: string): Variable {
  const batch = batches.find(({ length }) => length > 0), index = fieldIndex(fields, name);
  if (!batch) throw new SamovarError("invalid_value", `There is no result row to take ${quoted(name)} from`);
  if (index < 0) {
    const hint = didYouMean(name, fields.map((field) => field.name));
    throw new SamovarError("undefined_column", `The result rows have no field ${quoted(name)}${hint}`);
  }
  const value = rowAt(batch, 0)[index];
  return { value: value === null ? null : toText(value, fields[index].type), origin: "data" };
}

function ioOf(run: EntryRun, input: Results): EntryIo {
  const { job, entry, host, context, counters } = run, { variables, clock, signal } = context;
  return {
    context,
    variables,
    input,
    clock,
    signal,
    counters,
    timeZone: host.timeZone,
    mart: host.mart,
    log: (level, message) => context.log(level, `${entry.name}: ${withoutSecrets(message)}`),
    field: (name) => fieldOf(input.rows, name),
    written: (option) => entry.options[option],
    resolvePath: (path) => resolve(dirname(job.file), path),
    runStep: (more) => runStep({ ...run, entry: { ...entry, options: { ...entry.options, ...more } } }),
  };
}

async function runStep({ job, entry, type, host, context, counters }: EntryRun): Promise<ResultRows> {
  const { variables, clock, log, signal } = context, batches: Batch[] = [];
  const compiled = await host.compile(asTransformation(job, entry, type.step!), { variables });
  await using resources = new Resources();
  const sinks = new Map([[entry.name, (batch: Batch) => void batches.push(batch)]]);
  const [report] = await runTransformation(compiled, { clock, log, signal, resources, sinks }).catch((error) => {
    throw error instanceof StepFailure ? error.cause : error;
  });
  Object.assign(counters, addCounters(counters, report.counters));
  const { fields } = compiled.steps[0].prepared;
  return fields.length > 0 ? { fields, batches } : NO_ROWS;
}
