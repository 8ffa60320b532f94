import type { CompiledStep } from "../step.ts";

const UNREACHED = "unreached";
type Trace = number | typeof UNREACHED | undefined;

/**
 * The output field of the step named `source` that this column of the step's output is a copy of, if dropping the
 * source's rows by that field's value changes only output rows with that value, along every path between the two.
 */
export function traceColumn(step: CompiledStep, column: number, source: string): number | undefined {
  // Remembered, because paths that part and meet again multiply.
  const traces = new Map<string, Trace>();
  const trace = (step: CompiledStep, port: string | undefined, column: number | undefined): Trace => {
    if (step.name === source) return port === undefined ? column : undefined;
    const key = JSON.stringify([step.name, port, column]);
    if (!traces.has(key)) {
      const ends = new Set(step.from.map((hop) => {
        const origin = column === undefined ? undefined : originOf(step, port, hop.input, column);
        return trace(hop.step, hop.port, origin);
      }));
      ends.delete(UNREACHED);
      traces.set(key, ends.size === 0 ? UNREACHED : ends.size === 1 ? [...ends][0] : undefined);
    }
    return traces.get(key);
  };
  const end = trace(step, undefined, column);
  return end === UNREACHED ? undefined : end;
}

function originOf(
  { prepared }: CompiledStep,
  port: string | undefined,
  input: number,
  column: number,
): number | undefined {
  if (!("run" in prepared)) return undefined;
  if (port === undefined && input === 0) return prepared.origins?.[column];
  return prepared.otherOrigins?.find((each) => each.port === port && (each.input ?? 0) === input)?.origins[column];
}
