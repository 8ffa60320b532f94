import type { Hop, OptionPath, StepDefinition } from "../definition.ts";
import { didYouMean, quoted, SamovarError } from "../errors.ts";
import { isRecord, spellingOf } from "../raw_options.ts";
import type { StepType } from "../step.ts";

export interface PlacedHop extends Hop {
  /** The option that names it. */
  readonly path: OptionPath;
  /** Which of the step's inputs it feeds. */
  readonly input: number;
}

/** A step with its type looked up and its hops made explicit. */
export interface StepNode {
  readonly definition: StepDefinition;
  readonly type?: StepType;
  /** Absent when they are wrong, which is then among the problems. */
  readonly hops?: readonly PlacedHop[];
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

  const hopsOf = (step: StepDefinition, type: StepType, above?: StepDefinition): PlacedHop[] | undefined => {
    if (type.input === "none") {
      return step.from?.length
        ? complain(step, ["from"], `A ${type.type} step is a source, so it takes no "from"`)
        : [];
    }
    const hops = (step.from ?? (above ? [{ step: above.name }] : []))
      .map((hop, i): PlacedHop => ({ ...hop, path: ["from", i], input: type.separateInputs ? i : 0 }));
    if (hops.length === 0 && type.input === "required") {
      return complain(step, [], `Step ${quoted(step.name)} needs input: put a source above it, or name one in "from"`);
    }
    if (type.sideOption) {
      const side = sideHop(step, type.sideOption);
      // The check of the options says what is wrong with it.
      if (!side) return undefined;
      if (!step.from && side.step === above?.name && side.port === undefined) {
        const message = `The step above is this step's ${quoted(type.sideOption)}, so name its other input in "from"`;
        return complain(step, side.path, message);
      }
      hops.push(side);
    }
    const before = problems.length;
    hops.forEach((hop, i) => {
      const isSame = (other: PlacedHop): boolean =>
        other.step === hop.step && other.port === hop.port && other.path[0] === hop.path[0];
      if (!names.has(hop.step)) {
        complain(step, [...hop.path, "step"], `Unknown step ${quoted(hop.step)}${didYouMean(hop.step, names)}`);
      } else if (hops.findIndex(isSame) < i) {
        complain(step, hop.path, `"from" names this output of ${quoted(hop.step)} twice`);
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
      const next = (trail[trail.indexOf(node) + 1] ?? node).definition.name;
      const path = node.hops!.find((hop) => hop.step === next)!.path.slice(0, 1);
      return complain(node.definition, path, `The steps form a cycle: ${cycle.join(" reads ")}`);
    }
    trail.push(node);
    for (const hop of node.hops ?? []) visit(nodes.get(hop.step)!);
    trail.pop();
    ordered.add(node);
  };
  nodes.forEach(visit);
  return [...ordered];
}

/** Read from the raw option, because steps are put in order before their options are checked. */
function sideHop({ options }: StepDefinition, option: string): PlacedHop | undefined {
  const nameOf = (raw: unknown): string | undefined => (typeof raw === "string" ? raw : spellingOf(raw)) || undefined;
  const raw = options[option];
  const step = nameOf(isRecord(raw) ? raw.step : raw), port = isRecord(raw) ? nameOf(raw.port) : undefined;
  return step === undefined ? undefined : { step, port, path: [option], input: 1 };
}
