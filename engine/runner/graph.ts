import type { Hop, OptionPath, StepDefinition } from "../definition.ts";
import { didYouMean, quoted, SamovarError } from "../errors.ts";
import type { StepType } from "../step.ts";

/** A step with its type looked up and its hops made explicit. */
export interface StepNode {
  readonly definition: StepDefinition;
  readonly type?: StepType;
  /** Absent when they are wrong, which is then among the problems. */
  readonly hops?: readonly Hop[];
}

/** The steps, each after those that it reads and otherwise as written. Adds what is wrong to `problems`. */
export function orderSteps(
  steps: readonly StepDefinition[],
  types: readonly StepType[],
  problems: SamovarError[],
): StepNode[] {
  const complain = (step: StepDefinition, path: OptionPath, message: string): undefined => {
    problems.push(new SamovarError("invalid_definition", message, { place: step.locate(path) }));
  };
  const names = new Set(steps.map(({ name }) => name));

  const hopsOf = (step: StepDefinition, type: StepType, above?: StepDefinition): readonly Hop[] | undefined => {
    if (type.input === "none") {
      return step.from?.length
        ? complain(step, ["from"], `A ${type.type} step is a source, so it takes no "from"`)
        : [];
    }
    const hops = step.from ?? (above ? [{ step: above.name }] : []);
    if (hops.length === 0 && type.input === "required") {
      return complain(step, [], `Step ${quoted(step.name)} needs input: put a source above it, or name one in "from"`);
    }
    const before = problems.length;
    hops.forEach((hop, i) => {
      if (!names.has(hop.step)) {
        complain(step, ["from", i, "step"], `Unknown step ${quoted(hop.step)}${didYouMean(hop.step, names)}`);
      } else if (hops.findIndex((other) => other.step === hop.step && other.port === hop.port) < i) {
        complain(step, ["from", i], `"from" names this output of ${quoted(hop.step)} twice`);
      }
    });
    return problems.length === before ? hops : undefined;
  };

  const nodes = new Map<string, StepNode>();
  steps.forEach((definition, i) => {
    if (nodes.has(definition.name)) {
      return complain(definition, ["name"], `There is already a step named ${quoted(definition.name)}`);
    }
    const type = types.find(({ type }) => type === definition.type);
    if (!type) {
      const hint = didYouMean(definition.type, types.map(({ type }) => type));
      complain(definition, ["type"], `Unknown step type ${quoted(definition.type)}${hint}`);
    }
    nodes.set(definition.name, { definition, type, hops: type && hopsOf(definition, type, steps[i - 1]) });
  });

  const ordered = new Set<StepNode>();
  const trail: StepNode[] = [];
  const visit = (node: StepNode): void => {
    if (ordered.has(node)) return;
    if (trail.includes(node)) {
      const cycle = [...trail.slice(trail.indexOf(node)), node].map(({ definition }) => quoted(definition.name));
      return complain(node.definition, ["from"], `The steps form a cycle: ${cycle.join(" reads ")}`);
    }
    trail.push(node);
    for (const hop of node.hops ?? []) visit(nodes.get(hop.step)!);
    trail.pop();
    ordered.add(node);
  };
  nodes.forEach(visit);
  return [...ordered];
}
