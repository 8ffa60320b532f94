import { type ColumnDataType, type CreateTableBuilder, type Kysely, sql, SqliteAdapter } from "kysely";
import type { Migration } from "kysely/migration";

type Database = Kysely<Record<string, Record<string, unknown>>>;
type Table = CreateTableBuilder<string, string>;

export const executions: Migration = {
  async up(db: Database): Promise<void> {
    const sqlite = db.getExecutor().adapter instanceof SqliteAdapter;
    const table = (name: string, key: string): Table =>
      db.schema.createTable(name).addColumn(key, "integer", (column) => column.primaryKey());
    // Keys are never reused, even after old runs are deleted.
    const numberedTable = (name: string, key: string): Table =>
      db.schema.createTable(name).addColumn(
        key,
        "integer",
        (column) => sqlite ? column.primaryKey().autoIncrement() : column.primaryKey().generatedAlwaysAsIdentity(),
      );

    await table("dim_date", "date_tk")
      .$call(required("date", "date_field"))
      .$call(required("text", "ymd", "ym"))
      .$call(required("integer", "year", "quarter"))
      .$call(required("text", "quarter_code"))
      .$call(required("integer", "month"))
      .$call(required("text", "month_desc", "month_code"))
      .$call(required("integer", "day", "day_of_year", "day_of_week"))
      .$call(required("text", "day_of_week_desc", "day_of_week_code"))
      .$call(required("integer", "week"))
      .execute();

    await table("dim_time", "time_tk")
      .$call(required("text", "hms", "hm", "ampm"))
      .$call(required("integer", "hour", "hour12", "minute", "second"))
      .execute();
    await db.insertInto("dim_time").expression(EVERY_SECOND).execute();

    await table("dim_batch", "batch_tk")
      .$call(required("integer", "batch_id"))
      .$call(required("text", "logchannel_id"))
      .addColumn("parent_logchannel_id", "text")
      .execute();

    await numberedTable("dim_execution", "execution_tk")
      .$call(required("text", "execution_id", "server_name", "server_host", "executing_user", "execution_status"))
      .addUniqueConstraint("dim_execution_id", ["execution_id"])
      .execute();

    await numberedTable("dim_executor", "executor_tk")
      .$call(required("integer", "version"))
      .$call(required("timestamptz", "date_from", "date_to"))
      .$call(required("text", "executor_id", "executor_source"))
      .addColumn("executor_environment", "text")
      .$call(required("text", "executor_type", "executor_name"))
      .addColumn("executor_desc", "text")
      .$call(required("text", "executor_revision", "executor_version_label"))
      .$call(required("text", "exec_enabled_table_logging", "exec_enabled_detailed_logging"))
      .$call(required("text", "exec_enabled_perf_logging", "exec_enabled_history_logging"))
      .$call(required("timestamptz", "last_updated_date"))
      .$call(required("text", "last_updated_user"))
      .addUniqueConstraint("dim_executor_version", ["executor_id", "version"])
      .execute();

    await table("fact_execution", "execution_tk")
      .$call(required("integer", "execution_date_tk", "execution_time_tk"))
      .$call(required("timestamptz", "execution_timestamp"))
      .$call(required("integer", "batch_tk", "executor_tk"))
      .addColumn("parent_executor_tk", "integer")
      .$call(required("integer", "root_executor_tk"))
      .$call(required("bigint", "rows_input", "rows_output", "rows_read", "rows_written", "rows_rejected", "errors"))
      .addColumn("duration", "double precision")
      .addColumn("failed_step", "text")
      .addColumn("error_text", "text")
      .execute();
    await db.schema.createIndex("fact_execution_date").on("fact_execution").column("execution_date_tk").execute();
  },
};

function required(type: ColumnDataType, ...names: string[]): (table: Table) => Table {
  return (table) => names.reduce((built, name) => built.addColumn(name, type, (column) => column.notNull()), table);
}

const EVERY_SECOND = sql`
  with recursive sixty(n, digits) as (
    select 0, cast('00' as text) union all select n + 1, substr(cast(n + 101 as text), 2) from sixty where n < 59
  )
  select h.n * 10000 + m.n * 100 + s.n, h.digits || ':' || m.digits || ':' || s.digits, h.digits || ':' || m.digits,
    case when h.n < 12 then 'am' else 'pm' end, h.n, (h.n + 11) % 12 + 1, m.n, s.n
  from sixty h cross join sixty m cross join sixty s
  where h.n < 24`;
