import { dirname, join } from "node:path";
import { type Batch, rowsOf } from "../../engine/batch.ts";
import { describeError } from "../../engine/errors.ts";
import { problemsOf } from "../../engine/problems.ts";
import { Resources } from "../../engine/runner/resources.ts";
import { type RunOptions, runTransformation } from "../../engine/runner/run.ts";
import type { CompiledTransformation } from "../../engine/step.ts";
import { toJson } from "../../engine/values/convert.ts";
import { Project, type ProjectOptions } from "../../services/project/project.ts";
import { ManualClock } from "./manual_clock.ts";

/** A project of these files in a folder of its own, opened in this process. */
export async function openProject(files: Record<string, string>, options?: ProjectOptions) {
  const directory = await Deno.makeTempDir();
  for (const [name, text] of Object.entries(files)) {
    await Deno.mkdir(dirname(join(directory, name)), { recursive: true });
    await Deno.writeTextFile(join(directory, name), text);
  }
  const project = await Project.open(directory, options);
  const describe = (error: unknown) => describeError(error).replace(`${directory}/`, "");
  const compile = async (parameters?: Record<string, string>) =>
    project.compile(await project.loadTransformation(join(directory, "main.yaml")), parameters);
  return {
    project,
    describe,
    /** Compiles `main.yaml`. */
    compile,
    /** What is wrong with `main.yaml`, as `check` prints it. */
    problems: (parameters?: Record<string, string>) =>
      compile(parameters).then(() => [], (error) => problemsOf(error).map(describe)),
    [Symbol.asyncDispose]: () => Deno.remove(directory, { recursive: true }),
  };
}

/** A transformation file whose first step is on line 3. */
export const withSteps = (...steps: string[]) =>
  `transformation: t\nsteps:\n${steps.map((step) => `  - ${step}\n`).join("")}`;

/** Each step is YAML text, or an object. */
type StepText = string | object;
const fileOf = (steps: StepText[]) => withSteps(...steps.map((s) => typeof s === "string" ? s : JSON.stringify(s)));

export async function compileSteps(...steps: StepText[]) {
  await using opened = await openProject({ "main.yaml": fileOf(steps) });
  return await opened.compile();
}

/** What is wrong with these steps, as `check` prints it. */
export async function problemsIn(...steps: StepText[]) {
  await using opened = await openProject({ "main.yaml": fileOf(steps) });
  return (await opened.problems()).join("\n");
}

/** The rows of the named steps in their JSON form, and the lines of the log under `log`. */
export async function outputsOf(
  compiled: CompiledTransformation,
  options: Partial<RunOptions> = {},
  names = compiled.steps.map(({ name }) => name),
) {
  const output: Record<string, unknown[]> = { log: [] };
  const sinks = new Map(
    compiled.steps.filter(({ name }) => names.includes(name)).map(({ name, prepared: { fields } }) => {
      output[name] = [];
      return [name, (batch: Batch) => {
        for (const row of rowsOf(batch)) output[name].push(row.map((value, i) => toJson(value, fields[i].type)));
      }];
    }),
  );
  const log = (_: string, line: string) => void output.log.push(line);
  await using resources = new Resources();
  await runTransformation(compiled, { clock: new ManualClock(), log, resources, sinks, ...options });
  return output;
}

export const runSteps = async (...steps: StepText[]) => outputsOf(await compileSteps(...steps));

export const grid = (name: string, fields: Record<string, string>, rows: unknown[][]) => ({
  name,
  type: "data-grid",
  fields,
  rows,
});
