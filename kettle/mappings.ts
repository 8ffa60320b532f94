// Puts the steps of each mapping's child in the mapping's place.
import { readFileSync, statSync } from "node:fs";
import { basename, dirname, relative } from "node:path";
import { quoted } from "../engine/errors.ts";
import { childPathOf } from "./children.ts";
import { connectionsOf, ownConnection } from "./connections.ts";
import { Element } from "./element.ts";
import type { KettleField } from "./fields.ts";
import { type Node, nodesOf } from "./graph.ts";
import type { KettleFile, KettleStep, Lowering, NativeOptions, Rows } from "./step.ts";
import { mapping, mappingInput, mappingOutput } from "./steps/control/mapping.ts";
import { kettleStepOf } from "./steps/mod.ts";
import { hasVariables } from "./text.ts";
import { parseXml } from "./xml.ts";

const MAX_MIB = 16;
const MAX_NODES = 5000;

/** The steps that run, each after those that it reads. `lineage` has the files of the mappings that this one is in. */
export function expandedNodes(file: KettleFile, lineage: readonly string[] = [file.path]): Node[] {
  const nodes = nodesOf(file.root, (xml) => kindOf(xml)?.watches?.(xml) ?? []);
  let count = nodes.length;
  return nodes.flatMap((node) => {
    if (kindOf(node.xml) !== mapping || node.errors) return [node];
    try {
      if (count > MAX_NODES) throw node.xml.invalid(`With its mappings, a file may have at most ${MAX_NODES} steps`);
      const inner = inPlaceOf(node, file, lineage);
      count += inner.length;
      for (const { watched } of nodes) if (watched.includes(node)) watched.splice(watched.indexOf(node), 1, ...inner);
      return inner;
    } catch (error) {
      node.kind = gate(() => {
        throw error;
      });
      return [node];
    }
  });
}

/** Makes the connections that the mappings' steps have asked for the file's own. */
export function adoptConnections(file: KettleFile, nodes: readonly Node[]): void {
  for (const child of new Set(nodes.flatMap((node) => node.file ?? []))) {
    for (const [name, settings] of Object.entries(connectionsOf(child) ?? {})) {
      const own = connectionsOf(file) ?? {};
      if (Object.hasOwn(own, name) && JSON.stringify(own[name]) !== JSON.stringify(settings)) {
        throw child.root.unsupported(
          `A mapping whose connection ${quoted(name)} differs from its parent's`,
          "rename one",
        );
      }
      ownConnection(file, name, settings as NativeOptions);
    }
  }
}

function kindOf(xml: Element): KettleStep | undefined {
  return kettleStepOf(xml.text("type") ?? "");
}

/** A step that stands for the mapping to its neighbours. */
function gate(lower: KettleStep["lower"]): KettleStep {
  return {
    ...mapping,
    input: "optional",
    inert: ["main_path", "rename_on_output", "allow_multiple_input", "allow_multiple_output"],
    lower,
  };
}

function inPlaceOf(node: Node, file: KettleFile, lineage: readonly string[]): Node[] {
  const { xml, name } = node, path = childPathOf(file, xml, "transformation"), at = xml.child("filename");
  if (!path) throw at.unsupported("A mapping whose path has a variable in it", "write it from this file's folder");
  if (lineage.includes(path)) throw at.invalid("A mapping cannot hold itself");
  if (xml.child("input", "output").exists) throw xml.unsupported("A mapping as Kettle 2 saved it");
  const root = readChild(path, at), variables = variablesOf(xml, root, path, file);
  const child = { ...file, root, variables, isHop: root.tag === "pipeline" };
  const executor = root.all("step/type", "transform/type").find(({ content }) => content.endsWith("Executor"));
  // Its child would inherit the parent's variables, not the mapping's.
  if (executor && variables.keys().some((name) => !name.startsWith("Internal."))) {
    throw executor.unsupported("An executor in a mapping that has parameters");
  }
  writeVariables(root, variables);
  const inner = expandedNodes(child, [...lineage, path]);
  const own = (kind: KettleStep): Node[] => inner.filter((each) => !each.label && kindOf(each.xml) === kind);
  const starts = own(mappingInput), ends = own(mappingOutput);
  const inputs = definitionsOf(xml, "input"), outputs = definitionsOf(xml, "output");
  const entering = paths(inputs, node.sources, "input", starts, xml),
    leaving = paths(outputs, node.readers, "output", ends, xml);
  const gateNode = (label: string, lower: KettleStep["lower"], sources: Node[], readers: Node[]): Node => (
    { name, label, xml, sources, readers, watched: [], kind: { ...gate(lower), input: "required" } }
  );
  const replace = (list: Node[], by: Node): void => void list.splice(list.indexOf(node), 1, by);

  for (const each of inner) {
    each.label = `${name}/${each.label ?? each.name}`;
    each.file ??= child;
  }
  // One that nothing feeds gives no rows.
  for (const start of starts) start.kind = { ...mappingInput, input: "required" };
  const gatesIn = entering.map(({ definition, outer, end }, i) => {
    const lower = (step: Lowering): Rows => renamed(step, step.input(), renamesOf(definition), true);
    const made = gateNode(`${name}/(input ${i + 1})`, lower, outer, [end]);
    end.sources.push(made);
    for (const source of outer) {
      if (source.errors?.reader === node) source.errors = { ...source.errors, reader: made };
      else replace(source.readers, made);
    }
    return made;
  });
  const back = inputs.filter((each) => each.flag("rename_on_output")).flatMap(renamesOf).map(([a, b]) =>
    [b, a] as const
  );
  const gatesOut = leaving.map(({ definition, outer, end }, i) => {
    const lower = (step: Lowering): Rows => renamed(step, step.input(), [...back, ...renamesOf(definition)], false);
    const made = gateNode(i === 0 ? name : `${name}/(output ${i + 1})`, lower, [end], outer);
    end.readers.push(made);
    for (const reader of outer) replace(reader.sources, made);
    return made;
  });
  return [...gatesIn, ...inner, ...gatesOut];
}

function readChild(path: string, at: Element): Element {
  const stats = statSync(path, { throwIfNoEntry: false });
  if (!stats?.isFile()) throw at.invalid(`There is no file ${quoted(path, 200)}`);
  if (stats.size > MAX_MIB * 2 ** 20) throw at.invalid(`A mapping's file may be at most ${MAX_MIB} MiB`);
  const root = parseXml(path, new TextDecoder().decode(readFileSync(path)));
  if (root.tag === "transformation" || root.tag === "pipeline") return root;
  throw at.invalid(`${quoted(basename(path))} is no transformation`);
}

function definitionsOf(xml: Element, side: "input" | "output"): Element[] {
  return xml.all(`mappings/${side}/mapping`, `mappings/${side}`).filter(({ children }) => children.length > 0);
}

/** Which of the mapping's neighbours each of the child's ends is joined to. */
function paths(
  definitions: readonly Element[],
  neighbours: readonly Node[],
  side: "input" | "output",
  ends: readonly Node[],
  xml: Element,
): { definition: Element; outer: Node[]; end: Node }[] {
  const isSimple = /^simple/i.test(xml.required("type"));
  const nameIn = (definition: Element, which: string): string | undefined =>
    isSimple ? undefined : definition.text(`${which}_step`, `${which}_transform`)?.toLowerCase();
  const listed = definitions.length > 0 ? definitions : [new Element(side, xml.place)];
  const named = listed.map((definition) => nameIn(definition, side)), left = new Set(neighbours);
  const found = listed.flatMap((definition, i) => {
    const outer = neighbours.filter(({ name }) =>
      named[i] ? name.toLowerCase() === named[i] : !named.includes(name.toLowerCase())
    );
    const wanted = nameIn(definition, side === "input" ? "output" : "input");
    const fitting = ends.filter(({ name }) => !wanted || name.toLowerCase() === wanted);
    if (outer.length === 0 && (side === "input" || fitting.length !== 1)) return [];
    if (fitting.length !== 1) {
      throw definition.invalid(`The child has ${fitting.length} mapping ${side} steps that fit, not one`);
    }
    if (!outer.every((each) => left.delete(each))) {
      throw definition.unsupported(`Joining one step to two ${side}s of a mapping`);
    }
    return [{ definition, outer, end: fitting[0] }];
  });
  for (const { name } of left) throw xml.invalid(`None of its ${side}s is for the step ${quoted(name)}`);
  return found;
}

function renamesOf(definition: Element): (readonly [from: Element, to: Element])[] {
  return definition.all("connector").map((xml) => [xml.child("parent"), xml.child("child")] as const)
    .filter((pair) => pair.every((name) => name.text()));
}

/** One after another. */
function renamed(step: Lowering, rows: Rows, renames: ReturnType<typeof renamesOf>, mustExist: boolean): Rows {
  const pairs = rows.fields.map((field): [KettleField, string] => [field, field.name]);
  for (const [from, to] of renames) {
    const pair = pairs.find(([, name]) => name.toLowerCase() === from.content.toLowerCase());
    if (pair) pair[1] = to.content;
    else if (mustExist || step.isProvisional) pairs.push([step.field(rows, from), to.content]);
  }
  return step.select(rows, pairs);
}

/** The variables that differ in the child, as texts of the parent's. */
function variablesOf(xml: Element, child: Element, path: string, file: KettleFile): Map<string, string> {
  const inherits = xml.flag("mappings/parameters/inherit_all_vars") !== false;
  const folder = `\${Internal.Entry.Current.Directory}/${relative(dirname(file.path), dirname(path))}`;
  const variables = new Map(inherits ? file.variables : []);
  for (
    const [names, value] of [
      [
        "Entry.Current.Directory Entry.Current.Folder Transformation.Filename.Directory Transformation.Repository.Directory Pipeline.Filename.Directory Pipeline.Filename.Folder",
        folder.replace(/\/$/, ""),
      ],
      ["Transformation.Filename.Name Pipeline.Filename.Name", basename(path)],
      ["Transformation.Name Pipeline.Name", child.text("info/name") ?? ""],
    ]
  ) for (const name of names.split(" ")) variables.set(`Internal.${name}`, value);

  const declared = (root: Element): Element[] =>
    root.all("info/parameters/parameter").filter((each) => each.text("name"));
  for (const parameter of declared(child)) {
    const name = parameter.required("name"), fallback = substituted(parameter.text("default_value") ?? "", variables);
    // An outer mapping's value wins, unless it may be empty.
    if (!/^(\$\{[^}]*:-\})?$/.test(variables.get(name) ?? "")) continue;
    const canInherit = !/[${}]/.test(fallback);
    if (inherits && canInherit) variables.set(name, `\${${name}:-${fallback}}`);
    else if (!inherits || !declared(file.root).some((each) => each.text("name") === name)) {
      variables.set(name, fallback);
    }
  }
  for (const passed of xml.all("mappings/parameters/variablemapping")) {
    const name = passed.text("variable"), value = passed.text("input");
    if (name && value?.trim()) variables.set(name, value);
  }
  return variables;
}

function substituted(text: string, variables: ReadonlyMap<string, string>): string {
  return text.replace(
    /\$\{([^${}]+)\}|%%([\w.]+)%%/g,
    (whole, braced, percent) => variables.get(braced ?? percent) ?? whole,
  );
}

function writeVariables(element: Element, variables: ReadonlyMap<string, string>): void {
  if (hasVariables(element.content)) element.content = substituted(element.content, variables);
  for (const child of element.children) writeVariables(child, variables);
}
