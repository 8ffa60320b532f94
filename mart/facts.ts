import type { Counters, EntryReport, QueryReport, Run, RunOutcome, StepReport } from "../engine/events.ts";
import { withoutSecrets } from "../engine/secrets.ts";
import type { UNFINISHED } from "./tables.ts";

export type Status = typeof UNFINISHED[number] | RunOutcome["status"];

/** A row of `fact_execution`, with its steps. It stands for `runCount` runs, of which `run` was the first. */
export interface RunFact {
  readonly type: "run";
  readonly run: Run;
  /** The row that stands for its parent. */
  readonly parentId?: string;
  readonly status: Status;
  readonly runCount: number;
  readonly counters: Counters;
  readonly ms: number;
  readonly loggedAt: number;
  readonly steps: readonly StepReport[];
  readonly failure?: RunOutcome["failure"];
}

/** What each step did since the snapshot before. */
export interface SnapshotFact {
  readonly type: "snapshot";
  readonly run: Run;
  readonly number: number;
  readonly at: number;
  readonly steps: readonly StepReport[];
}

export interface EntrySum extends Omit<EntryReport, "endedAt"> {
  readonly runCount: number;
  readonly ms: number;
}

export interface EntryFact {
  readonly type: "entry";
  readonly run: Run;
  readonly number: number;
  readonly entry: EntrySum;
}

export interface QueryFact {
  readonly type: "query";
  readonly id: string;
  readonly query: QueryReport;
}

/** Plain data. Writing a fact again replaces it. */
export type Fact = RunFact | SnapshotFact | EntryFact | QueryFact;

export function idOf(fact: Fact): string {
  if (fact.type === "query") return fact.id;
  return fact.type === "run" ? fact.run.id : `${fact.run.id} ${fact.type} ${fact.number}`;
}

export const MAX_NAME = 200, MAX_ERROR = 2000, MAX_SQL = 4000;

/** Text that both databases can hold: PostgreSQL takes no NUL. */
export function storable(text: string, maxLength: number): string {
  return (text.length > maxLength ? `${text.slice(0, maxLength - 1)}…` : text).toWellFormed().replaceAll(
    "\0",
    "\ufffd",
  );
}

/** Secrets go first, so that the cut leaves no half of one. The copy lets go of the long text that a slice would keep. */
export function publishable(text: string, maxLength: number): string {
  return structuredClone(storable(withoutSecrets(text), maxLength));
}
