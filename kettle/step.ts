import type { Hop } from "../engine/definition.ts";
import type { Element } from "./element.ts";
import type { KettleField } from "./fields.ts";

/** A kind of Kettle step, declared once. The table in the docs derives from this. */
export interface KettleStep {
  /** Its `<type>`, in Kettle and in Hop. */
  readonly ids: readonly string[];
  /** As Spoon's palette names it. */
  readonly title: string;
  /** The native steps that it becomes. */
  readonly becomes: readonly string[];
  /** For the docs, as short sentences: what is refused, and what differs on purpose. */
  readonly notes?: readonly string[];
  /** Whether hops lead to it. `required` by default. */
  readonly input?: "none" | "required" | "optional";
  /** It treats each row alone, so several copies give the same rows as one. */
  readonly perRow?: boolean;
  /** The fields that it works apart by, so that partitioning by one of them changes nothing. */
  groupsBy?(xml: Element): Element[];
  /** Options that change no result. Any other that is `Y`, and that `lower` did not read, is refused. */
  readonly inert?: readonly string[];
  /** The names of steps that it waits for, without a hop from them. */
  watches?(xml: Element): Element[];
  /**
   * Adds the native steps, and gives the main output. It may be called several times, with other field types.
   * @throws SamovarError from `Element.unsupported` or `Element.invalid`.
   */
  lower(step: Lowering): Rows;
}

/** The rows at some point of the native graph. */
export interface Rows {
  /** Several are merged. */
  readonly from: readonly Hop[];
  readonly fields: readonly KettleField[];
}

/** Plain data, as in a YAML file. Those that are `undefined` are left out. */
export type NativeOptions = Readonly<Record<string, unknown>>;

/** The file being read. */
export interface KettleFile {
  /** An absolute path. */
  readonly path: string;
  /** The folder of its project, where a repository's files are looked for. By default, its own. */
  readonly project?: string;
  readonly isHop: boolean;
  readonly root: Element;
  /** Of a mapping: the variables that differ in it, as texts of the outermost file's. */
  readonly variables?: ReadonlyMap<string, string>;
}

/** SQL expressions for the fields that an error hop may add. */
export interface ErrorDetails {
  readonly count?: string;
  readonly description?: string;
  readonly fields?: string;
  readonly codes?: string;
}

/** What a {@link KettleStep} works with. */
export interface Lowering {
  readonly name: string;
  readonly xml: Element;
  readonly file: KettleFile;
  /** The steps that enabled hops come from, and those that they lead to, apart from an error hop. */
  readonly sources: readonly string[];
  readonly readers: readonly string[];
  readonly hasErrorHop: boolean;
  /** Some of the fields that reach it are not known yet. */
  readonly isProvisional: boolean;

  /** The rows of the hop from the step that the element names. Call it before `input`. */
  inputFrom(source: Element | string): Rows;
  /** The rows of all other hops, merged by position. */
  input(): Rows;
  /** The main outputs of the steps that it `watches`. */
  watched(): Rows[];
  /** The field that the element names, in any case. */
  field(rows: Rows, name: Element): KettleField;
  field(rows: Rows, name: string, at: Element): KettleField;
  /** How many copies it is set to run. Asking takes on the duty to honour that. */
  copies(): number;

  /** Adds a native step that reads nothing, one input, or each of several as an input of its own. */
  add(
    type: string,
    from: Rows | readonly Rows[] | undefined,
    options: NativeOptions,
    fields: readonly KettleField[],
  ): Rows;
  /** Adds a `calculate`. A field replaces the one of its name, so name a new one with `freeName`. */
  calculate(rows: Rows, results: readonly (readonly [KettleField, string])[]): Rows;
  /** Adds a `select` of these fields, unless the rows have just those. A pair is a field and its new name. */
  select(rows: Rows, fields: readonly (KettleField | readonly [KettleField, string])[]): Rows;
  /** A port of the step that `add` gave. */
  port(rows: Rows, port: string, fields?: readonly KettleField[]): Rows;
  /** The value for an option such as `with` or `table`. */
  hop(rows: Rows): Hop;
  /**
   * The rows that `add` gave, with the fields that the native step turns out to have, as for a query. `known` gives
   * masks and the like, by name. Until they are known, later steps are lowered only to find what they refuse.
   */
  discovered(rows: Rows, known?: readonly KettleField[]): Rows;

  /** Sends rows along the hop to a step, if it is enabled. Once this is used, hops that were sent nothing get no rows. */
  send(target: Element | string, rows: Rows): void;
  /**
   * Sends the fields `kept` of these rows along the error hop. Unless this is used, the hop gets the `rejected` rows of
   * each added step that still reads the input's fields.
   */
  sendErrors(rows: Rows, kept: readonly KettleField[], details: ErrorDetails): void;
}
