import { problemsOf } from "../../engine/problems.ts";
import type { FileProblemJson, OutlineJson } from "../../wire/files.ts";
import { readText } from "../project/files.ts";
import type { Project } from "../project/project.ts";
import { outlineOf } from "./outline.ts";

/** The graph as its author drew it, with what the native steps tell of children and services. Nothing if it is no XML. */
export async function kettleOutline(
  file: string,
  project: Project,
  problems: readonly FileProblemJson[],
): Promise<OutlineJson | undefined> {
  const { drawingOf } = await import("../../kettle/drawing.ts");
  const ignore = (error: unknown): undefined => void problemsOf(error);
  const drawing = await readText(file).then((text) => drawingOf(file, text)).catch(ignore);
  if (!drawing?.nodes.length) return undefined;
  const native = await project.load(file).then((definition) => outlineOf(definition, project), ignore);
  const refused = new Set(problems.map(({ line }) => drawing.nodes.findLast((node) => node.line <= line)));
  const nodes = drawing.nodes.map((node) => ({
    ...node,
    isRefused: refused.has(node) || undefined,
    file: native?.nodes.find(({ line, file }) => line === node.line && file)?.file,
  }));
  return { ...drawing, nodes, parents: native?.parents ?? [], services: native?.services ?? [] };
}
