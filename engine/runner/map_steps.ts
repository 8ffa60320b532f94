import type { CompiledHop, CompiledStep, CompiledTransformation } from "../step.ts";

/** A copy of the transformation, with a change to each step. `from` has its hops within the copy. */
export function mapSteps(
  compiled: CompiledTransformation,
  change: (step: CompiledStep, from: readonly CompiledHop[]) => Partial<CompiledStep>,
): CompiledTransformation {
  const copies = new Map<CompiledStep, CompiledStep>();
  for (const step of compiled.steps) {
    const from = step.from.map((hop) => ({ ...hop, step: copies.get(hop.step)! }));
    copies.set(step, { ...step, from, ...change(step, from) });
  }
  return { ...compiled, steps: [...copies.values()] };
}
