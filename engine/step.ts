import type * as z from "zod";
import type { Batch, Batches } from "./batch.ts";
import type { Clock } from "./clock.ts";
import type { OptionPath, TransformationDefinition } from "./definition.ts";
import type { EndlessStep, Intake, OpenSource } from "./endless_step.ts";
import type { SamovarError } from "./errors.ts";
import type { Counters, Run } from "./events.ts";
import type { Evaluation, Expression } from "./expression.ts";
import type { Log } from "./log.ts";
import type { MemoryBudget } from "./memory.ts";
import type { Portable } from "./portable.ts";
import type { Given, Launcher, RunContext, Variable, VariableScope } from "./runner/context.ts";
import type { Field } from "./types.ts";
import type { Passing } from "./runner/scope.ts";
import type { Escape } from "./variables.ts";

/** A kind of step, declared once. Validation, reference pages and forms derive from this. */
export interface StepType<Options = unknown> {
  readonly type: string;
  /** What the step does and what it puts out, in a few sentences. */
  readonly description: string;
  /** The step's entry in a YAML file. */
  readonly example: string;
  /** A strict object whose options each have a `.describe()`. */
  readonly options: z.ZodType<Options>;
  /** A source reads no other step. */
  readonly input: "none" | "required" | "optional";
  /** Each entry of `from` is an input of its own. Otherwise they are merged into the first. */
  readonly separateInputs?: boolean;
  /** A `hopOption` that names the step's second input. */
  readonly sideOption?: string;
  /**
   * Options that hold SQL or other code. `${VAR}` is not pasted into their text: the step hands `context.variable`
   * to the SQL binder, which keeps each value a value.
   */
  readonly sqlOptions?: readonly string[];
  /** By option: how a value from a query's caller is made safe in its text, such as a path or a URL. */
  readonly escapes?: Readonly<Record<string, Escape>>;
  /** Whether it never ends, for a step that cannot always be prepared without looking at a source. */
  isEndless?(options: Options): boolean;
  /** It changes something outside, so it is left out of previews, and never stopped just because its readers were. */
  readonly writes?: boolean;
  /** Whether it writes is known only once it is prepared. */
  readonly mayWrite?: boolean;
  /**
   * Checks the options against the input and compiles, once however many runs follow. It opens nothing, except within
   * `context.discover`.
   */
  prepare(options: Options, context: PrepareContext): PreparedStep | Promise<PreparedStep>;
}

export function defineStep<Options>(type: StepType<Options>): StepType<Options> {
  return type;
}

export interface StepInput {
  /** Where it comes from; of merged hops, the first. */
  readonly step: string;
  readonly port?: string;
  /** The option that names it. */
  readonly path: OptionPath;
  readonly fields: readonly Field[];
  /** It is a stream, so the step runs once for each of its batches. Never so in a child. */
  readonly endless: boolean;
}

export interface PrepareContext {
  readonly stepName: string;
  /** The fields of the rows that the step reads. */
  readonly input: readonly Field[];
  /** That input, and any further ones. */
  readonly inputs: readonly StepInput[];
  /** Whether the transformation has a hop from this port of the step, even if some run leaves its reader out. */
  hasReader(port: string): boolean;
  /** The fields that the parent hands to a child transformation; absent when it runs alone. */
  readonly parentFields?: readonly Field[];
  /** The transformation is a consumer's child, and so runs once for each batch of a stream. */
  readonly isStreamChild: boolean;
  /** A caller over the network gave a value, which may reach any of the rows. */
  readonly hasCaller: boolean;
  readonly timeZone: string;
  /** A variable's value: `null` for a declared parameter without one, `undefined` for an unknown name. */
  variable(name: string): string | null | undefined;
  /** Expands the text of one of `sqlOptions`, keeping track of where its parts came from. */
  expand(text: string): Variable;
  /** Whether the name is a declared parameter, here or in a parent, or came from data, and so stands for a value and never for SQL. */
  isParameter(name: string): boolean;
  /** This step's parameters that stand for a pushed-down condition. Each is true unless `io.pushed` has it. */
  readonly filterParameters: ReadonlySet<string>;
  /** What each of the services' formats for this pushed-down parameter puts before and after a value. */
  parameterFormats(name: string): readonly (readonly string[])[];
  /**
   * Looks at a file or a database to learn the step's fields. `check` never looks: there this throws, and the steps
   * after this one have only their options checked. Throw the code `unavailable` for what may be there later.
   */
  discover<T>(look: () => Promise<T>): Promise<T>;
  /** Notes a file or folder that the step reads, so that its fields and cached rows are dropped when it changes. */
  readsFile(path: string): void;
  /** An absolute path from one that is relative to the step's file. */
  resolvePath(path: string): string;
  /** The settings of the project's connection that the option at `path` names, which must be of one of these types. */
  connection(name: string, types: readonly string[], path: OptionPath): Connection;
  /** Compiles the file that the option at `path` names, as a child that is handed rows of these fields. */
  compileChild(file: string, fields: readonly Field[], path: OptionPath): Promise<CompiledTransformation>;
  /** Checks the file that the option `file` names, as one that the step will launch. */
  examineChild(file: string, launch: PlannedLaunch): Promise<ExaminedChild>;
  /** The option at `path` as it was written: see `raw_options.ts`. */
  written(path: OptionPath): unknown;
  /** Plans a query over the project's services. Like `discover`, it may throw when only checking. */
  planQuery(sql: string, window?: unknown): Promise<ProjectQuery>;
  /** An error placed at one of the step's options. */
  problem(path: OptionPath, message: string): SamovarError;
  /** Calls `bind`, and moves any error that it places within the option's text to that place in the file. */
  within<T>(path: OptionPath, bind: () => T): T;
}

export interface PlannedLaunch extends Passing {
  readonly kind: Run["kind"];
  /** Of the rows that it is handed. */
  readonly fields: readonly Field[];
  readonly parameters: Readonly<Record<string, Given>>;
  readonly inheritVariables: boolean;
  /** It is a problem if the fields of its result rows cannot be told. */
  readonly needsFields: boolean;
}

export interface ExaminedChild {
  /** Of its result rows. */
  readonly fields?: readonly Field[];
  /** It may change something outside. */
  readonly writes: boolean;
}

export interface ProjectQuery {
  readonly fields: readonly Field[];
  run(io: StepIo): Batches;
  /** For one with a window: delivers each that closes. */
  follow?(intake: Intake): Promise<OpenSource>;
}

/** An entry under `connections`, already checked against its {@link ConnectionType}. */
export interface Connection {
  readonly type: string;
  readonly [setting: string]: unknown;
}

/** By type, how to load each step. */
export type StepLoaders = Readonly<Record<string, () => Promise<StepType>>>;

/** A kind of named connection, declared once like a step. */
export interface ConnectionType {
  readonly type: string;
  readonly description: string;
  /** Everything but `type`. */
  readonly options: z.ZodType<Record<string, unknown>>;
}

export type PreparedStep = FiniteStep | EndlessStep;

export interface StepOutputs {
  readonly fields: readonly Field[];
  /** Outputs besides the main one and `rejected`, which every step has. */
  readonly ports?: Readonly<Record<string, readonly Field[]>>;
  /** What it does, for Spark. An option that changes the step's rows must change this too. */
  portable?(): Portable | Promise<Portable | undefined>;
}

export type Origins = readonly (number | undefined)[];

export interface FiniteStep extends StepOutputs {
  /** It puts out nothing until its input ends, so it cannot follow an endless step. */
  readonly blocking?: boolean;
  /** It reads nothing, puts out at most one batch, and ends before any other step begins. */
  readonly runsFirst?: boolean;
  /** In place of its type's `writes`, where that depends on the options. */
  readonly writes?: boolean;
  /** Its rows are the run's result. */
  readonly isResult?: boolean;
  /** It may put out rows just because time has passed, and asks for that with `moment.wakeAt`. */
  readonly wakes?: boolean;
  /** When its first input is a stream, the others may end. They are read once, and given whole with every batch. */
  readonly joinsTables?: boolean;
  readonly pushdown?: Pushdown;
  /**
   * For each of `fields`, the input field that it is a copy of, if dropping input rows by that field's value drops
   * just the output rows with that value and changes no other. A pushed-down condition may pass only such fields.
   */
  readonly origins?: Origins;
  /** The same for its ports, and in its inputs after the first. */
  readonly otherOrigins?: readonly { readonly port?: string; readonly input?: number; readonly origins: Origins }[];
  /**
   * For each input, the columns that the step reads when `wanted` are read of its outputs; by default, all. The other
   * columns may hold anything of their type.
   */
  needs?(wanted: (port?: string) => ReadonlySet<number>): readonly Iterable<number>[];
  /** Called once for each run, and perhaps for several runs at a time. */
  run(io: StepIo): Promise<void>;
}

/** Where a service's column is at a source: a name in the source's own terms, or one of the step's output fields. */
export type SourceColumn = { readonly name: string } | { readonly field: number };

/** A condition in a source's own terms. Only the step that made it knows the rest of it. */
export interface PushedFilter {
  /** For people, with its values. Equal texts select equal rows. */
  readonly text: string;
}

/** How a source step filters at its database. The whole condition is always applied again afterwards. */
export interface Pushdown {
  /**
   * As much of the condition as the source can safely apply: it keeps at least every row for which the condition is
   * true. `columns` maps the condition's column indexes; any other column is unknown to the source.
   * `unusable` is told of each name that the source does not have.
   */
  translate(
    condition: Expression,
    columns: ReadonlyMap<number, SourceColumn>,
    unusable?: (name: string, reason: string) => void,
  ): Promise<PushedFilter | undefined>;
  /** The statement that the step would send, for people. */
  describe(pushed: ReadonlyMap<string, PushedFilter>): string;
}

export interface StepIo {
  /** This run's conditions for the step's `filterParameters`. */
  readonly pushed: ReadonlyMap<string, PushedFilter>;
  /** Never gives an empty batch. */
  readonly input: AsyncIterable<Batch>;
  /** `input`, then the further inputs. They may be read in any order. */
  readonly inputs: readonly AsyncIterable<Batch>[];
  /** The rows that the parent handed to this run. */
  readonly parentRows: readonly Batch[];
  readonly context: RunContext;
  readonly evaluation: Evaluation;
  readonly clock: Clock;
  /** Aborts when the run is cancelled or fails, or when nothing needs this step's rows any more. */
  readonly signal: AbortSignal;
  /** A step counts its own `input` and `output`; the runner counts the rest. */
  readonly counters: Counters;
  readonly log: Log;
  /** Charged by a step that holds rows. */
  readonly memory?: MemoryBudget;
  /** Waits while a reader's buffer is full. */
  emit(batch: Batch, port?: string): Promise<void>;
  /** Whether anything reads this port, or else the main output, so that a step can skip making its rows. */
  isRead(port?: string): boolean;
  /**
   * Whether anything reads this column of the main output. If not, the step may put NULLs in its place, and need not
   * find the faults in it: where a rejected row would be seen or left out, every column is wanted.
   */
  wants(column: number): boolean;
  /** Sets aside input rows that the step cannot handle, with a reason for each. */
  reject(rows: Batch, reasons: readonly string[]): Promise<void>;
  /** Something, such as a connection, that is opened once for this key and kept from one batch's run to the next. */
  resource<T extends AsyncDisposable>(key: unknown, open: () => Promise<T>): Promise<T>;
  /**
   * What the step remembered at the end of a stream's previous batch, for which this waits; empty in a regular run.
   * Changes are dropped if the batch fails. Ask once in a run.
   */
  state(): Promise<StepState>;
  /** Absent in a regular run. */
  readonly moment?: Moment;
  /** Lists a file that the step has made among the run's result files. */
  addResultFile(path: string): void;
  /** Leaves a change outside to be settled when the whole run has ended. */
  atEnd(change: PendingChange): void;
}

/** Where in its stream a run is. */
export interface Moment {
  /** The same whenever this batch is run again, and for no other. */
  readonly id: string;
  /** In milliseconds: the end of the batch's window, or else its arrival. */
  readonly time: number;
  /** When the stream last came back from an outage, on the same clock. */
  readonly resumedAt?: number;
  /** Asks for a run with no rows once the stream's time gets there, unless rows come first. */
  wakeAt(time: number): void;
  /**
   * Puts off a write until just before the batch is stored as done, so that several batches share the last one given
   * for the key. It is tried until it succeeds. A child's steps are not offered this.
   */
  beforeStored?(key: unknown, write: () => Promise<void>): void;
}

export interface PendingChange {
  /** It is unlikely to fail, so it is committed after the others. */
  readonly last?: boolean;
  /** Called if every step has succeeded. A failure here fails the run. */
  commit(): Promise<void>;
  /** Always called in the end. Undoes what was not committed. */
  release(): void | Promise<void>;
}

/** Plain JSON, so that it can be stored. */
export type StateValue = string | number | boolean | null | readonly (StateValue | undefined)[];

export interface StepState {
  readonly size: number;
  get(key: string): StateValue | undefined;
  set(key: string, value: StateValue): void;
  delete(key: string): void;
  /** The oldest first. */
  keys(): IteratorObject<string>;
}

/** A transformation that is checked and compiled for one set of variables, and can run any number of times. */
export interface CompiledTransformation {
  readonly definition: TransformationDefinition;
  /** Each step comes after those that it reads. */
  readonly steps: readonly CompiledStep[];
  readonly timeZone: string;
  /** Of the rows that a parent hands to it. */
  readonly parentFields?: readonly Field[];
  /** The revision of every definition that went into it, its own included, by absolute path. */
  readonly revisions: ReadonlyMap<string, string>;
  /** The files that its steps read, each with what it was like when it was compiled. */
  readonly inputFiles: ReadonlyMap<string, string>;
  variable(name: string): string | null | undefined;
  /** What it was compiled with. Each run takes a `fresh` one. */
  readonly variables: VariableScope;
  readonly launcher?: Launcher;
}

export interface CompiledStep {
  readonly name: string;
  readonly type: string;
  readonly from: readonly CompiledHop[];
  /** The fields of the rows that it reads. */
  readonly input: readonly Field[];
  /** `input`, then the fields of each further input. */
  readonly inputs: readonly (readonly Field[])[];
  readonly prepared: PreparedStep;
  readonly writes: boolean;
  /** It is an endless step, or reads from one. */
  readonly streaming: boolean;
}

export interface CompiledHop {
  readonly step: CompiledStep;
  readonly port?: string;
  /** Which of the reader's inputs it feeds. */
  readonly input: number;
}
