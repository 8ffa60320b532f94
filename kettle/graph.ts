import { quoted } from "../engine/errors.ts";
import type { Element } from "./element.ts";
import type { KettleFile, KettleStep, Rows } from "./step.ts";

/** A step that Kettle would start, and its enabled hops. */
export interface Node {
  readonly name: string;
  readonly xml: Element;
  readonly sources: Node[];
  /** Apart from that of the error hop. */
  readonly readers: Node[];
  /** The steps that it waits for, without a hop. */
  readonly watched: Node[];
  /** For what comes of a mapping: its name among the native steps, its file, and what lowers it. */
  label?: string;
  file?: KettleFile;
  kind?: KettleStep;
  /** Once it is lowered. */
  main?: Rows;
  errors?: { readonly reader: Node; readonly xml: Element };
}

/** Each step after those that it reads. One whose hops are all disabled is left out, as in Kettle. */
export function nodesOf(root: Element, watchedBy: (xml: Element) => readonly Element[] = () => []): Node[] {
  const nodes = new Map<string, Node>();
  for (const xml of root.all("step", "transform")) {
    const name = xml.required("name");
    if (nodes.has(name.toLowerCase())) throw xml.invalid(`There is already a step ${quoted(name)}`);
    nodes.set(name.toLowerCase(), { name, xml, sources: [], readers: [], watched: [] });
  }
  const find = (name: string | undefined): Node | undefined => nodes.get(name?.toLowerCase() ?? "");
  const errorHops = errorHopsOf(root);
  const hopped = new Set<Node>(), started = new Set<Node>();
  for (const hop of root.all("order/hop")) {
    // Spoon leaves hops behind that have lost an end, and Kettle passes over them.
    const from = find(hop.text("from")), to = find(hop.text("to"));
    if (!from || !to) continue;
    hopped.add(from).add(to);
    if (hop.flag("enabled") === false || to.sources.includes(from)) continue;
    started.add(from).add(to);
    to.sources.push(from);
    const xml = errorHops(from.name, to.name);
    if (xml) from.errors = { reader: to, xml };
    else from.readers.push(to);
  }
  const running = [...nodes.values()]
    .filter((node) => started.has(node) || !hopped.has(node) && node.xml.flag("GUI/draw") !== false);
  for (const node of running) {
    for (const name of watchedBy(node.xml)) {
      const other = find(name.text());
      if (!other || !running.includes(other)) throw name.invalid(`No step ${quoted(name.content)} runs, to wait for`);
      node.watched.push(other);
    }
  }
  return inOrder(running);
}

/** Finds the settings that make the hop between two steps an error hop. */
export function errorHopsOf(root: Element): (from: string, to: string) => Element | undefined {
  const enabled = root.all("step_error_handling/error", "transform_error_handling/error")
    .filter((xml) => xml.flag("is_enabled"));
  return (from, to) =>
    enabled.find((xml) =>
      xml.text("source_step", "source_transform")?.toLowerCase() === from.toLowerCase() &&
      xml.text("target_step", "target_transform")?.toLowerCase() === to.toLowerCase()
    );
}

function inOrder(nodes: readonly Node[]): Node[] {
  const ordered = new Set<Node>(), entered = new Set<Node>();
  const visit = (node: Node): void => {
    if (ordered.has(node)) return;
    if (entered.has(node)) throw node.xml.invalid(`The hops form a loop through ${quoted(node.name)}`);
    entered.add(node);
    [...node.sources, ...node.watched].forEach(visit);
    ordered.add(node);
  };
  nodes.forEach(visit);
  return [...ordered];
}
