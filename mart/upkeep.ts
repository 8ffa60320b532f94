import { type SelectQueryBuilder, sql } from "kysely";
import type { Database } from "./database.ts";
import { END_OF_TIME } from "./executors.ts";
import { type MartDatabase, type Tables, timestampOf, UNFINISHED } from "./tables.ts";

/** Bounds how long cleaning holds the mart's lock at a time. */
const ROWS_PER_DELETE = 2000;
const STEP_FACTS = ["fact_step_execution", "fact_jobentry_execution", "fact_perf_execution"] as const;

export interface Cleaned {
  /** Rows of `fact_execution` and of `fact_query`. */
  readonly runs: number;
  readonly queries: number;
}

/** Closes the unfinished runs of a process that is gone. */
export async function closeRunsOf(db: MartDatabase, process: string): Promise<void> {
  const keys = unfinishedKeys(db)
    .where("server_process", "=", process);
  await db.updateTable("fact_execution")
    .set({ errors: sql`errors + 1`, error_text: "Its process died before the run ended" })
    .where("execution_tk", "in", keys).execute();
  await db.updateTable("dim_execution").set({ execution_status: "error" }).where("execution_tk", "in", keys).execute();
}

/** Deletes what ended before that moment, a piece at a time. After each piece, every row still has its parents. */
export async function clean(database: Database, before: number): Promise<Cleaned> {
  const cutoff = timestampOf(Math.max(0, before));
  const repeat = async (piece: (db: MartDatabase, cutoff: string) => Promise<number>): Promise<number> => {
    let total = 0;
    for (let count; (count = await database.transaction((db) => piece(db, cutoff))) > 0;) total += count;
    return total;
  };
  await repeat(deleteSnapshots);
  const cleaned = { runs: await repeat(deleteRuns), queries: await repeat(deleteQueries) };
  await database.transaction(deleteUnusedDimensions);
  return cleaned;
}

/** Only those of runs that go on: a stream would otherwise keep them all. */
async function deleteSnapshots(db: MartDatabase, cutoff: string): Promise<number> {
  const old = db.selectFrom("fact_perf_execution").select("execution_timestamp").where(
    "execution_timestamp",
    "<",
    cutoff,
  )
    .where("execution_tk", "in", unfinishedKeys(db));
  const piece = await old.orderBy("execution_timestamp").limit(ROWS_PER_DELETE).execute();
  if (piece.length === 0) return 0;
  await db.deleteFrom("fact_perf_execution").where("execution_timestamp", "<=", piece.at(-1)!.execution_timestamp)
    .where("execution_tk", "in", unfinishedKeys(db)).execute();
  return piece.length;
}

function unfinishedKeys(db: MartDatabase): SelectQueryBuilder<Tables, "dim_execution", { execution_tk: number }> {
  return db.selectFrom("dim_execution").select("execution_tk").where("execution_status", "in", UNFINISHED);
}

/** Children go before their parents. */
async function deleteRuns(db: MartDatabase, cutoff: string): Promise<number> {
  const rows = await db.selectFrom("fact_execution as f")
    .innerJoin("dim_execution as x", "x.execution_tk", "f.execution_tk").select("f.execution_tk")
    .where("logged_timestamp", "<", cutoff).where("execution_status", "not in", UNFINISHED)
    .where(({ not, exists, selectFrom }) =>
      not(exists(selectFrom("dim_batch").select("batch_tk").whereRef("parent_logchannel_id", "=", "x.execution_id")))
    ).limit(ROWS_PER_DELETE).execute();
  const keys = rows.map((row) => row.execution_tk);
  if (keys.length === 0) return 0;
  for (const table of [...STEP_FACTS, "fact_execution", "dim_execution"] as const) {
    await db.deleteFrom(table).where("execution_tk", "in", keys).execute();
  }
  await db.deleteFrom("dim_batch").where("batch_tk", "in", keys).execute();
  return keys.length;
}

async function deleteQueries(db: MartDatabase, cutoff: string): Promise<number> {
  const rows = await db.selectFrom("fact_query").select("query_id").where("execution_timestamp", "<", cutoff)
    .limit(ROWS_PER_DELETE).execute();
  const ids = rows.map((row) => row.query_id);
  if (ids.length > 0) await db.deleteFrom("fact_query").where("query_id", "in", ids).execute();
  return ids.length;
}

/** An executor's current version stays, so that its next one has the next number. */
async function deleteUnusedDimensions(db: MartDatabase): Promise<void> {
  let steps = db.deleteFrom("dim_step"), dates = db.deleteFrom("dim_date");
  let executors = db.deleteFrom("dim_executor").where("date_to", "<", END_OF_TIME);
  for (const table of STEP_FACTS) {
    steps = steps.where("step_tk", "not in", db.selectFrom(table).select("step_tk").distinct());
  }
  for (const table of [...STEP_FACTS, "fact_execution", "fact_query"] as const) {
    dates = dates.where("date_tk", "not in", db.selectFrom(table).select("execution_date_tk").distinct());
  }
  for (const column of ["executor_tk", "parent_executor_tk", "root_executor_tk"] as const) {
    const used = db.selectFrom("fact_execution").select(sql<number>`${sql.ref(column)}`.as("used")).distinct();
    executors = executors.where("executor_tk", "not in", used.where(column, "is not", null));
  }
  for (const deletion of [steps, dates, executors]) await deletion.execute();
}
