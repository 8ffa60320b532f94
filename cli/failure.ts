import { relative } from "node:path";
import { describeError, messageOf, type Place, SamovarError } from "../engine/errors.ts";
import { DefinitionProblems } from "../engine/problems.ts";
import { printable } from "./terminal.ts";

/** How much of a long line of SQL to show on each side of the caret. */
const CONTEXT = 60;

/** `file:line:column: message`, with the shorter spelling of the path. */
export function problemLine(problem: SamovarError): string {
  const { place } = problem;
  if (!place?.file) return `error: ${describeError(problem)}`;
  const near = relative(Deno.cwd(), place.file);
  const file = near.length < place.file.length ? near : place.file;
  return describeError(new SamovarError(problem.code, problem.message, { place: { ...place, file } }));
}

/** What to tell the user about a failed command. Given the query, a fault in it is shown with a caret. */
export function failureLines(error: unknown, query?: string): string[] {
  if (!(error instanceof SamovarError)) {
    // The system's refusals, such as a full disk, carry a code. Anything else is a bug, and its stack helps.
    const stack = error instanceof Error && !("code" in error) ? error.stack : undefined;
    return `error: ${stack ?? messageOf(error)}`.split("\n");
  }
  if (error instanceof DefinitionProblems) return error.problems.map(problemLine);
  const inQuery = query !== undefined && error.place && !error.place.file;
  return [problemLine(error), ...(inQuery ? caretLines(query, error.place) : [])];
}

function caretLines(query: string, { line, column }: Place): string[] {
  const text = query.split(/\r\n?|\n/)[line - 1]?.replaceAll("\t", " ");
  if (text === undefined) return [];
  const at = column - 1;
  const before = printable(at > CONTEXT ? `…${text.slice(at - CONTEXT, at)}` : text.slice(0, at));
  const after = text.length > at + CONTEXT ? `${text.slice(at, at + CONTEXT)}…` : text.slice(at);
  return [`  ${before}${after}`, `  ${" ".repeat(before.length)}^`];
}
