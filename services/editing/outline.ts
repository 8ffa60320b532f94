import { dirname, resolve } from "node:path";
import type { StepDefinition } from "../../engine/definition.ts";
import type { EntryDefinition } from "../../engine/jobs/definition.ts";
import { isRecord } from "../../engine/raw_options.ts";
import { orderSteps } from "../../engine/runner/graph.ts";
import type { NodeJson, OutlineJson } from "../../wire/files.ts";
import { isDefinitionFile } from "../project/files.ts";
import type { Definition, Project } from "../project/project.ts";
import { stepTypesOf } from "../project/step_types.ts";
import { pathIn } from "./folder.ts";

const OWN_FOLDER = /^\$\{Internal\.Entry\.Current\.Directory\}\/+/;

function childOf(parent: Definition, { options }: StepDefinition | EntryDefinition): string | undefined {
  const written = isRecord(options.child) ? options.child.file : options.file;
  const child = typeof written === "string" ? written.replace(OWN_FOLDER, "") : undefined;
  const isKnown = child !== undefined && isDefinitionFile(child) && !child.includes("${");
  return isKnown ? resolve(dirname(parent.file), child) : undefined;
}

/** The definitions that name this file as one to run. */
export function parentsOf(file: string, project: Project): Definition[] {
  return [...project.transformations, ...project.jobs].filter((parent) =>
    (parent.kind === "job" ? parent.entries : parent.steps).some((node) => childOf(parent, node) === file)
  );
}

/** A definition's graph, as far as it can be drawn. */
export async function outlineOf(definition: Definition, project: Project): Promise<OutlineJson> {
  const nodeOf = (node: StepDefinition | EntryDefinition): NodeJson => {
    const child = childOf(definition, node), file = child && pathIn(project.directory, child);
    return {
      name: node.name,
      type: node.type,
      line: node.locate().line,
      file: file?.startsWith("..") ? undefined : file,
    };
  };
  const parents = parentsOf(definition.file, project).map(({ file }) => pathIn(project.directory, file));
  const { kind, name } = definition;
  if (kind === "job") {
    const { entries } = definition, names = new Set(entries.map((entry) => entry.name));
    const hops = entries.flatMap(({ name: to, after }, i) =>
      (after ?? (i > 0 ? [{ entry: entries[i - 1].name, on: "success" }] : []))
        .filter(({ entry }) => names.has(entry)).map(({ entry, on }) => ({ from: entry, to, label: on }))
    );
    return { kind, name, nodes: entries.map(nodeOf), hops, parents, services: [] };
  }
  const steps = orderSteps(definition.steps, await stepTypesOf(definition.steps), []);
  return {
    kind,
    name,
    parents,
    nodes: steps.map((step) => nodeOf(step.definition)),
    hops: steps.flatMap(({ definition, hops = [] }) =>
      hops.map(({ step, port }) => ({ from: step, to: definition.name, label: port }))
    ),
    services: definition.services.map(({ name, step, options }) => ({ name, step, streaming: !!options.streaming })),
  };
}
