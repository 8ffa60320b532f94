import { dirname, resolve } from "node:path";
import type { Locate } from "../../engine/definition.ts";
import { quoted, SamovarError } from "../../engine/errors.ts";
import { checkOptions } from "../../engine/options.ts";
import { optionAt } from "../../engine/raw_options.ts";
import { escapeFor, type Variable, VariableScope } from "../../engine/runner/scope.ts";
import type { CompiledStep, CompiledTransformation, PrepareContext, PreparedStep } from "../../engine/step.ts";
import { sameFields } from "../../engine/types.ts";
import { noteSecret } from "../../engine/variables.ts";
import { STEPS } from "../../steps/mod.ts";
import { type Preparation, rawOptions, type Recipe, type StepRecipe } from "./recipe.ts";

/** The transformation that the recipe was made from, as far as running it goes. */
export async function prepareRecipe(recipe: Recipe): Promise<CompiledTransformation> {
  const { file, timeZone, secrets } = recipe, steps = new Map<string, CompiledStep>();
  // The main thread has checked the definition, and places any failure in it.
  const locate: Locate = () => ({ file, line: 1, column: 1 });
  secrets.forEach(noteSecret);
  for (const step of recipe.steps) {
    const { preparation, fields, name } = step;
    const prepared = preparation ? await prepareStep(step, preparation, recipe, locate) : { fields, run: mainOnly };
    if (!sameFields(prepared.fields, fields)) throw new Error(`Step ${quoted(name)} has other fields on a thread`);
    const from = step.from.map((hop) => ({ ...hop, step: steps.get(hop.step)! }));
    steps.set(name, { ...step, from, prepared, writes: false, streaming: false });
  }
  const owner = { kind: "transformation", name: file, file, parameters: {} } as const;
  return {
    definition: { ...owner, revision: "", steps: [], services: [], locate },
    steps: [...steps.values()],
    timeZone,
    revisions: new Map(),
    inputFiles: new Map(),
    variable: mainOnly,
    variables: new VariableScope(owner, mainOnly),
  };
}

async function prepareStep(
  { name, type: typeName, input }: StepRecipe,
  { options: plain, inputs, variables, discovered }: Preparation,
  { file, timeZone, parentFields, steps }: Recipe,
  locate: Locate,
): Promise<PreparedStep> {
  const type = await STEPS[typeName](), raw = rawOptions(plain) as Record<string, unknown>;
  const find = (name: string): Variable | undefined => variables.has(name) ? variables.get(name) : mainOnly();
  const context: PrepareContext = {
    stepName: name,
    input,
    inputs,
    parentFields,
    timeZone,
    hasReader: (port) => steps.some(({ from }) => from.some((hop) => hop.step === name && hop.port === port)),
    variable: (name) => find(name)?.value,
    written: (path) => optionAt(raw, path),
    discover: <T>() => Promise.resolve(discovered as T),
    readsFile(): void {},
    resolvePath: (path) => resolve(dirname(file), path),
    problem: (_, message) => new SamovarError("invalid_definition", message),
    within: (_, bind) => bind(),
    get isStreamChild(): never {
      return mainOnly();
    },
    get hasCaller(): never {
      return mainOnly();
    },
    get filterParameters(): never {
      return mainOnly();
    },
    expand: mainOnly,
    isParameter: mainOnly,
    parameterFormats: mainOnly,
    connection: mainOnly,
    compileChild: mainOnly,
    examineChild: mainOnly,
    planQuery: mainOnly,
  };
  const options = checkOptions(type.options, raw, locate, context.variable, {
    sqlOptions: type.sqlOptions,
    escapeOf: (option, name) => escapeFor(find(name), type.escapes?.[option]),
  });
  return await type.prepare(options, context);
}

function mainOnly(): never {
  throw new Error("A step needs something that only the main thread has");
}
