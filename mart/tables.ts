import type { Generated, Kysely } from "kysely";
import type { RunOutcome } from "../engine/events.ts";

/** ISO 8601 in UTC. PostgreSQL reads it as a timestamp, and in SQLite it sorts in time order. */
type Timestamp = string;
type Flag = "Y" | "N";

export interface RunCounts {
  rows_input: number;
  rows_output: number;
  rows_read: number;
  rows_written: number;
  rows_rejected: number;
  errors: number;
}

/** The tables that runs write to. `dim_time` is complete from the start. */
export interface Tables {
  fact_execution: RunCounts & {
    execution_tk: number;
    execution_date_tk: number;
    execution_time_tk: number;
    execution_timestamp: Timestamp;
    batch_tk: number;
    executor_tk: number;
    parent_executor_tk: number | null;
    root_executor_tk: number;
    duration: number | null;
    failed_step: string | null;
    error_text: string | null;
  };
  dim_batch: {
    batch_tk: number;
    batch_id: number;
    logchannel_id: string;
    parent_logchannel_id: string | null;
  };
  dim_execution: {
    execution_tk: Generated<number>;
    execution_id: string;
    server_name: string;
    server_host: string;
    executing_user: string;
    execution_status: "start" | RunOutcome["status"];
  };
  dim_executor: {
    executor_tk: Generated<number>;
    version: number;
    date_from: Timestamp;
    date_to: Timestamp;
    executor_id: string;
    executor_source: string;
    executor_environment: string | null;
    executor_type: string;
    executor_name: string;
    executor_desc: string | null;
    executor_revision: string;
    executor_version_label: string;
    exec_enabled_table_logging: Flag;
    exec_enabled_detailed_logging: Flag;
    exec_enabled_perf_logging: Flag;
    exec_enabled_history_logging: Flag;
    last_updated_date: Timestamp;
    last_updated_user: string;
  };
  dim_date: {
    date_tk: number;
    date_field: string;
    ymd: string;
    ym: string;
    year: number;
    quarter: number;
    quarter_code: string;
    month: number;
    month_desc: string;
    month_code: string;
    day: number;
    day_of_year: number;
    day_of_week: number;
    day_of_week_desc: string;
    day_of_week_code: string;
    week: number;
  };
  kysely_migration: { name: string };
}

export type MartDatabase = Kysely<Tables>;
