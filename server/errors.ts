import { describeError, type ErrorCode, SamovarError } from "../engine/errors.ts";
import type { Log } from "../engine/log.ts";
import type { ErrorResponse } from "../wire/http.ts";

const STATUS = {
  invalid_value: 400,
  out_of_range: 400,
  division_by_zero: 400,
  syntax_error: 400,
  undefined_table: 400,
  undefined_column: 400,
  undefined_function: 400,
  undefined_parameter: 400,
  ambiguous_name: 400,
  type_mismatch: 400,
  grouping_error: 400,
  invalid_query: 400,
  not_supported: 400,
  invalid_request: 400,
  invalid_window: 400,
  limit_exceeded: 400,
  unauthenticated: 401,
  forbidden: 403,
  not_found: 404,
  conflict: 409,
  too_many_queries: 429,
  invalid_definition: 500,
  run_failed: 500,
  aborted: 500,
  cancelled: 503,
  unavailable: 503,
} as const satisfies Record<ErrorCode, number>;

export class RequestTooLarge extends SamovarError {
  constructor(limit: number) {
    super("limit_exceeded", `A request may be at most ${limit} bytes`);
  }
}

export interface Failure {
  readonly status: typeof STATUS[ErrorCode] | 413;
  readonly body: ErrorResponse;
}

/** What a client is told of an error. A bug's details go to the log alone. */
export function failureOf(error: unknown, log: Log): Failure {
  if (!(error instanceof SamovarError)) {
    log("error", `Unexpected error while serving a client: ${error instanceof Error ? error.stack : error}`);
    return { status: 500, body: { error: { code: "internal", message: "Internal error; see the server's log" } } };
  }
  const { code, message, place } = error;
  // To a client, `line` and `column` point into its own SQL, so a place in a file stays in the message.
  const details = place?.file
    ? { message: describeError(error) }
    : { message, line: place?.line, column: place?.column };
  const status = error instanceof RequestTooLarge ? 413 : STATUS[code];
  return { status, body: { error: { code, ...details } } };
}

export function shuttingDown(): SamovarError {
  return new SamovarError("unavailable", "The server is shutting down");
}
