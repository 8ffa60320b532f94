import type { LogLevel } from "../../engine/log.ts";
import type { Field } from "../../engine/types.ts";

/** The options that hold JavaScript. Each is also its code's file name in stack traces. */
export type Part = "script" | "setup" | "finish";

export const DIALECTS = ["kettle", "kettle-compatible", "hop"] as const;

/** What only a script in a dialect has. */
export interface DialectPlan {
  readonly dialect: typeof DIALECTS[number];
  readonly timeZone: string;
  /** The step's input fields, and then its new ones. */
  readonly fields: readonly Field[];
  readonly inputCount: number;
  /** The input fields that are variables. */
  readonly mentioned: readonly string[];
  /** Each declared field, with the variable that gives its value. */
  readonly results: readonly (readonly [field: string, variable: string])[];
}

/** A dialect's code. */
export interface Library {
  /** Functions that run in turn in QuickJS, each adding to one object. guest.js calls its `run` and `finish`. */
  readonly sources: readonly string[];
  /** The body of a sloppy-mode function, with one line before the user's first. */
  body(source: string): string;
  serve(action: string, operands: unknown[]): unknown;
}

export interface Program {
  readonly script: string;
  readonly setup?: string;
  readonly finish?: string;
  readonly kettle?: DialectPlan;
  readonly inputs: readonly Field[];
  readonly outputs: readonly Field[];
  readonly variables: Readonly<Record<string, string | null>>;
  /** Milliseconds for one row. */
  readonly timeout: number;
  /** Bytes. */
  readonly memory: number;
}

/** What a script threw. */
export interface Thrown {
  readonly message: string;
  readonly stack?: string;
}

/** For each row: the JSON forms of its output fields, `null` if it was dropped, or why it failed. */
export interface Answer {
  readonly results: readonly (readonly unknown[] | null | Thrown)[];
  readonly log: readonly (readonly [LogLevel, string])[];
  /** Further rows, each with how many of `results` come before it. */
  readonly added?: readonly (readonly [number, readonly unknown[]])[];
  /** Variables to set, with Kettle's letter for the scope. */
  readonly assigned?: readonly (readonly [name: string, value: string, scope: string])[];
  /** The script wants no more rows. */
  readonly halt?: "stop" | "fail";
}

/** Where in the user's code it was thrown. A function around it takes one line, and has `()` in its file's name. */
export function placeOf({ stack = "" }: Thrown): { part: Part; line: number; column: number } | undefined {
  const [, part, wrapped, line, column] = /[( ](script|setup|finish)(\(\))?:(\d+):(\d+)/.exec(stack) ?? [];
  if (!part) return undefined;
  return { part: part as Part, line: Math.max(Number(line) - Number(!!wrapped), 1), column: Number(column) };
}

export function describeThrown(thrown: Thrown): string {
  const place = placeOf(thrown);
  return `${thrown.message}${place ? ` (${place.part} line ${place.line})` : ""}`;
}
