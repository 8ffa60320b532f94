/** Input and output are from and to the outside world; read and written are from and to other steps. */
export interface Counters {
  input: number;
  output: number;
  read: number;
  written: number;
  rejected: number;
  errors: number;
}

export function zeroCounters(): Counters {
  return { input: 0, output: 0, read: 0, written: 0, rejected: 0, errors: 0 };
}

export interface StepReport {
  readonly name: string;
  readonly type: string;
  readonly counters: Counters;
  /** Milliseconds from the start of the run to the start and end of the step. */
  readonly startMs: number;
  readonly endMs: number;
  /** Time spent in the step, without its waits for other steps. */
  readonly busyMs: number;
  /** Rows that wait for the step, and rows that it has written and that still wait. Only while it runs. */
  readonly buffers?: { readonly input: number; readonly output: number };
}

/** What the mart keeps of a run. */
export interface Logging {
  /** Milliseconds. */
  readonly interval: number;
  readonly steps: boolean;
  readonly performance: boolean;
}

/** One run of a transformation or job. */
export interface Run {
  /** Unique across processes and hosts. */
  readonly id: string;
  readonly kind: "transformation" | "job";
  readonly name: string;
  readonly description?: string;
  readonly file: string;
  /** Changes when the definition's text does. */
  readonly revision: string;
  readonly user: string;
  readonly parent?: Run;
  /** The batch or window that a stream's child ran on. Tries at the same one share it. */
  readonly subject?: string;
  /** The file's own settings, which come before the project's. */
  readonly logging?: Partial<Logging>;
  /** Milliseconds since the epoch. */
  readonly startedAt: number;
}

export interface RunOutcome {
  readonly status: "end" | "error" | "stop";
  readonly endedAt: number;
  readonly steps: readonly StepReport[];
  readonly failure?: { readonly step?: string; readonly message: string };
}

/** One run of a job's entry. */
export interface EntryReport {
  readonly name: string;
  readonly type: string;
  /** Milliseconds since the epoch. */
  readonly startedAt: number;
  readonly endedAt: number;
  readonly success: boolean;
  readonly counters: Counters;
  readonly resultRows: number;
  readonly resultFiles: number;
  readonly error?: string;
}

/** One query or subscription, once it is over. */
export interface QueryReport {
  readonly user: string;
  readonly kind: "query" | "subscription" | "test";
  readonly services: readonly string[];
  readonly sql: string;
  /** Milliseconds since the epoch. */
  readonly startedAt: number;
  readonly ms: number;
  readonly rows: number;
  readonly sourceRows: number;
  readonly cache: string;
  readonly status: RunOutcome["status"];
  readonly error?: { readonly code: string; readonly message: string };
}

export type RunEvent =
  /** `progress` gives the steps' reports so far, whenever a listener wants them. */
  | { readonly type: "started"; readonly run: Run; readonly progress?: () => readonly StepReport[] }
  | { readonly type: "paused" | "resumed"; readonly run: Run }
  | { readonly type: "entry"; readonly run: Run; readonly entry: EntryReport }
  | { readonly type: "ended"; readonly run: Run; readonly outcome: RunOutcome };

/** Called on the hot path, so it must be quick and must not throw. */
export type RunListener = (event: RunEvent) => void;

export function addCounters(a: Counters, b: Counters): Counters {
  return {
    input: a.input + b.input,
    output: a.output + b.output,
    read: a.read + b.read,
    written: a.written + b.written,
    rejected: a.rejected + b.rejected,
    errors: a.errors + b.errors,
  };
}
