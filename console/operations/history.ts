import type { Client } from "../../client/types.d.ts";
import type { RunStepJson } from "../../wire/runs.ts";
import { isActive, type Run, type RunDetail } from "./run.ts";

export const HISTORY_PAGE = 50;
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

interface RunRow extends Pick<Run, "id" | "kind" | "name" | "file" | "user" | "status"> {
  parent: string | null;
  started: string;
  duration: number;
  run_count: number;
  subject: string | null;
  failed_step: string | null;
  error_text: string | null;
}

const STATUS = "CASE x.execution_status WHEN 'start' THEN 'running' ELSE x.execution_status END";

const RUNS = `SELECT x.execution_id AS id, e.executor_type AS kind, e.executor_name AS name,
  e.executor_source AS file, x.executing_user AS "user", ${STATUS} AS status, b.parent_logchannel_id AS parent,
  f.execution_timestamp AS started, f.duration, f.run_count, f.subject, f.failed_step, f.error_text,
  f.execution_tk AS "key"
FROM mart.fact_execution f
JOIN mart.dim_execution x USING (execution_tk)
JOIN mart.dim_executor e USING (executor_tk)
JOIN mart.dim_batch b USING (batch_tk)`;

const COUNTS = `s.step_id AS name, s.original_step_name AS type, SUM(rows_input) AS input, SUM(rows_output) AS output,
  SUM(rows_read) AS read, SUM(rows_written) AS written, SUM(rows_rejected) AS rejected, SUM(errors) AS errors`;

const STEPS = `SELECT ${COUNTS}, SUM(busy_duration) * 1000 AS ms
FROM mart.fact_step_execution JOIN mart.dim_step s USING (step_tk)
WHERE execution_tk = $1 GROUP BY 1, 2 ORDER BY MIN(step_tk)`;

const ENTRIES = `SELECT ${COUNTS}, SUM(duration) * 1000 AS ms
FROM mart.fact_jobentry_execution JOIN mart.dim_step s USING (step_tk)
WHERE execution_tk = $1 GROUP BY 1, 2 ORDER BY MIN(seq_nr)`;

const CHILD_COUNT = `SELECT COALESCE(SUM(run_count), 0) AS n
FROM mart.fact_execution JOIN mart.dim_batch b USING (batch_tk) WHERE b.parent_logchannel_id = $1`;

/** A page of the runs that nothing else started, the newest first. */
export async function readHistory(
  source: Source,
  { search, status, page }: HistoryFilter,
): Promise<{ runs: Run[]; hasOlder: boolean }> {
  const rows = await select<RunRow>(
    source,
    `${RUNS} WHERE f.parent_executor_tk IS NULL AND strpos(lower(e.executor_name), lower($1)) > 0
      AND ($2 = '' OR ${STATUS} = $2) ORDER BY started DESC, "key" DESC LIMIT $3 OFFSET $4`,
    [search, status, HISTORY_PAGE + 1, page * HISTORY_PAGE],
  );
  return { runs: rows.slice(0, HISTORY_PAGE).map(runOf), hasOlder: rows.length > HISTORY_PAGE };
}

export async function readPastRun(source: Source, id: string): Promise<RunDetail | undefined> {
  const [row] = await select<RunRow & { key: number }>(source, `${RUNS} WHERE x.execution_id = $1`, [id]);
  if (!row) return undefined;
  // Failures first, so that the limit never hides them behind runs that went well.
  const children = await select<RunRow>(
    source,
    `${RUNS} WHERE b.parent_logchannel_id = $1
      ORDER BY x.execution_status = 'error' DESC, started DESC LIMIT ${MAX_CHILDREN}`,
    [id],
  );
  const steps = await select<RunStepJson>(source, row.kind === "job" ? ENTRIES : STEPS, [row.key]);
  const [{ n }] = await select<{ n: number }>(source, CHILD_COUNT, [id]);
  children.sort((a, b) => Date.parse(a.started) - Date.parse(b.started));
  return { ...runOf(row), steps, children: children.map(runOf), childCount: n, fromMart: true };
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
