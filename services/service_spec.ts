import * as z from "zod";
import type { ServiceDefinition } from "../engine/definition.ts";
import { duration } from "../engine/duration.ts";
import { quoted, SamovarError } from "../engine/errors.ts";
import { checkOptions } from "../engine/options.ts";
import { mapChecked } from "../engine/problems.ts";
import type { CompiledStep, CompiledTransformation } from "../engine/step.ts";

const positiveDuration = duration.refine((ms) => ms > 0, "must be above 0");

const streamingOptions = z.strictObject({
  retain: z.strictObject({
    rows: z.int().min(1).default(1_000_000),
    time: positiveDuration.prefault("1h"),
  }).prefault({}),
  rowsLimit: z.int().min(1).optional(),
  timeLimit: positiveDuration.optional(),
});

const serviceOptions = z.strictObject({
  access: z.array(z.string().min(1)).default([]),
  streaming: streamingOptions.optional(),
});

export type StreamingOptions = z.output<typeof streamingOptions>;

/** A service's definition, checked against its transformation. */
export interface ServiceSpec extends z.output<typeof serviceOptions> {
  readonly name: string;
  readonly step: CompiledStep;
  readonly definition: ServiceDefinition;
}

/** @throws DefinitionProblems */
export function serviceSpecsOf(compiled: CompiledTransformation): ServiceSpec[] {
  return mapChecked(compiled.definition.services, (definition) => {
    const problem = (option: string, message: string): SamovarError =>
      new SamovarError("invalid_definition", message, { place: definition.locate([option]) });
    const options = checkOptions(serviceOptions, definition.options, definition.locate, compiled.variable);
    const step = compiled.steps.find(({ name }) => name === definition.step)!;
    if (step.streaming && !options.streaming) {
      throw problem("step", `The rows of step ${quoted(step.name)} never end, so its service needs "streaming: {}"`);
    }
    if (definition.name.toLowerCase() === "dual") throw problem("name", 'In SQL, "dual" means no table at all');
    return { ...options, name: definition.name, step, definition };
  });
}

/** The step, and every step that its rows come through. */
export function upstreamOf(step: CompiledStep, found: Set<string> = new Set()): Set<string> {
  if (found.has(step.name)) return found;
  found.add(step.name);
  for (const hop of step.from) upstreamOf(hop.step, found);
  return found;
}
