import { distance } from "fastest-levenshtein";

/** Codes of faults that one row's values cause. A step rejects that row and goes on. */
const DATA_CODES = ["invalid_value", "out_of_range", "division_by_zero"] as const;
export type DataErrorCode = typeof DATA_CODES[number];

export type ErrorCode =
  | DataErrorCode
  | "syntax_error"
  | "undefined_table"
  | "undefined_column"
  | "undefined_function"
  | "undefined_parameter"
  | "ambiguous_name"
  | "type_mismatch"
  | "grouping_error"
  | "invalid_query"
  | "not_supported"
  | "invalid_definition"
  | "invalid_request"
  | "invalid_window"
  | "limit_exceeded"
  | "too_many_queries"
  | "unauthenticated"
  | "forbidden"
  | "not_found"
  | "conflict"
  | "cancelled"
  | "aborted"
  | "unavailable"
  | "run_failed";

/** Lines and columns count from 1. */
export interface Place {
  readonly file?: string;
  readonly line: number;
  readonly column: number;
}

/** A fault whose message is meant for the user. Any other error is a bug. */
export class SamovarError extends Error {
  override readonly name: string = "SamovarError";
  readonly code: ErrorCode;
  readonly place?: Place;

  constructor(code: ErrorCode, message: string, options: { place?: Place; cause?: unknown } = {}) {
    super(message, "cause" in options ? { cause: options.cause } : undefined);
    this.code = code;
    this.place = options.place;
  }
}

export function isDataError(error: unknown): error is SamovarError {
  return error instanceof SamovarError && (DATA_CODES as readonly string[]).includes(error.code);
}

export function messageOf(error: unknown): string {
  return error instanceof Error ? error.message : String(error);
}

/** `file:line:column: message`, with as much of the place as is known. */
export function describeError(error: unknown): string {
  if (!(error instanceof SamovarError) || !error.place) return messageOf(error);
  const { file, line, column } = error.place;
  return file ? `${file}:${line}:${column}: ${error.message}` : `${error.message} (line ${line}, column ${column})`;
}

/** `; did you mean "x"?` for the candidate nearest to a misspelt name, or nothing if none is near. */
export function didYouMean(name: string, candidates: Iterable<string>): string {
  let best: string | undefined;
  let bestDistance = Math.min(Math.ceil(name.length / 3), 3) + 1;
  for (const candidate of candidates) {
    if (Math.abs(candidate.length - name.length) >= bestDistance) continue;
    const apart = distance(name.toLowerCase(), candidate.toLowerCase());
    if (apart < bestDistance) [best, bestDistance] = [candidate, apart];
  }
  return best === undefined ? "" : `; did you mean "${best}"?`;
}

/** A user's text, quoted and shortened for a message. */
export function quoted(text: string, maxLength = 80): string {
  return JSON.stringify(text.length > maxLength ? `${text.slice(0, maxLength)}…` : text);
}
