import { dirname, resolve } from "node:path";
import type { TransformationDefinition } from "../definition.ts";
import { quoted, SamovarError } from "../errors.ts";
import { checkOptions } from "../options.ts";
import { DefinitionProblems, problemsOf } from "../problems.ts";
import { isRecord } from "../raw_options.ts";
import { FieldsUnknown } from "../runner/compile.ts";
import { undeclaredParameters, VariableScope } from "../runner/scope.ts";
import type { EntryDefinition, JobDefinition } from "./definition.ts";
import type { EntryType, JobHost } from "./entry.ts";
import { asTransformation, typeOf } from "./entry_options.ts";
import { graphOf } from "./graph.ts";

export interface JobCheck {
  readonly problems: SamovarError[];
  /** The files that its entries run, as far as their names are known. */
  readonly children: (JobDefinition | TransformationDefinition)[];
}

/** Checks hops, options and the files that entries name, running nothing. What waits for a run's variable is left. */
export async function checkJob(job: JobDefinition, host: JobHost): Promise<JobCheck> {
  const check: JobCheck = { problems: [], children: [] };
  try {
    graphOf(job);
  } catch (error) {
    check.problems.push(...problemsOf(error));
  }
  for (const entry of job.entries) {
    await checkEntry(job, entry, host, check.children).catch((error) => {
      if (error instanceof FieldsUnknown) return;
      for (const problem of problemsOf(error).filter(({ code }) => code !== "unavailable")) {
        const { code, message, place } = problem;
        check.problems.push(place?.file ? problem : new SamovarError(code, message, { place: entry.locate() }));
      }
    });
  }
  return check;
}

async function checkEntry(
  job: JobDefinition,
  entry: EntryDefinition,
  host: JobHost,
  children: JobCheck["children"],
): Promise<void> {
  const type = typeOf(entry, host.entryTypes);
  const expects = (name: string): boolean =>
    Object.hasOwn(job.parameters, name) || host.provides(job.file, name) ||
    (!!entry.forEachRow && !name.startsWith("env:"));
  const variables = new VariableScope(job, host.variable, { expects });
  const known = (name: string): string | null | undefined => {
    const found = variables.find(name);
    if (found?.pending) throw new SamovarError("unavailable", "Only a run has its value");
    return found?.value;
  };
  const options = checkOptions(type.options, entry.options, entry.locate, known, { sqlOptions: type.unexpanded });
  type.check?.(options, { variables, timeZone: host.timeZone });
  if (type.step && !Object.hasOwn(entry.options, type.step.waitsFor ?? "")) {
    await host.compile(asTransformation(job, entry, type.step), { variables, offline: true });
  }
  if (type.runs) await checkChild(job, entry, type, (options as { file: string }).file, host, children);
}

async function checkChild(
  job: JobDefinition,
  { options: { parameters }, locate }: EntryDefinition,
  { runs }: EntryType,
  file: string,
  host: JobHost,
  children: JobCheck["children"],
): Promise<void> {
  const problem = (message: string): SamovarError =>
    new SamovarError("invalid_definition", message, { place: locate(["file"]) });
  const child = await host.load(resolve(dirname(job.file), file)).catch((error) => {
    const missing = error instanceof SamovarError && error.code === "not_found";
    throw missing ? problem(`There is no file ${quoted(file)}; the path is relative to this file`) : error;
  });
  if (child.kind !== runs) throw problem(`${quoted(file)} is a ${child.kind}, but this entry runs a ${runs}`);
  children.push(child);
  const given = isRecord(parameters) ? parameters : {};
  const undeclared = undeclaredParameters(child, given, (name) => locate(["parameters", name], { key: true }));
  if (undeclared.length > 0) throw new DefinitionProblems(undeclared);
}
