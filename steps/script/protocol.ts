import type { LogLevel } from "../../engine/log.ts";
import type { Field } from "../../engine/types.ts";

/** The options that hold JavaScript. Each is also its code's file name in stack traces. */
export type Part = "script" | "setup";

export interface Program {
  readonly script: string;
  readonly setup?: string;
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
}

/** Where in the user's code it was thrown. The function around `script` takes one line before it. */
export function placeOf({ stack = "" }: Thrown): { part: Part; line: number; column: number } | undefined {
  const [, part, line, column] = /[( ](script|setup):(\d+):(\d+)/.exec(stack) ?? [];
  if (!part) return undefined;
  return { part: part as Part, line: Math.max(Number(line) - Number(part === "script"), 1), column: Number(column) };
}

export function describeThrown(thrown: Thrown): string {
  const place = placeOf(thrown);
  return `${thrown.message}${place ? ` (${place.part} line ${place.line})` : ""}`;
}
