import { quoted } from "../../engine/errors.ts";
import type { JobHop } from "../../engine/jobs/definition.ts";
import type { Element } from "../element.ts";
import { kettleEntryOf } from "./entries.ts";
import { isStart } from "./start.ts";

export interface EntryNode {
  readonly name: string;
  readonly xml: Element;
  /** In the order in which they are followed. */
  readonly hops: { readonly to: EntryNode; readonly on: JobHop["on"] }[];
}

/** The entries that Start can lead to. It is first, and branches stand in the order in which they run. */
export function entriesOf(root: Element): EntryNode[] {
  // Spoon tells the copies of one entry apart by number.
  const key = (name = "", copy = 0): string => `${copy} ${name.toLowerCase()}`;
  const nodes = new Map<string, EntryNode>();
  for (const xml of root.all("entries/entry", "actions/action")) {
    const name = xml.text("name") ?? "", id = key(name, xml.integer("nr"));
    if (!nodes.has(id)) nodes.set(id, { name, xml, hops: [] });
  }
  for (const hop of root.all("hops/hop").filter((each) => each.flag("enabled") !== false)) {
    const [from, to] = ["from", "to"].map((end) => nodes.get(key(hop.text(end), hop.integer(`${end}_nr`))));
    if (!from || !to) continue;
    const on = hop.flag("unconditional") ? "always" : hop.flag("evaluation") === false ? "failure" : "success";
    const isFollowed = on === "always" || !kettleEntryOf(from.xml.text("type") ?? "")?.isNeutral;
    if (isFollowed && !from.hops.some((other) => other.to === to)) from.hops.push({ to, on });
  }
  const start = nodes.values().find(({ xml }) => isStart(xml));
  if (!start) throw root.invalid("This job has no Start entry");
  return inOrder([...reachedFrom([start])]);
}

export function reachedFrom(starts: readonly EntryNode[]): Set<EntryNode> {
  const reached = new Set(starts);
  for (const { hops } of reached) for (const { to } of hops) reached.add(to);
  return reached;
}

/** A native job runs branches in the order of their entries, where Kettle goes by that of the hops. */
function inOrder(nodes: readonly EntryNode[]): EntryNode[] {
  const earlier = new Map(nodes.map((node) => [node, [] as EntryNode[]]));
  for (const { hops } of nodes.filter(({ xml }) => !xml.flag("parallel"))) {
    for (const left of ["success", "failure"]) {
      const followed = hops.filter(({ on }) => on !== left);
      followed.slice(1).forEach(({ to }, i) => earlier.get(to)!.push(followed[i].to));
    }
  }
  const ordered = new Set<EntryNode>(), entered = new Set<EntryNode>();
  const visit = (node: EntryNode): void => {
    if (ordered.has(node)) return;
    if (entered.has(node)) {
      throw node.xml.unsupported(`Running ${quoted(node.name)} both before and after another branch`);
    }
    entered.add(node);
    earlier.get(node)!.forEach(visit);
    ordered.add(node);
  };
  nodes.forEach(visit);
  return [...ordered];
}
