import type { Clock } from "../clock.ts";
import { messageOf } from "../errors.ts";
import {
  addCounters,
  type EntryReport,
  type Run,
  type RunListener,
  type RunOutcome,
  type StepReport,
} from "../events.ts";

export interface RecordedRun {
  readonly run: Run;
  /** Says where listeners find the steps' reports so far. Pass it as `onStart` of `runTransformation`. */
  readonly watch: (progress: () => readonly StepReport[]) => void;
  paused(): void;
  resumed(): void;
  entry(entry: EntryReport): void;
  /** Emits the `ended` event; only the first call counts. An error's `step` names the step or entry that failed. */
  end(status: RunOutcome["status"], steps: readonly StepReport[], error?: unknown): void;
}

/** A transformation's or job's definition. */
type Executor = Pick<Run, "name" | "description" | "file" | "revision" | "logging"> & Partial<Pick<Run, "kind">>;

/** Emits the `started` event of a run. The mart rolls up children that run often, so every run can be emitted. */
export function startRun(
  { definition }: { readonly definition: Executor },
  options: Pick<Run, "user" | "parent" | "subject"> & { readonly clock: Clock; readonly listener: RunListener },
): RecordedRun {
  const { kind = "transformation", name, description, file, revision, logging } = definition;
  const { user, parent, subject, clock, listener } = options;
  const id = crypto.randomUUID(), startedAt = clock.now();
  const run: Run = { id, kind, name, description, file, revision, logging, user, parent, subject, startedAt };
  let ended = false, progress: (() => readonly StepReport[]) | undefined;
  listener({ type: "started", run, progress: () => progress?.() ?? [] });
  return {
    run,
    watch: (source) => void (progress = source),
    paused: () => listener({ type: "paused", run }),
    resumed: () => listener({ type: "resumed", run }),
    entry: (entry) => listener({ type: "entry", run, entry }),
    end(status, steps, error): void {
      if (ended) return;
      ended = true;
      const step = (error as { step?: string } | null | undefined)?.step;
      const failure = error === undefined ? undefined : { step, message: messageOf(error) };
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
  return {
    name: sum.name,
    type: sum.type,
    counters: addCounters(sum.counters, report.counters),
    startMs: sum.startMs,
    endMs: sum.endMs + report.endMs - report.startMs,
    busyMs: sum.busyMs + report.busyMs,
    buffers: report.buffers,
  };
}
