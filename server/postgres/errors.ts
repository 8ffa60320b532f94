import { describeError, type ErrorCode, SamovarError } from "../../engine/errors.ts";
import type { Log } from "../../engine/log.ts";
import { failureOf } from "../errors.ts";

/** By PostgreSQL's names for them. */
const SQLSTATES = {
  warning: "01000",
  protocol_violation: "08P01",
  feature_not_supported: "0A000",
  numeric_value_out_of_range: "22003",
  division_by_zero: "22012",
  character_not_in_repertoire: "22021",
  invalid_parameter_value: "22023",
  invalid_text_representation: "22P02",
  invalid_binary_representation: "22P03",
  active_sql_transaction: "25001",
  read_only_sql_transaction: "25006",
  no_active_sql_transaction: "25P01",
  in_failed_sql_transaction: "25P02",
  idle_in_transaction_session_timeout: "25P03",
  invalid_sql_statement_name: "26000",
  invalid_authorization_specification: "28000",
  invalid_password: "28P01",
  invalid_cursor_name: "34000",
  external_routine_exception: "38000",
  invalid_savepoint_specification: "3B001",
  syntax_error_or_access_rule_violation: "42000",
  insufficient_privilege: "42501",
  syntax_error: "42601",
  ambiguous_column: "42702",
  undefined_column: "42703",
  undefined_object: "42704",
  grouping_error: "42803",
  datatype_mismatch: "42804",
  undefined_function: "42883",
  undefined_table: "42P01",
  undefined_parameter: "42P02",
  duplicate_cursor: "42P03",
  duplicate_prepared_statement: "42P05",
  invalid_object_definition: "42P17",
  insufficient_resources: "53000",
  too_many_connections: "53300",
  program_limit_exceeded: "54000",
  object_not_in_prerequisite_state: "55000",
  cant_change_runtime_param: "55P02",
  query_canceled: "57014",
  admin_shutdown: "57P01",
  idle_session_timeout: "57P05",
  internal_error: "XX000",
} as const;

export type Condition = keyof typeof SQLSTATES;

const CONDITIONS: Record<ErrorCode, Condition> = {
  invalid_value: "invalid_text_representation",
  out_of_range: "numeric_value_out_of_range",
  division_by_zero: "division_by_zero",
  syntax_error: "syntax_error",
  undefined_table: "undefined_table",
  undefined_column: "undefined_column",
  undefined_function: "undefined_function",
  undefined_parameter: "undefined_parameter",
  ambiguous_name: "ambiguous_column",
  type_mismatch: "datatype_mismatch",
  grouping_error: "grouping_error",
  invalid_query: "syntax_error_or_access_rule_violation",
  not_supported: "feature_not_supported",
  invalid_definition: "invalid_object_definition",
  invalid_request: "invalid_parameter_value",
  invalid_window: "invalid_parameter_value",
  limit_exceeded: "program_limit_exceeded",
  too_many_queries: "insufficient_resources",
  unauthenticated: "invalid_password",
  forbidden: "insufficient_privilege",
  not_found: "undefined_object",
  cancelled: "query_canceled",
  aborted: "external_routine_exception",
  run_failed: "external_routine_exception",
  unavailable: "object_not_in_prerequisite_state",
  conflict: "object_not_in_prerequisite_state",
};

/** A fault as a client is told of it. */
export class PostgresError extends Error {
  override readonly name: string = "PostgresError";
  readonly routine?: string;

  /** `position` counts characters of the client's SQL from 1. */
  constructor(readonly condition: Condition, message: string, readonly position?: number) {
    super(message);
  }

  get sqlstate(): string {
    return SQLSTATES[this.condition];
  }
}

/** Drivers prepare a statement again by themselves when the error names this routine of PostgreSQL's. */
export class StaleStatementError extends PostgresError {
  override readonly routine = "RevalidateCachedQuery";

  constructor() {
    super("feature_not_supported", "The statement's columns have changed since it was described; prepare it again");
  }
}

/** Ends the connection. */
export class FatalError extends PostgresError {}

export function violation(message: string): PostgresError {
  return new PostgresError("protocol_violation", message);
}

export function overLimit(limit: number, what: string): PostgresError {
  return new PostgresError("program_limit_exceeded", `A connection may have at most ${limit} ${what}`);
}

/** One statement of what a client sent. */
export interface Excerpt {
  readonly sql: string;
  /** All that was sent, and where in it the statement starts. */
  readonly whole: string;
  readonly start: number;
}

export function postgresErrorOf(error: unknown, log: Log, excerpt?: Excerpt): PostgresError {
  if (error instanceof PostgresError) return error;
  if (!(error instanceof SamovarError)) {
    return new PostgresError("internal_error", failureOf(error, log).body.error.message);
  }
  const { code, message, place } = error;
  if (!place || place.file || !excerpt) return new PostgresError(CONDITIONS[code], describeError(error));
  const lineBreak = [...excerpt.sql.matchAll(/\r\n?|\n/g)][place.line - 2];
  const offset = excerpt.start + (lineBreak ? lineBreak.index + lineBreak[0].length : 0) + place.column - 1;
  return new PostgresError(CONDITIONS[code], message, [...excerpt.whole.slice(0, offset)].length + 1);
}
