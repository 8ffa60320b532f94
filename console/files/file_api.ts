import type { RunDetailJson, RunsResponse } from "../../wire/runs.ts";
import { request } from "../api.ts";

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
