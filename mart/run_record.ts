import type { Counters, Run, RunEvent, RunOutcome } from "../engine/events.ts";
import type { RunCounts, Tables } from "./tables.ts";

const MAX_ERROR_LENGTH = 2000;

/** What the mart keeps of a run's latest event. */
export interface RunRecord {
  readonly run: Run;
  readonly status: Tables["dim_execution"]["execution_status"];
  readonly measures: RunCounts & Pick<Tables["fact_execution"], "duration" | "failed_step" | "error_text">;
}

export function recordOf(event: RunEvent): RunRecord {
  const { run } = event;
  const outcome = event.type === "ended" ? event.outcome : undefined;
  const measures = {
    ...countsOf(outcome),
    // The wall clock can step back during a run.
    duration: outcome ? Math.max(0, outcome.endedAt - run.startedAt) / 1000 : null,
    failed_step: outcome?.failure?.step ?? null,
    // The message can quote data, and PostgreSQL's text cannot hold NUL.
    error_text: outcome?.failure?.message.slice(0, MAX_ERROR_LENGTH).toWellFormed().replaceAll("\0", "\ufffd") ?? null,
  };
  return { run, status: outcome?.status ?? "start", measures };
}

/**
 * A row enters, leaves or is rejected at one step, so those counts add up. It is read and written again at every step
 * that it passes, so those are the busiest step's, and do not grow with the length of the chain.
 */
function countsOf(outcome: RunOutcome | undefined): RunCounts {
  const steps = outcome?.steps ?? [];
  const total = (name: keyof Counters): number => steps.reduce((sum, step) => sum + step.counters[name], 0);
  const largest = (name: keyof Counters): number => steps.reduce((max, step) => Math.max(max, step.counters[name]), 0);
  return {
    rows_input: total("input"),
    rows_output: total("output"),
    rows_read: largest("read"),
    rows_written: largest("written"),
    rows_rejected: total("rejected"),
    errors: Math.max(total("errors"), outcome?.status === "error" ? 1 : 0),
  };
}
