import type { RunDetailJson, RunsResponse } from "../../wire/runs.ts";
import { client, request } from "../api.ts";
import { readPastRun, select } from "../operations/history.ts";

export function pageOf(path: string): string {
  return `/files/${path.split("/").map(encodeURIComponent).join("/")}`;
}

export function fileRoute(query: { path: string; revision?: string }): string {
  return `/api/file?${new URLSearchParams(query)}`;
}

/** The file's latest run, by itself or beneath one of the files that run it. */
export async function latestRun(path: string, parents: readonly string[]): Promise<RunDetailJson | undefined> {
  const { runs } = await request<RunsResponse>("GET", "/api/runs");
  const detailOf = (id: string): Promise<RunDetailJson> => request("GET", `/api/runs/${id}`);
  const run = runs.find(({ file }) => file === path || parents.includes(file));
  if (!run) return undefined;
  const detail = await detailOf(run.id);
  if (run.file === path) return detail;
  const children = detail.children.filter(({ file }) => file === path);
  const child = children.findLast(({ endedAt }) => endedAt) ?? children.at(-1);
  return child && await detailOf(child.id);
}

const LATEST_RECORDED = `SELECT execution_id AS id FROM mart.dim_execution WHERE execution_tk = (
  SELECT MAX(execution_tk) FROM mart.fact_execution JOIN mart.dim_executor USING (executor_tk)
  WHERE executor_name = $1 AND right(executor_source, length($2)) = $2)`;

/** Only the mart knows of the runs that a regular service makes for queries, and of those before a restart. */
export async function latestRecordedRun(path: string, name: string): Promise<RunDetailJson | undefined> {
  const [found] = await select<{ id: string }>(client, LATEST_RECORDED, [name, path]);
  return found && await readPastRun(client, found.id);
}
