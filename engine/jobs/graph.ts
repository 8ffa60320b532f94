import { didYouMean, quoted, SamovarError } from "../errors.ts";
import { DefinitionProblems } from "../problems.ts";
import type { EntryDefinition, JobDefinition, JobHop } from "./definition.ts";

export interface EntryNode {
  readonly definition: EntryDefinition;
  readonly incoming: Link[];
  readonly outgoing: Link[];
}

export interface Link {
  readonly from: EntryNode;
  readonly to: EntryNode;
  readonly on: JobHop["on"];
}

export interface JobGraph {
  readonly nodes: readonly EntryNode[];
  /** The entries that start with the job. */
  readonly starts: readonly EntryNode[];
}

/** @throws DefinitionProblems for repeated names, hops from nowhere, and entries that nothing leads to. */
export function graphOf({ entries, flow }: JobDefinition): JobGraph {
  const nodes = entries.map((definition): EntryNode => ({ definition, incoming: [], outgoing: [] }));
  const named = new Map<string, EntryNode>(), problems: SamovarError[] = [];
  const complain = (message: string, { definition }: EntryNode, ...path: (string | number)[]): void =>
    void problems.push(new SamovarError("invalid_definition", message, { place: definition.locate(path) }));
  for (const node of nodes) {
    const { name } = node.definition;
    if (named.has(name)) complain(`There is already an entry named ${quoted(name)}`, node, "name");
    else named.set(name, node);
    if (node.definition.parallel && flow !== "paths") {
      complain('"parallel" is for a job with "flow: paths"', node, "parallel");
    }
  }
  nodes.forEach((to, index) => {
    const link = (from: EntryNode, on: Link["on"]): void => {
      const hop = { from, to, on };
      from.outgoing.push(hop);
      to.incoming.push(hop);
    };
    if (!to.definition.after && index > 0) link(nodes[index - 1], "success");
    to.definition.after?.forEach(({ entry, on }, i) => {
      if (named.has(entry)) link(named.get(entry)!, on);
      else complain(`Unknown entry ${quoted(entry)}${didYouMean(entry, named.keys())}`, to, "after", i);
    });
  });
  if (problems.length > 0) throw new DefinitionProblems(problems);

  const starts = nodes.filter(({ incoming }) => incoming.length === 0);
  // A loop may lead back to the first entry.
  if (!reachedFrom(starts).has(nodes[0])) starts.unshift(nodes[0]);
  const reached = reachedFrom(starts);
  for (const node of nodes.filter((each) => !reached.has(each))) {
    complain(`Entry ${quoted(node.definition.name)} can never run: no hop leads into its loop`, node, "after");
  }
  if (problems.length > 0) throw new DefinitionProblems(problems);
  return { nodes, starts };
}

/** These entries and all that hops lead to from them, without passing through `avoided`. */
export function reachedFrom(starts: Iterable<EntryNode>, avoided?: EntryNode): Set<EntryNode> {
  const reached = new Set(starts);
  if (avoided) reached.delete(avoided);
  for (const { outgoing } of reached) for (const { to } of outgoing) if (to !== avoided) reached.add(to);
  return reached;
}
