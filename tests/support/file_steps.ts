import { dirname, join } from "node:path";
import { type Batch, rowsOf } from "../../engine/batch.ts";
import { systemClock } from "../../engine/clock.ts";
import { compileTransformation } from "../../engine/runner/compile.ts";
import { Resources } from "../../engine/runner/resources.ts";
import { type RunOptions, runTransformation } from "../../engine/runner/run.ts";
import { toJson } from "../../engine/values/convert.ts";
import { stepTypesOf } from "../../services/project/step_types.ts";
import { openProject } from "./transformation.ts";

interface Settings extends Partial<RunOptions> {
  /** Parameter values, as a query's caller gives them. */
  caller?: Record<string, string>;
}

/** A folder of these files, in which steps can be run. */
export async function folderOf(files: Record<string, string | Uint8Array> = {}) {
  const directory = await Deno.makeTempDir();
  for (const [name, content] of Object.entries(files)) {
    await Deno.mkdir(dirname(join(directory, name)), { recursive: true });
    await Deno.writeFile(
      join(directory, name),
      typeof content === "string" ? new TextEncoder().encode(content) : content,
    );
  }
  const opened = await openProject({});
  let revision = 0;
  return {
    directory,
    read: (name: string) => Deno.readTextFile(join(directory, name)),
    /** The last step's fields and rows, and the reasons for all rejected rows. */
    async run(steps: object[], { caller = {}, ...options }: Settings = {}) {
      const file = join(directory, `.${revision++}.yaml`);
      const parameters = Object.fromEntries(Object.keys(caller).map((name) => [name, {}]));
      const named = steps.map((step, i) => ({ name: `step${i}`, ...step }));
      await Deno.writeTextFile(file, JSON.stringify({ transformation: "t", parameters, steps: named }));
      const load = (path: string) => opened.project.loadTransformation(path);
      const compiled = await compileTransformation(
        await load(file).finally(() => Deno.remove(file)),
        { stepTypes: stepTypesOf, timeZone: "UTC", variable: () => undefined, connections: new Map(), load },
        { parameters: caller, untrusted: new Set(Object.keys(caller)) },
      );
      const { name, prepared: { fields }, writes } = compiled.steps.at(-1)!;
      const rows: unknown[][] = [], rejected: string[] = [];
      const sink = (batch: Batch) =>
        rowsOf(batch).forEach((row) => rows.push(row.map((value, i) => toJson(value, fields[i].type))));
      const reports = await runTransformation(compiled, {
        clock: systemClock,
        log: () => {},
        resources: new Resources(),
        sinks: new Map([[name, sink]]),
        onRejected: ({ reasons }) => void rejected.push(...reasons),
        ...options,
      });
      return { fields: fields.map(({ name, type }) => `${name} ${type}`), rows, rejected, reports, writes };
    },
    async [Symbol.asyncDispose]() {
      await opened[Symbol.asyncDispose]();
      await Deno.remove(directory, { recursive: true });
    },
  };
}

/** Runs one reader on a file of this content. */
export async function readFile(type: string, content: string | Uint8Array, options: object = {}, settings?: Settings) {
  await using folder = await folderOf({ data: content });
  return await folder.run([{ type, file: "data", ...options }], settings);
}

export const grid = (fields: object, rows: unknown[][]) => ({ type: "data-grid", fields, rows });
