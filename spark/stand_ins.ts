// On this host each of Spark's steps has a stand-in, so that hops, counts, rejected rows and stopping work as ever.
import { pickColumns } from "../engine/batch.ts";
import { flatten } from "../engine/column.ts";
import { hasRejectedHop, REJECTED_PORT } from "../engine/runner/rejected.ts";
import { mapSteps } from "../engine/runner/map_steps.ts";
import type { CompiledHop, CompiledStep, CompiledTransformation, StepIo } from "../engine/step.ts";
import type { Placement, SparkStep } from "./placement.ts";
import type { Output, Program } from "./program.ts";
import { batchOfLines } from "./rows.ts";

/** No step has this port. A hop whose rows stay on Spark reads it, into an input that is never read. */
const SILENT = "";

export function withStandIns(
  compiled: CompiledTransformation,
  placement: Placement,
  run: (step: SparkStep, io: StepIo) => Promise<void>,
  staysOnSpark: (hop: CompiledHop, reader: SparkStep) => boolean,
): CompiledTransformation {
  return mapSteps(compiled, (step, from): Partial<CompiledStep> => {
    const placed = placement.get(step);
    if (!placed) return {};
    return {
      from: from.map((hop, i) =>
        staysOnSpark(step.from[i], placed) ? { ...hop, port: SILENT, input: step.inputs.length } : hop
      ),
      inputs: [...step.inputs, []],
      prepared: { ...step.prepared, needs: undefined, run: (io) => run(placed, io) },
    };
  });
}

/** Rejected rows that no hop takes are the run's to list, or to fail on. */
export function isUnhandled({ compiled }: Program, { step, port }: Output): boolean {
  return port === REJECTED_PORT && !hasRejectedHop(compiled.steps, step);
}

export async function putOut(io: StepIo, { port, fields }: Output, lines: readonly string[]): Promise<void> {
  const rows = batchOfLines(fields, lines);
  if (port !== REJECTED_PORT) return await io.emit(rows, port);
  const reasons = flatten(rows.columns.at(-1)!).values as string[];
  await io.reject(pickColumns(rows, [...fields.keys()].slice(0, -1)), reasons);
}

/** Completes a step's counters from those of the program's outputs. Rows that came back count themselves. */
export function countRows(
  io: StepIo,
  step: CompiledStep,
  { program, counts, returns }: { program: Program; counts: readonly number[]; returns(output: Output): boolean },
): void {
  const { counters } = io, countOf = (hop: CompiledHop): number => counts[program.outputOf(hop)] ?? 0;
  for (const hop of step.from) counters.read += countOf(hop);
  program.outputs.forEach((output, i) => {
    if (output.step !== step) return;
    if (step.from.length === 0) counters.input += counts[i];
    if (returns(output)) return;
    if (output.port === REJECTED_PORT) counters.rejected += counts[i];
    else if (output.port === undefined || isReadOnSpark(program, i)) counters.written += counts[i];
  });
}

function isReadOnSpark(program: Program, output: number): boolean {
  return program.steps.some(({ step }) => step.from.some((hop) => program.outputOf(hop) === output));
}

/** The lines of the driver's answer that are not rows. */
export interface Heading {
  /** For each of the program's outputs. It comes first. */
  readonly counts?: readonly number[];
  /** The rows that follow are this output's. */
  readonly output?: number;
  /** A value that no single row is to blame for, in the step with this number. */
  readonly failed?: { readonly step: number; readonly message: string };
  readonly done?: boolean;
}

/** Gathers runs of rows. */
export function* piecesOf(lines: readonly string[]): Generator<Heading | string[]> {
  let start = 0;
  for (let at = 0; at <= lines.length; at++) {
    if (lines[at]?.[0] === "[") continue;
    if (at > start) yield lines.slice(start, at);
    if (at < lines.length) yield JSON.parse(lines[at]);
    start = at + 1;
  }
}
