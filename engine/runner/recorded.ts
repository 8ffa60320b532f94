import type { Clock } from "../clock.ts";
import { messageOf } from "../errors.ts";
import type { Counters, Run, RunListener, RunOutcome, StepReport } from "../events.ts";
import type { CompiledTransformation } from "../step.ts";
import { StepFailure } from "./run.ts";

export interface RecordedRun {
  readonly run: Run;
  /** Emits the `ended` event; only the first call counts. */
  end(status: RunOutcome["status"], steps: readonly StepReport[], error?: unknown): void;
}

/** Emits the `started` event of a run. */
export function startRun(
  { definition }: CompiledTransformation,
  { user, parent, clock, listener }: { user: string; parent?: Run; clock: Clock; listener: RunListener },
): RecordedRun {
  const { name, description, file, revision } = definition;
  const id = crypto.randomUUID();
  const run: Run = {
    id,
    kind: "transformation",
    name,
    description,
    file,
    revision,
    user,
    parent,
    startedAt: clock.now(),
  };
  let ended = false;
  listener({ type: "started", run });
  return {
    run,
    end(status, steps, error): void {
      if (ended) return;
      ended = true;
      const failure = error === undefined
        ? undefined
        : { step: error instanceof StepFailure ? error.step : undefined, message: messageOf(error) };
      listener({ type: "ended", run, outcome: { status, endedAt: clock.now(), steps, failure } });
    },
  };
}

/** Sums reports by step name, as if each run had followed the one before. */
export function addReports(total: readonly StepReport[], more: readonly StepReport[]): StepReport[] {
  const sums = new Map(total.map((report) => [report.name, report]));
  for (const report of more) {
    const sum = sums.get(report.name);
    sums.set(report.name, sum ? addReport(sum, report) : report);
  }
  return [...sums.values()];
}

function addReport(sum: StepReport, report: StepReport): StepReport {
  const counters = { ...sum.counters };
  for (const name of Object.keys(counters) as (keyof Counters)[]) counters[name] += report.counters[name];
  return { ...sum, counters, endMs: sum.endMs + report.endMs - report.startMs, busyMs: sum.busyMs + report.busyMs };
}
