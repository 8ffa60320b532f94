import type { Generated, Kysely } from "kysely";
import type { Field } from "../engine/types.ts";

/** `serial` is an integer that the database gives out. `?` allows NULL. */
type BaseType = "serial" | "integer" | "number" | "string" | "date" | "timestamp";
export type ColumnType = BaseType | `${BaseType}?`;

export interface TableLayout {
  readonly key: readonly string[];
  readonly unique?: readonly string[];
  readonly indexed?: readonly string[];
  readonly columns: Readonly<Record<string, ColumnType>>;
}

function all<const Name extends string, const Type extends ColumnType>(
  type: Type,
  ...names: Name[]
): Record<Name, Type> {
  return Object.fromEntries(names.map((name) => [name, type])) as Record<Name, Type>;
}

const WHEN = { ...all("integer", "execution_date_tk", "execution_time_tk"), execution_timestamp: "timestamp" } as const;
const WHO = {
  ...all("integer", "execution_tk", "batch_tk", "executor_tk"),
  parent_executor_tk: "integer?",
  root_executor_tk: "integer",
} as const;
const COUNTS = all("integer", "rows_input", "rows_output", "rows_read", "rows_written", "rows_rejected", "errors");
const FACT = { ...WHEN, ...WHO, ...COUNTS } as const;

/** The first version of the schema. Once it is released, a change here needs a migration. */
export const TABLES = {
  fact_execution: {
    key: ["execution_tk"],
    indexed: ["execution_date_tk", "logged_timestamp"],
    columns: {
      ...FACT,
      duration: "number",
      run_count: "integer",
      logged_timestamp: "timestamp",
      ...all("string?", "subject", "failed_step", "error_text"),
    },
  },
  fact_step_execution: {
    key: ["execution_tk", "step_tk", "step_copy"],
    columns: { ...FACT, ...all("integer", "step_tk", "step_copy"), ...all("number", "duration", "busy_duration") },
  },
  fact_jobentry_execution: {
    key: ["execution_tk", "seq_nr"],
    columns: {
      ...FACT,
      ...all("integer", "step_tk", "seq_nr"),
      result: "string",
      ...all("integer", "nr_result_rows", "nr_result_files", "run_count"),
      duration: "number",
      error_text: "string?",
    },
  },
  fact_perf_execution: {
    key: ["execution_tk", "step_tk", "step_copy", "seq_nr"],
    indexed: ["execution_timestamp"],
    columns: {
      ...FACT,
      ...all("integer", "step_tk", "step_copy", "seq_nr", "input_buffer_rows", "output_buffer_rows"),
    },
  },
  fact_query: {
    key: ["query_id"],
    indexed: ["execution_timestamp"],
    columns: {
      query_id: "string",
      ...WHEN,
      ...all("string", "executing_user", "server_host", "query_kind"),
      service: "string?",
      sql_text: "string",
      duration: "number",
      ...all("integer", "rows_returned", "source_rows"),
      ...all("string", "cache", "query_status"),
      ...all("string?", "error_code", "error_text"),
    },
  },
  dim_batch: {
    key: ["batch_tk"],
    indexed: ["parent_logchannel_id"],
    columns: {
      ...all("integer", "batch_tk", "batch_id"),
      logchannel_id: "string",
      parent_logchannel_id: "string?",
      root_logchannel_id: "string",
    },
  },
  dim_execution: {
    key: ["execution_tk"],
    unique: ["execution_id"],
    indexed: ["execution_status"],
    columns: {
      execution_tk: "serial",
      ...all("string", "execution_id", "server_name", "server_host", "executing_user", "execution_status"),
      server_process: "string",
    },
  },
  dim_executor: {
    key: ["executor_tk"],
    unique: ["executor_id", "version"],
    columns: {
      executor_tk: "serial",
      version: "integer",
      ...all("timestamp", "date_from", "date_to"),
      ...all("string", "executor_id", "executor_source"),
      executor_environment: "string?",
      ...all("string", "executor_type", "executor_name"),
      executor_desc: "string?",
      ...all("string", "executor_revision", "executor_version_label"),
      ...all("string", "exec_enabled_table_logging", "exec_enabled_detailed_logging"),
      ...all("string", "exec_enabled_perf_logging", "exec_enabled_history_logging"),
      last_updated_date: "timestamp",
      last_updated_user: "string",
    },
  },
  dim_step: {
    key: ["step_tk"],
    unique: ["step_id", "original_step_name"],
    columns: { step_tk: "serial", ...all("string", "step_id", "original_step_name") },
  },
  dim_date: {
    key: ["date_tk"],
    columns: {
      date_tk: "integer",
      date_field: "date",
      ...all("string", "ymd", "ym"),
      ...all("integer", "year", "quarter"),
      quarter_code: "string",
      month: "integer",
      ...all("string", "month_desc", "month_code"),
      ...all("integer", "day", "day_of_year", "day_of_week"),
      ...all("string", "day_of_week_desc", "day_of_week_code"),
      week: "integer",
    },
  },
  dim_time: {
    key: ["time_tk"],
    columns: {
      time_tk: "integer",
      ...all("string", "hms", "hm", "ampm"),
      ...all("integer", "hour", "hour12", "minute", "second"),
    },
  },
  dim_log_table: {
    key: ["log_table_tk"],
    columns: {
      log_table_tk: "integer",
      ...all("string", "object_type", "table_connection_name", "table_name", "schema_name"),
      ...all("string", "step_entry_table_conn_name", "step_entry_table_name", "step_entry_schema_name"),
      ...all("string?", "perf_table_conn_name", "perf_table_name", "perf_schema_name"),
    },
  },
} as const satisfies Record<string, TableLayout>;

export type TableName = keyof typeof TABLES;

export function baseTypeOf(type: ColumnType): BaseType {
  return type.replace("?", "") as BaseType;
}

export function fieldsOf(table: TableName): Field[] {
  return Object.entries<ColumnType>(TABLES[table].columns).map(([name, declared]) => {
    const type = baseTypeOf(declared);
    return { name, type: type === "serial" ? "integer" : type };
  });
}

/** Times are ISO 8601 in UTC. PostgreSQL reads that as a timestamp, and in SQLite it sorts in time order. */
export function timestampOf(epochMs: number): string {
  return new Date(epochMs).toISOString();
}

type Cell<Type> = Type extends `${infer Base}?` ? Cell<Base> | null
  : Type extends "serial" ? Generated<number>
  : Type extends "integer" | "number" ? number
  : string;

type Row<Columns> = { -readonly [Name in keyof Columns]: Cell<Columns[Name]> };

export type Tables =
  & { [Name in TableName]: Row<typeof TABLES[Name]["columns"]> }
  & { mart_version: { version: number } };

export type MartDatabase = Kysely<Tables>;

/** The statuses of a run that has not ended. */
export const UNFINISHED = ["start", "running", "paused"] as const;
