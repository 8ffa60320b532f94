import type { StepDefinition } from "../definition.ts";
import { didYouMean, type ErrorCode, quoted, SamovarError } from "../errors.ts";
import { mapChecked } from "../problems.ts";
import type { CompiledStep, PreparedStep, StepInput } from "../step.ts";
import type { Field } from "../types.ts";
import type { PlacedHop } from "./graph.ts";
import { REJECTED_PORT, rejectedFields } from "./rejected.ts";

/** What the hops bring to each of a step's inputs. `steps` holds every step that they name. */
export function inputsOf(
  definition: StepDefinition,
  hops: readonly PlacedHop[],
  steps: ReadonlyMap<string, CompiledStep>,
): StepInput[] {
  const each = mapChecked(hops, (hop): StepInput => {
    const { step, port, path } = hop, { prepared, input, streaming: endless } = steps.get(step)!;
    if (port === undefined) return { step, path, endless, fields: prepared.fields };
    const ports = new Map(Object.entries({ ...prepared.ports, [REJECTED_PORT]: rejectedFields(input) }));
    if (ports.has(port)) return { step, port, path, endless, fields: ports.get(port)! };
    const hint = didYouMean(port, ports.keys()) || `; it has ${[...ports.keys()].join(", ")}`;
    throw problem(definition, [...path, "port"], `Step ${quoted(step)} has no port ${quoted(port)}${hint}`);
  });
  return mapChecked([...Map.groupBy(each, (_, i) => hops[i].input).values()], (merged) => {
    mapChecked(merged, (other) => requireSameFields(definition, merged[0], other));
    const finite = merged.find(({ endless }) => !endless);
    if (finite && merged.some(({ endless }) => endless)) throw cannotMerge(definition, finite);
    return merged[0];
  });
}

/** Refuses a step that would not be right if it ran once for each batch of a stream. */
export function checkOnStream(definition: StepDefinition, inputs: readonly StepInput[], prepared: PreparedStep): void {
  if (!inputs.some(({ endless }) => endless) || !("run" in prepared)) return;
  const finite = inputs.find(({ endless }, i) => !endless && !(i > 0 && prepared.joinsTables));
  if (finite) throw cannotMerge(definition, finite);
  if (prepared.blocking) {
    const message = `A ${definition.type} step waits for its input to end, but ${quoted(definition.name)} reads an ` +
      "endless stream; move it to the consumer's child transformation, which runs once for each batch";
    throw problem(definition, ["type"], message);
  }
}

function requireSameFields(definition: StepDefinition, first: StepInput, other: StepInput): void {
  for (let at = 0; at < Math.max(first.fields.length, other.fields.length); at++) {
    const [a, b] = [first.fields[at], other.fields[at]];
    if (a?.name === b?.name && a?.type === b?.type) continue;
    const message = `Merged steps must have the same fields in the same order, but field ${at + 1} is ` +
      `${describeField(a)} in ${quoted(first.step)} and ${describeField(b)} in ${quoted(other.step)}`;
    throw problem(definition, other.path, message, "type_mismatch");
  }
}

function cannotMerge(definition: StepDefinition, { step, path }: StepInput): SamovarError {
  const message = `Step ${quoted(step)} ends, so it cannot be merged into a stream that does not`;
  return problem(definition, path, message, "not_supported");
}

function describeField(field?: Field): string {
  return field ? `${quoted(field.name)} (${field.type})` : "missing";
}

function problem(
  { locate }: StepDefinition,
  path: StepInput["path"],
  message: string,
  code: ErrorCode = "invalid_definition",
): SamovarError {
  return new SamovarError(code, message, { place: locate(path) });
}
