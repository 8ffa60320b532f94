import type { RE2JS } from "re2js";
import { messageOf, SamovarError } from "../../engine/errors.ts";
import type { PrepareContext } from "../../engine/step.ts";

/** Keeps a caller's value plain text within a glob or a regular expression. */
export function literally(value: string): string {
  return value.replace(/[!-,./:-@[-^`{-~]/g, "\\$&");
}

/** @throws a data error if it is not a regular expression. */
export async function compiledPattern(text: string): Promise<RE2JS> {
  const { RE2JS } = await import("re2js");
  try {
    return RE2JS.compile(text);
  } catch (error) {
    throw new SamovarError("invalid_value", `Invalid regular expression: ${messageOf(error)}`);
  }
}

export async function patternAt(context: PrepareContext, option: string, text?: string): Promise<RE2JS | undefined> {
  if (text === undefined) return undefined;
  return await compiledPattern(text).catch((error) => Promise.reject(context.problem([option], messageOf(error))));
}
