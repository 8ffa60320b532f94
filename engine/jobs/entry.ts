import type * as z from "zod";
import type { Clock } from "../clock.ts";
import type { TransformationDefinition } from "../definition.ts";
import type { Counters, Run } from "../events.ts";
import type { Log } from "../log.ts";
import type { ResultRows, RunContext, Variable, VariableScope } from "../runner/context.ts";
import type { CompiledTransformation } from "../step.ts";
import type { Escape, Variables } from "../variables.ts";
import type { JobDefinition } from "./definition.ts";

/** A kind of job entry, declared once like a step. */
export interface EntryType<Options = unknown> {
  readonly type: string;
  readonly description: string;
  /** The entry in a YAML file. */
  readonly example: string;
  /** A strict object whose options each have a `.describe()`. */
  readonly options: z.ZodType<Options>;
  /** Options whose variables the entry deals with itself. */
  readonly unexpanded?: readonly string[];
  /** By option: how a value from data or a caller is made safe in its text. */
  readonly escapes?: Readonly<Record<string, Escape>>;
  /** It runs the file of this kind that its option `file` names, with its option `parameters`. */
  readonly runs?: Run["kind"];
  /** It is done by a step of this type, which gets its options but for `except`. */
  readonly step?: {
    readonly type: string;
    readonly except?: readonly string[];
    /** With this option, only a run can tell all of the step's. */
    readonly waitsFor?: string;
  };
  /** Finds the faults that the options' shapes do not show, opening nothing. */
  check?(options: Options, context: Pick<EntryIo, "variables" | "timeZone">): void;
  /** Throws, or gives an `error`, to fail. */
  run(options: Options, io: EntryIo): Promise<EntryOutput | void> | EntryOutput | void;
}

export function defineEntry<Options>(type: EntryType<Options>): EntryType<Options> {
  return type;
}

/** What goes down a hop. */
export interface Results {
  readonly rows: ResultRows;
  /** Absolute paths. */
  readonly files: readonly string[];
  readonly exitStatus: number;
}

/** The rows or files that it leaves out pass on from the entry before. */
export interface EntryOutput extends Partial<Results> {
  readonly error?: unknown;
  /** The entry asks a question, and its `error` is just the answer no. */
  readonly isNo?: boolean;
  /** It fails the job whatever its hops, and no further entry starts. */
  readonly halts?: boolean;
}

export interface EntryIo {
  /** The job's run, with this entry's variables. */
  readonly context: RunContext;
  readonly variables: VariableScope;
  readonly input: Results;
  readonly timeZone: string;
  readonly clock: Clock;
  readonly signal: AbortSignal;
  readonly log: Log;
  readonly counters: Counters;
  readonly mart: JobHost["mart"];
  /** A field of the first of the input's rows, as text. */
  field(name: string): Variable;
  /** An option as it stands in the file. */
  written(option: string): unknown;
  /** An absolute path from one that is relative to the job's file. */
  resolvePath(path: string): string;
  /** Runs the step that the entry's type names, with any more options, and gives its rows. */
  runStep(more?: Readonly<Record<string, unknown>>): Promise<ResultRows>;
}

/** What a job needs from its project. */
export interface JobHost {
  readonly entryTypes: readonly EntryType[];
  readonly timeZone: string;
  readonly mart?: {
    /** Removes the records older than this, and tells how many. */
    clean(maxAgeDays: number): Promise<{ readonly runs: number; readonly queries: number }>;
  };
  /** `--var`, the project's variables and the environment. */
  readonly variable: Variables;
  /** Whether a run above or before one of this file may give the variable. */
  provides(file: string, name: string): boolean;
  load(file: string): Promise<JobDefinition | TransformationDefinition>;
  compile(
    definition: TransformationDefinition,
    options: { variables: VariableScope; offline?: boolean },
  ): Promise<CompiledTransformation>;
}
