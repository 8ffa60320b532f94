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

/** A copy of the transformation, with a change to each step. */
export function mapSteps(
  compiled: CompiledTransformation,
  change: (step: CompiledStep) => Partial<CompiledStep>,
): CompiledTransformation {
  const copies = new Map<CompiledStep, CompiledStep>();
  for (const step of compiled.steps) {
    const from = step.from.map((hop) => ({ ...hop, step: copies.get(hop.step)! }));
    copies.set(step, { ...step, from, ...change(step) });
  }
  return { ...compiled, steps: [...copies.values()] };
}
