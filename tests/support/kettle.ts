// Kettle files written from plain objects, and run in this process.
import { join } from "node:path";
import { problemsOf } from "../../engine/problems.ts";
import { openProject, outputsOf } from "./transformation.ts";

/** An array repeats its tag, a boolean is `Y` or `N`, and null is an empty element. */
export function xml(value: unknown): string {
  if (typeof value === "boolean") return value ? "Y" : "N";
  if (value === null || value === undefined) return "";
  if (typeof value !== "object") return `${value}`.replace(/[&<>]/g, (mark) => `&#${mark.charCodeAt(0)};`);
  return Object.entries(value).flatMap(([tag, items]) => [items].flat().map((item) => `<${tag}>${xml(item)}</${tag}>`))
    .join("\n");
}

/** `from` names the steps with a hop to it; by default the one before. */
export type Step = { name: string; type: string; from?: string[]; [option: string]: unknown };

/** `more` holds other elements at the top, such as `connection` or `step_error_handling`. */
export function ktr(steps: Step[], more: object = {}) {
  const hop = steps.flatMap(({ name, from }, i) =>
    (from ?? (i > 0 ? [steps[i - 1].name] : [])).map((from) => ({ from, to: name, enabled: true }))
  );
  const step = steps.map(({ from: _, ...step }) => ({ distribute: false, ...step }));
  return xml({ transformation: { info: { name: "t" }, order: { hop }, step, ...more } });
}

/** A Data grid. A field is its type, or its options. */
export function dataGrid(name: string, fields: Record<string, string | object>, rows: unknown[][]): Step {
  const field = Object.entries(fields).map(([name, type]) => ({ name, ...typeof type === "string" ? { type } : type }));
  return { name, type: "DataGrid", from: [], fields: { field }, data: { line: rows.map((item) => ({ item })) } };
}

/** Each step's rows in their JSON form, by step name, with the names of its fields under `fields`. */
export async function runKtr(text: string, files: Record<string, string> = {}) {
  await using opened = await openProject({ ...files, "main.ktr": text });
  const { project } = opened;
  const compiled = await project.compile(await project.loadTransformation(join(project.directory, "main.ktr")));
  const fields = Object.fromEntries(
    compiled.steps.map((step) => [step.name, step.prepared.fields.map(({ name }) => name)]),
  );
  return { rows: await outputsOf(compiled), fields };
}

/** Why the file does not open, as `check` prints it. */
export async function refusalsOf(text: string, files: Record<string, string> = {}) {
  await using opened = await openProject({ ...files, "main.ktr": text });
  const { project, describe } = opened;
  return await project.loadTransformation(join(project.directory, "main.ktr")).then((read) => project.compile(read))
    .then(() => "", (error) => problemsOf(error).map(describe).join("\n"));
}
