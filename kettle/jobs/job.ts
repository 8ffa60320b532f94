import { basename, extname } from "node:path";
import type { SamovarError } from "../../engine/errors.ts";
import { DefinitionProblems, problemsOf } from "../../engine/problems.ts";
import { connectionsOf } from "../connections.ts";
import { type Document, documentOf, parametersOf } from "../document.ts";
import { freeName } from "../fields.ts";
import { problemIn, refuseUnreadFlags } from "../refusals.ts";
import type { KettleFile } from "../step.ts";
import { kettleEntryOf } from "./entries.ts";
import type { NativeEntry } from "./entry.ts";
import { entriesOf, type EntryNode, reachedFrom } from "./graph.ts";
import { isStart, scheduleOf } from "./start.ts";

/** Every entry has these, and they are read here or change nothing. */
const COMMON_OPTIONS = ["name", "description", "draw", "parallel"];
/** Kettle sets a loop no limit but its stack. */
const LOOP_RUNS = 100_000;

interface Link {
  readonly name: string;
  readonly after: unknown[];
  readonly entry: NativeEntry;
}

/** @throws DefinitionProblems with everything that stands in the way. */
export function lowerJob(file: KettleFile): Document {
  const { root } = file, nodes = entriesOf(root), problems: SamovarError[] = [], taken: Link[] = [];
  const chains = new Map(nodes.map((node) => {
    const chain = lowered(node, file, problems).map((entry): Link => {
      taken.push({ name: freeName(node.name || entry.type, taken), after: [], entry });
      return taken.at(-1)!;
    });
    chain.slice(1).forEach(({ after }, i) => after.push(chain[i].name));
    return [node, chain] as const;
  }));
  if (problems.length > 0) throw new DefinitionProblems(problems);

  for (const [{ hops }, chain] of chains) {
    for (const { to, on } of hops) {
      const { after } = chains.get(to)![0], last = chain.at(-1)!.name;
      if (on !== "success") after.push(...chain.slice(0, -1).map(({ name }) => ({ entry: name, on: "failure" })));
      after.push(on === "success" ? last : { entry: last, on });
    }
  }
  const looping = reachedFrom(nodes.filter((node) => reachedFrom(node.hops.map(({ to }) => to)).has(node)));
  const entries = [...chains].flatMap(([node, chain]) =>
    chain.map(({ name, after, entry: { type, ...options } }) => ({
      xml: node.xml,
      value: {
        name,
        type,
        after: after.length === 1 ? after[0] : after,
        parallel: node.xml.flag("parallel") && node.hops.length > 1 || undefined,
        maxRuns: looping.has(node) ? LOOP_RUNS : undefined,
        ...options,
      },
    }))
  );
  return documentOf(root, {
    job: root.text("name") ?? basename(file.path, extname(file.path)),
    description: root.text("description"),
    schedule: scheduleOf(nodes.find(({ xml }) => isStart(xml))!.xml),
    flow: "paths",
    parameters: parametersOf(root),
    connections: connectionsOf(file),
  }, { entries });
}

function lowered({ xml }: EntryNode, file: KettleFile, problems: SamovarError[]): NativeEntry[] {
  const type = xml.child("type");
  try {
    const kind = kettleEntryOf(type.required());
    if (!kind) throw type.unsupported("This type of entry");
    const entries = kind.lower(xml, file);
    refuseUnreadFlags(xml, [...COMMON_OPTIONS, ...kind.inert ?? []]);
    return entries.length > 0 ? entries : [{ type: "success" }];
  } catch (error) {
    problems.push(...problemsOf(error).map((problem) => problemIn("Entry", xml, problem)));
    return [];
  }
}
