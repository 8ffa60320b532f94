import { basename, resolve } from "node:path";
import { describeError, SamovarError } from "../engine/errors.ts";
import { problemsOf } from "../engine/problems.ts";
import { withSecretsAsVariables } from "../kettle/secrets.ts";
import { yamlText } from "../kettle/yaml.ts";
import { fileProblem, isKettle } from "./project/files.ts";
import { writtenForm } from "./project/kettle_file.ts";
import { ALL_STEP_TYPES } from "./project/all_step_types.ts";
import { type Definition, Project, type ProjectOptions } from "./project/project.ts";

export interface ConvertOptions extends ProjectOptions {
  readonly parameters?: Readonly<Record<string, string>>;
}

/**
 * The YAML that a Kettle file stands for, to be saved beside it. Nothing runs.
 * @throws SamovarError
 */
export async function convertFile(given: string, options: ConvertOptions = {}): Promise<string> {
  const file = resolve(given);
  if (!isKettle(file)) throw fileProblem(file, "Only .ktr, .kjb, .hpl and .hwf files are converted");
  const project = await Project.around(file, options);
  const { value, names } = withSecretsAsVariables(
    writtenForm(await settled(await project.load(file), project, options)),
  );
  const secrets = names.length > 0 ? `\nIts secrets are read from the environment: ${names.join(", ")}.` : "";
  return yamlText(withoutIdleFrom(value), `Converted from ${JSON.stringify(basename(file))}.${secrets}`);
}

/** Its sources are looked at only if the YAML depends on their fields. */
async function settled(definition: Definition, project: Project, { parameters }: ConvertOptions): Promise<Definition> {
  if (definition.kind === "job" || !definition.pending?.matters()) return definition;
  try {
    return (await project.compile(definition, parameters)).definition;
  } catch (error) {
    const [first] = problemsOf(error);
    const message = "The YAML depends on fields that only the file's sources can tell, and looking at them failed";
    throw new SamovarError(first.code, `${message}: ${describeError(first)}`, { place: definition.locate() });
  }
}

/** A step that can only be a source need not say that it reads nothing. */
function withoutIdleFrom(file: Readonly<Record<string, unknown>>): Readonly<Record<string, unknown>> {
  if (!Array.isArray(file.steps)) return file;
  const sources = new Set(ALL_STEP_TYPES.filter(({ input }) => input === "none").map(({ type }) => type));
  return { ...file, steps: file.steps.map((step) => sources.has(step.type) ? { ...step, from: undefined } : step) };
}
