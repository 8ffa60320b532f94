import type { CompiledStep, CompiledTransformation } from "../step.ts";
import { hasRejectedHop } from "./rejected.ts";
import type { RunOptions } from "./run.ts";

interface StepDemand {
  /** The columns of its main output that something reads. */
  readonly wanted: ReadonlySet<number>;
  /** The columns of its first input that it reads. */
  readonly needed: ReadonlySet<number>;
}

/** A step that is not here computes everything. */
export type Demand = ReadonlyMap<CompiledStep, StepDemand>;

const MAX_REMEMBERED = 64;
const remembered = new WeakMap<CompiledTransformation, Map<string, Demand>>();

/** Which columns a run has to compute; nothing if all. */
export function demandOf(compiled: CompiledTransformation, options: RunOptions): Demand | undefined {
  const { wanted, sinks, only, onRejected, taps } = options;
  // A fault in any column takes the row out of the output, and lists it whole.
  if (!wanted || onRejected || taps) return undefined;
  const running = compiled.steps.filter(({ name }) => only?.has(name) ?? true);
  const sunk = running.map(({ name, prepared }) =>
    sinks?.has(name) ? [...wanted.get(name) ?? prepared.fields.keys()].sort((a, b) => a - b) : []
  );
  const key = JSON.stringify([running.map(({ name }) => name), sunk]);
  const known = remembered.get(compiled) ?? new Map<string, Demand>();
  remembered.set(compiled, known);
  if (!known.has(key)) {
    if (known.size >= MAX_REMEMBERED) known.clear();
    known.set(key, flowBack(compiled.steps, running, sunk));
  }
  return known.get(key);
}

function flowBack(all: readonly CompiledStep[], running: readonly CompiledStep[], sunk: readonly number[][]): Demand {
  const read = new Map(running.map((step, i) => [
    step,
    new Map<string | undefined, ReadonlySet<number>>([[undefined, new Set(sunk[i])]]),
  ]));
  const demand = new Map<CompiledStep, StepDemand>();
  for (const step of running.toReversed()) {
    const wanted = (port?: string): ReadonlySet<number> => read.get(step)!.get(port) ?? new Set();
    const whole = hasRejectedHop(all, step);
    const needs = whole || !("run" in step.prepared) ? undefined : step.prepared.needs?.(wanted);
    const needed = step.inputs.map((fields, i) => new Set(needs?.[i] ?? fields.keys()));
    if (!whole) demand.set(step, { wanted: wanted(), needed: needed[0] });
    for (const { step: writer, port, input } of step.from) {
      const outputs = read.get(writer);
      outputs?.set(port, needed[input].union(outputs.get(port) ?? new Set()));
    }
  }
  return demand;
}
