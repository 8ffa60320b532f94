import { dirname, join } from "node:path";
import { describeError } from "../../engine/errors.ts";
import { problemsOf } from "../../engine/problems.ts";
import { Project, type ProjectOptions } from "../../services/project/project.ts";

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
    project.compile(await project.load(join(directory, "main.yaml")), parameters);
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
