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
}

/** One run of a transformation. */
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
  /** Milliseconds since the epoch. */
  readonly startedAt: number;
}

export interface RunOutcome {
  readonly status: "end" | "error" | "stop";
  readonly endedAt: number;
  readonly steps: readonly StepReport[];
  readonly failure?: { readonly step?: string; readonly message: string };
}

export type RunEvent =
  | { readonly type: "started"; readonly run: Run }
  | { readonly type: "ended"; readonly run: Run; readonly outcome: RunOutcome };

/** Called on the hot path, so it must be quick and must not throw. */
export type RunListener = (event: RunEvent) => void;
