import type { Client } from "../../client/types.d.ts";
import type { RunStepJson } from "../../wire/runs.ts";
import { isActive, type Run, type RunDetail } from "./run.ts";

const HISTORY_PAGE = 50;
const MAX_CHILDREN = 200;

export interface HistoryFilter {
  /** A part of the name. */
  search: string;
  /** Empty for any. */
  status: string;
  /** From 0. */
  page: number;
}

type Source = Pick<Client, "query">;

interface Key {
  tk: number;
}

interface RunRow extends Pick<Run, "id" | "kind" | "name" | "file" | "user" | "status"> {
  executor: number;
  parent: string | null;
  started: string;
  duration: number;
  run_count: number;
  subject: string | null;
  failed_step: string | null;
  error_text: string | null;
}

// A join reads all that its conditions leave of each table. So keys are found first, and then only their rows are read.

const RUNS = `SELECT x.execution_id AS id, e.executor_type AS kind, e.executor_name AS name, e.executor_source AS file,
  x.executing_user AS "user", CASE x.execution_status WHEN 'start' THEN 'running' ELSE x.execution_status END AS status,
  f.executor_tk AS executor, b.parent_logchannel_id AS parent, f.execution_timestamp AS started, f.duration,
  f.run_count, f.subject, f.failed_step, f.error_text
FROM mart.fact_execution f
JOIN mart.dim_execution x ON x.execution_tk = f.execution_tk
JOIN mart.dim_executor e ON e.executor_tk = f.executor_tk
JOIN mart.dim_batch b ON b.batch_tk = f.execution_tk`;

const KEY = "SELECT execution_tk AS tk FROM mart.dim_execution WHERE execution_id = $1";

/** Failures first, so that the limit never hides them behind runs that went well. */
const CHILD_KEYS = `SELECT batch_tk AS tk FROM mart.dim_batch WHERE parent_logchannel_id = $1
ORDER BY batch_tk IN (SELECT execution_tk FROM mart.dim_execution WHERE execution_status = 'error') DESC, batch_tk DESC
LIMIT ${MAX_CHILDREN}`;

const COUNTS = `s.step_id AS name, s.original_step_name AS type, SUM(rows_input) AS input, SUM(rows_output) AS output,
  SUM(rows_read) AS read, SUM(rows_written) AS written, SUM(rows_rejected) AS rejected, SUM(errors) AS errors`;

const STEPS = `SELECT ${COUNTS}, SUM(busy_duration) * 1000 AS ms
FROM mart.fact_step_execution JOIN mart.dim_step s USING (step_tk)
WHERE execution_tk = $1 GROUP BY 1, 2 ORDER BY MIN(step_tk)`;

const ENTRIES = `SELECT ${COUNTS}, SUM(duration) * 1000 AS ms
FROM mart.fact_jobentry_execution JOIN mart.dim_step s USING (step_tk)
WHERE execution_tk = $1 GROUP BY 1, 2 ORDER BY MIN(seq_nr)`;

const CHILD_COUNT = `SELECT COALESCE(SUM(run_count), 0) AS n
FROM mart.fact_execution JOIN mart.dim_batch USING (batch_tk) WHERE parent_logchannel_id = $1 AND parent_executor_tk = $2`;

/** A page of the runs that nothing else started, the newest first. */
export async function readHistory(
  source: Source,
  { search, status, page }: HistoryFilter,
): Promise<{ runs: Run[]; hasOlder: boolean }> {
  const hasStatus =
    `AND execution_tk IN (SELECT execution_tk FROM mart.dim_execution WHERE execution_status IN ($4, $5))`;
  const keys = await select<Key>(
    source,
    `SELECT execution_tk AS tk FROM mart.fact_execution JOIN mart.dim_executor USING (executor_tk)
    WHERE parent_executor_tk IS NULL AND strpos(lower(executor_name), lower($1)) > 0 ${status && hasStatus}
    ORDER BY execution_timestamp DESC, tk DESC LIMIT $2 OFFSET $3`,
    [
      search,
      HISTORY_PAGE + 1,
      page * HISTORY_PAGE,
      ...(status ? [status, status === "running" ? "start" : status] : []),
    ],
  );
  const rows = await rowsOf(source, keys.slice(0, HISTORY_PAGE));
  return { runs: rows.reverse().map(runOf), hasOlder: keys.length > HISTORY_PAGE };
}

export async function readPastRun(source: Source, id: string): Promise<RunDetail | undefined> {
  const keys = await select<Key>(source, KEY, [id]), [row] = await rowsOf(source, keys);
  if (!row) return undefined;
  const steps = await select<RunStepJson>(source, row.kind === "job" ? ENTRIES : STEPS, [keys[0].tk]);
  const children = await rowsOf(source, await select<Key>(source, CHILD_KEYS, [id]));
  const counted = children.length < MAX_CHILDREN
    ? children.map(({ run_count: n }) => ({ n }))
    : await select<{ n: number }>(source, CHILD_COUNT, [id, row.executor]);
  const childCount = counted.reduce((sum, { n }) => sum + n, 0);
  return { ...runOf(row), steps, children: children.map(runOf), childCount, fromMart: true };
}

/** The oldest first. */
async function rowsOf(source: Source, keys: readonly Key[]): Promise<RunRow[]> {
  if (keys.length === 0) return [];
  const places = keys.map((_, i) => `$${i + 1}`).join(", ");
  const sql = `${RUNS} WHERE f.execution_tk IN (${places}) ORDER BY started, f.execution_tk`;
  return await select<RunRow>(source, sql, keys.map(({ tk }) => tk));
}

/** The rows of a query by column name, with cells in their JSON form. */
export async function select<Row>(source: Source, sql: string, parameters: (string | number)[] = []): Promise<Row[]> {
  const { columns, rows } = await source.query(sql, { parameters, raw: true });
  return rows.map((row) => Object.fromEntries(columns.map(({ name }, i) => [name, row[i]])) as Row);
}

function runOf(row: RunRow): Run {
  const { id, kind, name, file, user, status, started, error_text: message } = row;
  return {
    id,
    kind,
    name,
    file,
    user,
    status,
    parent: row.parent ?? undefined,
    startedAt: started,
    endedAt: isActive(row) ? undefined : new Date(Date.parse(started) + row.duration * 1000).toISOString(),
    error: message === null ? undefined : { step: row.failed_step ?? undefined, message },
    runCount: row.run_count,
    subject: row.subject ?? undefined,
  };
}
