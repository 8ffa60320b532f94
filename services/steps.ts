import type { CompiledStep, CompiledTransformation } from "../engine/step.ts";

export function stepNamed(compiled: CompiledTransformation, name: string): CompiledStep {
  return compiled.steps.find((step) => step.name === name)!;
}

/** The step, and every step that its rows come through. */
export function upstreamOf(step: CompiledStep, found: Set<string> = new Set()): Set<string> {
  if (found.has(step.name)) return found;
  found.add(step.name);
  for (const hop of step.from) upstreamOf(hop.step, found);
  return found;
}
