import { type ColumnDataType, type CreateTableBuilder, sql } from "kysely";
import { SamovarError } from "../engine/errors.ts";
import type { Location } from "./location.ts";
import { baseTypeOf, type MartDatabase, type TableLayout, TABLES } from "./tables.ts";

type Migration = (db: MartDatabase, location: Location) => Promise<void>;

/** A released migration never changes: add another. */
const MIGRATIONS: readonly Migration[] = [createTables];

/** Brings the mart up to date. Call it in a transaction, whose lock puts racing processes in order. */
export async function migrate(db: MartDatabase, location: Location): Promise<void> {
  const { schema } = location;
  if (schema !== undefined) {
    // Asked first, because even IF NOT EXISTS needs the right to create schemas.
    const { rows } = await sql`select 1 from pg_namespace where nspname = ${schema}`.execute(db);
    if (rows.length === 0) await db.schema.createSchema(schema).execute();
  }
  await db.schema.createTable("mart_version").ifNotExists().addColumn("version", "integer").execute();
  const applied = (await db.selectFrom("mart_version").select("version").execute()).length;
  if (applied > MIGRATIONS.length) {
    throw new SamovarError("not_supported", `a newer version of Samovar wrote it (version ${applied}); upgrade`);
  }
  for (let version = applied + 1; version <= MIGRATIONS.length; version++) {
    await MIGRATIONS[version - 1](db, location);
    await db.insertInto("mart_version").values({ version }).execute();
  }
}

async function createTables(db: MartDatabase, { client, schema }: Location): Promise<void> {
  for (const [name, { key, unique, indexed = [], columns }] of Object.entries<TableLayout>(TABLES)) {
    let table: CreateTableBuilder<string, string> = db.schema.createTable(name);
    for (const [column, declared] of Object.entries(columns)) {
      const type = baseTypeOf(declared), isKey = key.length === 1 && key[0] === column;
      // Only this spelling makes a key SQLite's row id.
      const isRowId = isKey && schema === undefined && type !== "string";
      const sqlType = isRowId ? "integer" : client.dialect.columnType(type === "serial" ? "integer" : type, isKey);
      table = table.addColumn(column, sql.raw<ColumnDataType>(sqlType), (built) => {
        if (isKey) built = built.primaryKey();
        // Keys are never reused, even after old runs are deleted.
        if (type === "serial") return isRowId ? built.autoIncrement() : built.generatedAlwaysAsIdentity();
        return declared === type ? built.notNull() : built;
      });
    }
    if (key.length > 1) table = table.addPrimaryKeyConstraint(`${name}_key`, [...key]);
    if (unique) table = table.addUniqueConstraint(`${name}_unique`, [...unique]);
    await table.execute();
    for (const column of indexed) await db.schema.createIndex(`${name}_${column}`).on(name).column(column).execute();
  }
  await db.insertInto("dim_time").expression(EVERY_SECOND).execute();

  const connection = client.name, schemaName = schema ?? "main";
  await db.insertInto("dim_log_table").values([true, false].map((isJob) => ({
    log_table_tk: isJob ? 1 : 2,
    object_type: isJob ? "job" : "transformation",
    table_connection_name: connection,
    table_name: "fact_execution",
    schema_name: schemaName,
    step_entry_table_conn_name: connection,
    step_entry_table_name: isJob ? "fact_jobentry_execution" : "fact_step_execution",
    step_entry_schema_name: schemaName,
    perf_table_conn_name: isJob ? null : connection,
    perf_table_name: isJob ? null : "fact_perf_execution",
    perf_schema_name: isJob ? null : schemaName,
  }))).execute();
}

const EVERY_SECOND = sql`
  with recursive sixty(n, digits) as (
    select 0, cast('00' as text) union all select n + 1, substr(cast(n + 101 as text), 2) from sixty where n < 59
  )
  select h.n * 10000 + m.n * 100 + s.n, h.digits || ':' || m.digits || ':' || s.digits, h.digits || ':' || m.digits,
    case when h.n < 12 then 'am' else 'pm' end, h.n, (h.n + 11) % 12 + 1, m.n, s.n
  from sixty h cross join sixty m cross join sixty s
  where h.n < 24`;
