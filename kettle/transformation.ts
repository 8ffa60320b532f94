import { basename, extname } from "node:path";
import { quoted, type SamovarError } from "../engine/errors.ts";
import { problemsOf } from "../engine/problems.ts";
import { writtenStep } from "./builder.ts";
import { connectionsOf } from "./connections.ts";
import { type Document, documentOf, type Item, parametersOf } from "./document.ts";
import type { Node } from "./graph.ts";
import { type Knowledge, StepLowering, unknownField } from "./lowering.ts";
import { adoptConnections, expandedNodes } from "./mappings.ts";
import { problemIn, refusalOfType, refuseUnreadFlags } from "./refusals.ts";
import { route } from "./routing.ts";
import { servicesOf } from "./services.ts";
import type { KettleFile, KettleStep, Rows } from "./step.ts";
import { kettleStepOf } from "./steps/mod.ts";

/** Every step has these, and they are read here or change nothing. */
const COMMON_OPTIONS = ["name", "description", "distribute", "draw", "selected"];

export interface LoweredTransformation extends Document {
  /** Each with whether some of the fields that reach its step were only assumed. */
  readonly problems: readonly { readonly error: SamovarError; readonly isProvisional: boolean }[];
  /** By native step: the Kettle step that waits to learn its fields. */
  readonly awaited: ReadonlyMap<string, string>;
  /** The native steps that rest on an assumption. */
  readonly provisional: ReadonlySet<string>;
}

/** Goes on after a problem, so that all of a file's are found. */
export function lowerTransformation(file: KettleFile, knowledge: Knowledge): LoweredTransformation {
  const { root } = file, nodes = expandedNodes(file);
  const taken = new Set(nodes.map(({ name, label = name }) => label.toLowerCase()));
  const outputs = new Map<Node, ReadonlyMap<Node, Rows>>(), unsure = new Set<Node>();
  const steps: Item[] = [], problems: LoweredTransformation["problems"][number][] = [];
  const awaited = new Map<string, string>(), provisional = new Set<string>();

  for (const node of nodes) {
    const sources = node.sources.filter((source) => outputs.has(source));
    const kind = node.kind ?? kettleStepOf(node.xml.text("type") ?? "");
    // Nothing ever reaches it, as after a disabled hop.
    if (kind && (kind.input ?? "required") === "required" && sources.length === 0) continue;
    const incoming = new Map(sources.map((source) => [source, outputs.get(source)!.get(node)!]));
    const isProvisional = [...sources, ...node.watched].some((source) => unsure.has(source));
    const begin = (): StepLowering =>
      new StepLowering(node, node.file ?? file, incoming, knowledge, isProvisional, taken);
    let step = begin();
    try {
      if (!kind) throw refusalOfType(node.xml.child("type"));
      outputs.set(node, lowerStep(step, kind));
    } catch (error) {
      for (const each of problemsOf(error)) problems.push({ error: problemIn("Step", node.xml, each), isProvisional });
      step = begin();
      const from = [...incoming.values()].flatMap(({ from }) => from), fields = [unknownField(knowledge.assumed)];
      const standIn = step.named(step.add("pass", { from, fields }, {}, fields));
      outputs.set(node, new Map([...node.readers, node.errors?.reader ?? node].map((reader) => [reader, standIn])));
      unsure.add(node);
    }
    const awaitedStep = step.awaited?.from[0].step;
    if (awaitedStep !== undefined && !isProvisional) awaited.set(awaitedStep, step.name);
    if (isProvisional || step.awaited) unsure.add(node);
    let isAfter = isProvisional;
    for (const native of step.added) {
      steps.push({ value: writtenStep(native), xml: node.xml });
      if (isAfter) provisional.add(native.name);
      isAfter ||= native.name === awaitedStep;
    }
  }
  if (steps.length === 0 && problems.length === 0) throw root.invalid("This transformation has no step that runs");

  adoptConnections(file, nodes);
  const info = root.child("info"), { services, parameters, ...embedded } = servicesOf(root, steps, parametersOf(info));
  for (const { value } of awaited.size > 0 ? embedded.steps : []) provisional.add(String(value.name));
  const head = {
    transformation: info.text("name") ?? basename(file.path, extname(file.path)),
    description: info.text("description"),
    parameters,
    connections: connectionsOf(file),
  };
  return {
    ...documentOf(root, head, { steps: [...steps, ...embedded.steps], services }),
    problems,
    awaited,
    provisional,
  };
}

function lowerStep(step: StepLowering, kind: KettleStep): Map<Node, Rows> {
  if (kind.input === "none" && step.sources.length > 0) throw step.xml.unsupported("A hop into this step");
  const main = step.node.main = step.named(kind.lower(step));
  checkCopies(step, kind);
  refuseUnreadFlags(step.xml, [...COMMON_OPTIONS, ...kind.inert ?? []]);
  return route(step, main);
}

/** A step runs as one copy, which must give what all of them would. */
function checkCopies(step: StepLowering, kind: KettleStep): void {
  const { xml, node, honoursCopies } = step;
  const copies = xml.child("copies"), method = xml.child("partitioning/method");
  const isPartitioned = !/^(none)?$/i.test(method.text()?.trim() ?? "");
  const key = /^ModPartitioner$/i.test(method.content) && xml.text("partitioning/field_name");
  if (kind.groupsBy?.(xml).some((name) => name.content === key)) return;
  if (isPartitioned && (!kind.perRow || /mirror/i.test(method.content))) {
    throw method.unsupported("Partitioning this step");
  }
  if (/^[01]?$/.test(copies.text()?.trim() ?? "")) return;
  if (!honoursCopies && !(kind.perRow && node.sources.length > 0)) {
    throw copies.unsupported("More than one copy of this step", "each copy would work by itself, so set it to 1");
  }
  // Steps with as many copies as each other are joined copy to copy.
  const reachesEachCopy = (source: Node): boolean =>
    source.xml.flag("distribute") === false && source.xml.text("copies")?.trim() !== copies.content.trim();
  const dealer = node.sources.find((source) => step.readsAside(source) && !reachesEachCopy(source));
  if (dealer) throw copies.unsupported(`Dealing the rows of ${quoted(dealer.name)} out to several copies of this step`);
  const copier = node.sources.find((source) => !step.readsAside(source) && reachesEachCopy(source));
  if (copier) throw copies.unsupported(`Copying each row of ${quoted(copier.name)} to several copies of this step`);
}
