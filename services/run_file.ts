import { once } from "node:events";
import type { Batch } from "../engine/batch.ts";
import { systemClock } from "../engine/clock.ts";
import { didYouMean, quoted, SamovarError } from "../engine/errors.ts";
import type { RunListener, StepReport } from "../engine/events.ts";
import type { Log } from "../engine/log.ts";
import type { CompiledTransformation } from "../engine/step.ts";
import type { Field } from "../engine/types.ts";
import { steadyClock } from "../streaming/steady_clock.ts";
import { Stream } from "../streaming/stream.ts";
import { passingIdentity } from "./identity.ts";
import { Project } from "./project/project.ts";
import { rejectLogger } from "./reject_logger.ts";
import { runRecorded } from "./run_recorded.ts";

export interface RunFileOptions {
  readonly parameters?: Readonly<Record<string, string>>;
  readonly variables?: Readonly<Record<string, string>>;
  /** Takes one step's rows. */
  readonly print?: {
    readonly step: string;
    begin(fields: readonly Field[]): void;
    rows(batch: Batch): void | Promise<void>;
  };
  readonly user: string;
  readonly log: Log;
  readonly listener: RunListener;
  readonly signal: AbortSignal;
}

export interface RunFileResult {
  readonly status: "end" | "stop";
  readonly steps: readonly StepReport[];
}

/** Runs a file's transformation once. One with an endless step runs until the signal aborts. */
export async function runFile(file: string, options: RunFileOptions): Promise<RunFileResult> {
  const { print, signal } = options;
  const project = await Project.around(file, options);
  const compiled = await project.compile(await project.load(file), options.parameters);
  if (print) {
    const names = compiled.steps.map((step) => step.name);
    const step = compiled.steps[names.indexOf(print.step)];
    const hint = didYouMean(print.step, names) || `; the steps are ${names.join(", ")}`;
    if (!step) throw new SamovarError("not_found", `There is no step ${quoted(print.step)} to print${hint}`);
    print.begin(step.prepared.fields);
  }
  if (compiled.steps.some((step) => step.streaming)) return await runStream(compiled, options);
  try {
    const sinks = new Map(print && [[print.step, (batch: Batch) => print.rows(batch)]]);
    return { status: "end", steps: await runRecorded(compiled, { ...options, clock: systemClock, sinks }) };
  } catch (error) {
    if (signal.aborted) return { status: "stop", steps: [] };
    throw error;
  }
}

async function runStream(compiled: CompiledTransformation, options: RunFileOptions): Promise<RunFileResult> {
  const { print, signal, log } = options;
  const clock = steadyClock(systemClock);
  const logRejects = rejectLogger(log, clock);
  const stream = new Stream(compiled, {
    ...options,
    clock,
    identityOf: passingIdentity,
    watched: new Set(print && [print.step]),
    async commit({ rows, rejects }) {
      logRejects(rejects);
      for (const batch of (print && rows.get(print.step)) ?? []) await print?.rows(batch);
    },
  });
  const stopped = signal.aborted ? Promise.resolve() : once(signal, "abort").then(() => {});
  const failure = await Promise.race([stream.failed, stopped]);
  const steps = await stream.stop();
  if (failure !== undefined) throw failure;
  return { status: "stop", steps };
}
