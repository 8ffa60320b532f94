import type { Place } from "./errors.ts";
import type { Logging } from "./events.ts";
import type { Field } from "./types.ts";

export const ENGINES = ["local", "spark"] as const;
export type Engine = typeof ENGINES[number];

export type OptionPath = readonly (string | number)[];

/**
 * Where an option stands in its file, or the nearest enclosing thing that does. `key` asks for the option's name
 * instead of its value; `offset` for that character of a text value.
 */
export type Locate = (path?: OptionPath, part?: { key?: boolean; offset?: number }) => Place;

/** A transformation as read from a file of any format, before variables are expanded and options are checked. */
export interface TransformationDefinition {
  readonly kind: "transformation";
  readonly name: string;
  readonly description?: string;
  /** An absolute path. */
  readonly file: string;
  /** A hash of the file's text. */
  readonly revision: string;
  readonly logging?: Partial<Logging>;
  /** Where it runs; by default, in this process. */
  readonly engine?: Engine;
  readonly parameters: Readonly<Record<string, ParameterDefinition>>;
  readonly connections?: ReadonlyMap<string, ConnectionDefinition>;
  readonly steps: readonly StepDefinition[];
  readonly services: readonly ServiceDefinition[];
  readonly locate: Locate;
  readonly pending?: Pending<TransformationDefinition>;
}

/** What a file of another format means may depend on fields that only compiling can tell, such as a query's. */
export interface Pending<Reading> {
  /** The steps whose fields are wanted. */
  readonly awaited: ReadonlySet<string>;
  /** The steps that rest on an assumption until then. */
  readonly provisional: ReadonlySet<string>;
  /** Whether the assumption could make any difference. */
  matters(): boolean;
  /**
   * The file read again. The steps that were not provisional stay as they are.
   * @throws DefinitionProblems
   */
  knowing(step: string, fields: readonly Field[]): Reading;
}

export interface ParameterDefinition {
  readonly default?: string;
  readonly description?: string;
}

/** An entry under `connections`, before variables are expanded. */
export interface ConnectionDefinition {
  readonly type: string;
  readonly options: Readonly<Record<string, unknown>>;
  /** The file that holds it. */
  readonly file: string;
  readonly locate: Locate;
}

export interface Hop {
  readonly step: string;
  /** The step's main output when absent. */
  readonly port?: string;
}

export interface StepDefinition {
  readonly name: string;
  readonly type: string;
  /** Absent means the step above, unless this one is a source. */
  readonly from?: readonly Hop[];
  readonly options: Readonly<Record<string, unknown>>;
  readonly locate: Locate;
}

export interface ServiceDefinition {
  readonly name: string;
  readonly step: string;
  readonly options: Readonly<Record<string, unknown>>;
  readonly locate: Locate;
}
