import { hostname } from "node:os";
import type { Run } from "../engine/events.ts";
import { calendarOf } from "./calendar.ts";
import { Executors } from "./executors.ts";
import type { RunRecord } from "./run_record.ts";
import type { MartDatabase, Tables } from "./tables.ts";

/** Adds each run, or completes it if it is there, in one transaction. Runs must be distinct. */
export function recordRuns(database: MartDatabase, records: readonly RunRecord[], timeZone: string): Promise<void> {
  return database.transaction().execute(async (db) => {
    const keys = await recordExecutions(db, records);
    const executors = new Executors(db);
    const dates = new Map<number, Tables["dim_date"]>();
    const batches: Tables["dim_batch"][] = [];
    const facts: Tables["fact_execution"][] = [];

    for (const { run, measures } of records) {
      const key = keys.get(run.id)!;
      const { date, timeKey } = calendarOf(run.startedAt, timeZone);
      dates.set(date.date_tk, date);
      batches.push({
        batch_tk: key,
        batch_id: key,
        logchannel_id: run.id,
        parent_logchannel_id: run.parent?.id ?? null,
      });
      facts.push({
        execution_tk: key,
        execution_date_tk: date.date_tk,
        execution_time_tk: timeKey,
        execution_timestamp: new Date(run.startedAt).toISOString(),
        batch_tk: key,
        root_executor_tk: await executors.keyOf(rootOf(run)),
        parent_executor_tk: run.parent ? await executors.keyOf(run.parent) : null,
        executor_tk: await executors.keyOf(run),
        ...measures,
      });
    }

    await db.insertInto("dim_date").values([...dates.values()]).onConflict((on) => on.doNothing()).execute();
    await db.insertInto("dim_batch").values(batches).onConflict((on) => on.doNothing()).execute();
    const measureNames = Object.keys(records[0].measures) as (keyof RunRecord["measures"])[];
    await db.insertInto("fact_execution").values(facts).onConflict((on) =>
      on.column("execution_tk").doUpdateSet(({ ref }) =>
        Object.fromEntries(measureNames.map((name) => [name, ref(`excluded.${name}`)]))
      )
    ).execute();
  });
}

/** Gives each run's `execution_tk`, by its id. */
async function recordExecutions(db: MartDatabase, records: readonly RunRecord[]): Promise<Map<string, number>> {
  const host = hostname();
  const rows = await db.insertInto("dim_execution")
    .values(records.map(({ run, status }) => ({
      execution_id: run.id,
      server_name: host.split(".")[0],
      server_host: host,
      executing_user: run.user,
      execution_status: status,
    })))
    .onConflict((on) =>
      on.column("execution_id").doUpdateSet(({ ref }) => ({ execution_status: ref("excluded.execution_status") }))
    )
    .returning(["execution_id", "execution_tk"]).execute();
  return new Map(rows.map((row) => [row.execution_id, row.execution_tk]));
}

function rootOf(run: Run): Run {
  return run.parent ? rootOf(run.parent) : run;
}
