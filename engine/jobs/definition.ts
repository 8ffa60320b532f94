import type { ConnectionDefinition, Locate, ParameterDefinition } from "../definition.ts";
import type { Logging } from "../events.ts";

export const HOP_CONDITIONS = ["success", "failure", "always"] as const;

export const FILE_RULES = ["replace", "add", "keep"] as const;
export const FLOWS = ["joins", "paths"] as const;

/** A job as read from a file of any format, before variables are expanded and options are checked. */
export interface JobDefinition {
  readonly kind: "job";
  readonly name: string;
  readonly description?: string;
  /** An absolute path. */
  readonly file: string;
  /** A hash of the file's text. */
  readonly revision: string;
  readonly logging?: Partial<Logging>;
  readonly parameters: Readonly<Record<string, ParameterDefinition>>;
  readonly connections?: ReadonlyMap<string, ConnectionDefinition>;
  /** A cron expression. */
  readonly schedule?: string;
  /** With `paths`, branches run one after another, and an entry runs for each hop that is followed to it. */
  readonly flow?: typeof FLOWS[number];
  readonly entries: readonly EntryDefinition[];
  readonly locate: Locate;
}

export interface JobHop {
  readonly entry: string;
  readonly on: typeof HOP_CONDITIONS[number];
}

export interface EntryDefinition {
  readonly name: string;
  readonly type: string;
  /** Absent means the success of the entry above. With none, it starts with the job. */
  readonly after?: readonly JobHop[];
  /** It runs once for each of the result rows that reach it. */
  readonly forEachRow?: boolean;
  /** Whether that row's fields are variables; by default they are. */
  readonly rowVariables?: boolean;
  /** In a flow of paths: the branches that leave it run at the same time. */
  readonly parallel?: boolean;
  /** What the files that it gives do to the result files so far. By default, they replace them. */
  readonly resultFiles?: typeof FILE_RULES[number];
  /** How often a loop may come to it. */
  readonly maxRuns?: number;
  readonly options: Readonly<Record<string, unknown>>;
  readonly locate: Locate;
}
