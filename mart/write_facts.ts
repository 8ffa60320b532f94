import { hostname } from "node:os";
import { type Insertable, type Kysely, sql } from "kysely";
import type { Counters, Logging, Run } from "../engine/events.ts";
import { pause } from "../engine/pacer.ts";
import { calendarOf } from "./calendar.ts";
import { Executors } from "./executors.ts";
import { type Fact, MAX_ERROR, MAX_NAME, type QueryFact, type RunFact, storable } from "./facts.ts";
import { type MartDatabase, type TableLayout, type TableName, TABLES, type Tables, timestampOf } from "./tables.ts";

/** Keeps the building of one statement to a few milliseconds, and its values within both databases' limits. */
const ROWS_PER_STATEMENT = 100;

export interface Writing {
  readonly timeZone: string;
  readonly logging: Logging;
  /** The process whose runs these are. */
  readonly process: string;
}

type Perf = Tables["fact_perf_execution"];
type When = Pick<Perf, Extract<keyof Perf, `execution_${"date_tk" | "time_tk" | "timestamp"}`>>;
type Who = Pick<Perf, "execution_tk" | "batch_tk" | Extract<keyof Perf, `${string}executor_tk`>>;
type Counts = Pick<Perf, "errors" | Extract<keyof Perf, `rows_${string}`>>;
type Rows = { [Name in TableName]?: Insertable<Tables[Name]>[] };

/** Adds each fact, or replaces it if it is there. The facts must be distinct. */
export function writeFacts(db: MartDatabase, facts: readonly Fact[], writing: Writing): Promise<void> {
  return new FactWriter(db, writing).write(facts);
}

class FactWriter {
  readonly #host = hostname();
  readonly #executors: Executors;
  readonly #rows: Rows = {};
  readonly #stepKeys = new Map<string, number>();
  /** By second since the epoch. */
  readonly #calendars = new Map<number, ReturnType<typeof calendarOf>>();

  constructor(private readonly db: MartDatabase, private readonly writing: Writing) {
    this.#executors = new Executors(db, writing.logging);
  }

  async write(facts: readonly Fact[]): Promise<void> {
    const keys = await this.#executionKeys(facts);
    for (const fact of facts) {
      await pause();
      if (fact.type === "query") this.#addQuery(fact);
      // Without a key, its run has been cleaned away.
      else if (keys.has(fact.run.id)) await this.#addOfRun(fact, await this.#who(fact.run, keys.get(fact.run.id)!));
    }
    this.#rows.dim_date = [...new Map(this.#calendars.values().map(({ date }) => [date.date_tk, date])).values()];
    for (const [table, rows] of Object.entries(this.#rows)) await this.#upsert(table as TableName, rows);
  }

  /** Each run's `execution_tk`, by its id. */
  async #executionKeys(facts: readonly Fact[]): Promise<Map<string, number>> {
    await this.#upsert(
      "dim_execution",
      facts.filter((fact) => fact.type === "run").map(({ run, status }): Insertable<Tables["dim_execution"]> => ({
        execution_id: run.id,
        server_name: this.#host.split(".")[0],
        server_host: this.#host,
        server_process: this.writing.process,
        executing_user: storable(run.user, MAX_NAME),
        execution_status: status,
      })),
    );
    const ids = new Set(facts.flatMap((fact) => fact.type === "query" ? [] : fact.run.id));
    if (ids.size === 0) return new Map();
    const rows = await this.db.selectFrom("dim_execution").select(["execution_id", "execution_tk"])
      .where("execution_id", "in", [...ids]).execute();
    return new Map(rows.map((row) => [row.execution_id, row.execution_tk]));
  }

  async #addOfRun(fact: Exclude<Fact, QueryFact>, who: Who): Promise<void> {
    if (fact.type === "run") return await this.#addRun(fact, who);
    if (fact.type === "entry") {
      const { entry } = fact;
      return this.#add("fact_jobentry_execution", {
        ...this.#when(entry.startedAt),
        ...who,
        ...countsOf(entry.counters),
        step_tk: await this.#stepKey(entry),
        seq_nr: fact.number,
        result: entry.success ? "Y" : "N",
        nr_result_rows: entry.resultRows,
        nr_result_files: entry.resultFiles,
        run_count: entry.runCount,
        duration: secondsOf(entry.ms),
        error_text: entry.error ?? null,
      });
    }
    for (const step of fact.steps) {
      this.#add("fact_perf_execution", {
        ...this.#when(fact.at),
        ...who,
        ...countsOf(step.counters),
        step_tk: await this.#stepKey(step),
        step_copy: 0,
        seq_nr: fact.number,
        input_buffer_rows: step.buffers?.input ?? 0,
        output_buffer_rows: step.buffers?.output ?? 0,
      });
    }
  }

  async #addRun(fact: RunFact, who: Who): Promise<void> {
    const { run, failure } = fact, common = { ...this.#when(run.startedAt), ...who };
    this.#add("dim_batch", {
      batch_tk: who.batch_tk,
      batch_id: who.batch_tk,
      logchannel_id: run.id,
      parent_logchannel_id: fact.parentId ?? null,
      root_logchannel_id: rootOf(run).id,
    });
    this.#add("fact_execution", {
      ...common,
      ...countsOf(fact.counters),
      duration: secondsOf(fact.ms),
      run_count: fact.runCount,
      logged_timestamp: timestampOf(fact.loggedAt),
      subject: run.subject !== undefined && (failure || fact.runCount === 1) ? storable(run.subject, MAX_ERROR) : null,
      failed_step: failure?.step === undefined ? null : storable(failure.step, MAX_NAME),
      error_text: failure?.message ?? null,
    });
    for (const step of fact.steps) {
      this.#add("fact_step_execution", {
        ...common,
        ...countsOf(step.counters),
        step_tk: await this.#stepKey(step),
        step_copy: 0,
        duration: secondsOf(step.endMs - step.startMs),
        busy_duration: secondsOf(step.busyMs),
      });
    }
  }

  #addQuery({ id, query }: QueryFact): void {
    this.#add("fact_query", {
      query_id: id,
      ...this.#when(query.startedAt),
      executing_user: storable(query.user, MAX_NAME),
      server_host: this.#host,
      query_kind: query.kind,
      service: storable(query.services.join(", "), MAX_ERROR) || null,
      sql_text: query.sql,
      duration: secondsOf(query.ms),
      rows_returned: query.rows,
      source_rows: query.sourceRows,
      cache: query.cache,
      query_status: query.status,
      error_code: query.error?.code ?? null,
      error_text: query.error?.message ?? null,
    });
  }

  #add<Name extends TableName>(table: Name, row: Insertable<Tables[Name]>): void {
    ((this.#rows[table] ??= []) as unknown[]).push(row);
  }

  #when(epochMs: number): When {
    const second = Math.floor(epochMs / 1000);
    if (!this.#calendars.has(second)) this.#calendars.set(second, calendarOf(epochMs, this.writing.timeZone));
    const { date, timeKey } = this.#calendars.get(second)!;
    return { execution_date_tk: date.date_tk, execution_time_tk: timeKey, execution_timestamp: timestampOf(epochMs) };
  }

  async #who(run: Run, key: number): Promise<Who> {
    return {
      execution_tk: key,
      batch_tk: key,
      root_executor_tk: await this.#executors.keyOf(rootOf(run)),
      parent_executor_tk: run.parent ? await this.#executors.keyOf(run.parent) : null,
      executor_tk: await this.#executors.keyOf(run),
    };
  }

  async #stepKey({ name, type }: { name: string; type: string }): Promise<number> {
    const id = `${type} ${name}`, known = this.#stepKeys.get(id);
    if (known !== undefined) return known;
    const step = { step_id: storable(name, MAX_NAME), original_step_name: type };
    const find = this.db.selectFrom("dim_step").select("step_tk").where(({ and }) => and(step));
    let row = await find.executeTakeFirst();
    if (!row) {
      await this.db.insertInto("dim_step").values(step).execute();
      row = await find.executeTakeFirstOrThrow();
    }
    this.#stepKeys.set(id, row.step_tk);
    return row.step_tk;
  }

  async #upsert(table: TableName, rows: readonly object[]): Promise<void> {
    const { key, unique = key }: TableLayout = TABLES[table];
    const db = this.db as unknown as Kysely<Record<string, object>>;
    for (let start = 0; start < rows.length; start += ROWS_PER_STATEMENT) {
      const changes = Object.keys(rows[0]).filter((name) => !unique.includes(name))
        .map((name) => [name, sql.ref(`excluded.${name}`)]);
      await db.insertInto(table).values(rows.slice(start, start + ROWS_PER_STATEMENT))
        .onConflict((on) => on.columns(unique as never[]).doUpdateSet(Object.fromEntries(changes))).execute();
    }
  }
}

function countsOf({ input, output, read, written, rejected, errors }: Counters): Counts {
  return {
    rows_input: input,
    rows_output: output,
    rows_read: read,
    rows_written: written,
    rows_rejected: rejected,
    errors,
  };
}

/** To the microsecond. */
function secondsOf(ms: number): number {
  return Math.round(Math.max(0, ms) * 1000) / 1e6;
}

function rootOf(run: Run): Run {
  return run.parent ? rootOf(run.parent) : run;
}
