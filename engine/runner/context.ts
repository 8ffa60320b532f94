import type { Batch } from "../batch.ts";
import type { Clock } from "../clock.ts";
import type { Counters, Run, RunListener, StepReport } from "../events.ts";
import type { Log } from "../log.ts";
import type { MemoryBudget } from "../memory.ts";
import type { CompiledTransformation } from "../step.ts";
import type { Field } from "../types.ts";
import { RunControl } from "./control.ts";
import type { Given, Passing, VariableScope } from "./scope.ts";

export { RunControl } from "./control.ts";
export { type Given, type Origin, type Scope, SCOPES, type Variable, VariableScope } from "./scope.ts";

/** One run of a job or transformation, as its entries or steps see it. */
export interface RunContext {
  readonly run: Run;
  readonly variables: VariableScope;
  readonly control: RunControl;
  readonly clock: Clock;
  readonly log: Log;
  readonly listener: RunListener;
  readonly signal: AbortSignal;
  readonly launcher: Launcher;
  readonly memory?: MemoryBudget;
}

/** For a run of something that was compiled for many. Nothing if it was compiled outside a project. */
export function contextOf(
  { variables, launcher }: CompiledTransformation,
  run: Run,
  options: Pick<RunContext, "clock" | "log" | "listener"> & Partial<Pick<RunContext, "signal" | "control" | "memory">>,
  parent?: RunContext,
): RunContext | undefined {
  const { clock, log, listener, memory, signal = new AbortController().signal, control = new RunControl() } = options;
  return launcher &&
    { run, variables: variables.fresh(parent?.variables), control, clock, log, listener, signal, launcher, memory };
}

export interface ResultRows {
  readonly fields: readonly Field[];
  readonly batches: readonly Batch[];
}

export const NO_ROWS: ResultRows = { fields: [], batches: [] };

export interface RunResult {
  readonly success: boolean;
  /** Why it failed. Absent if it was stopped. */
  readonly error?: unknown;
  readonly counters: Counters;
  readonly rows: ResultRows;
  /** Absolute paths. */
  readonly files: readonly string[];
  readonly exitStatus: number;
  /** The end of its log, with the cause of a failure. */
  readonly logText: string;
  readonly runId: string;
  readonly ms: number;
  /** Of a transformation. */
  readonly steps?: readonly StepReport[];
}

/** What is left out of `user`, `signal`, `log`, `clock`, `listener`, `control` and `memory` is the parent's. */
export interface LaunchOptions
  extends Passing, Partial<Pick<RunContext, "signal" | "log" | "clock" | "listener" | "control" | "memory">> {
  readonly parent?: RunContext;
  /** Refuses a file of the other kind. */
  readonly kind?: Run["kind"];
  /** Each must be declared. See `VariableScope.expand`; one from the network is `{ value, origin: "caller" }`. */
  readonly parameters?: Readonly<Record<string, Given>>;
  /** By default it does. */
  readonly inheritVariables?: boolean;
  readonly rows?: ResultRows;
  readonly files?: readonly string[];
  readonly user?: string;
}

export interface Launcher {
  /**
   * Runs the transformation or job in a file, and records its start and end. Its failure is told in the result.
   * @throws SamovarError to a parent, only if files run each other without end.
   */
  launch(file: string, options: LaunchOptions): Promise<RunResult>;
}
