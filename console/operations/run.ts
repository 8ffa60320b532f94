import type { RunDetailJson, RunJson, RunStatus } from "../../wire/runs.ts";

/** A run as the server or the mart tells of it. */
export interface Run extends RunJson {
  /** How many runs a row of the mart stands for. */
  runCount?: number;
  /** The batch that a stream's child was given. */
  subject?: string;
}

export interface RunDetail extends Run, Pick<RunDetailJson, "steps" | "childCount"> {
  children: Run[];
  /** Only the mart knows it, so it has no log and cannot be steered. */
  fromMart?: boolean;
}

export const STATUS_LABELS: Record<RunStatus, string> = {
  running: "running",
  paused: "paused",
  end: "finished",
  error: "failed",
  stop: "stopped",
};

export function isActive({ status }: Pick<Run, "status">): boolean {
  return status === "running" || status === "paused";
}

export function pathOf({ id }: Pick<Run, "id">): string {
  return `/runs/${encodeURIComponent(id)}`;
}

/** The runs that go on, with the streams that were left stopped or failed, and then the rest. Takes the newest first. */
export function splitCurrent(runs: readonly Run[]): { current: Run[]; ended: Run[] } {
  const newest = new Map(runs.toReversed().map((run) => [run.file, run]));
  const isCurrent = (run: Run): boolean => isActive(run) || (run.kind === "stream" && newest.get(run.file) === run);
  return { current: runs.filter(isCurrent), ended: runs.filter((run) => !isCurrent(run)) };
}

export function durationOf({ startedAt, endedAt }: Run, now: number): number {
  return Math.max(0, (endedAt ? Date.parse(endedAt) : now) - Date.parse(startedAt));
}

/** To two units at most. */
export function formatElapsed(ms: number): string {
  if (Math.round(ms) < 1000) return `${Math.round(ms)} ms`;
  if (ms < 59_950) return `${(ms / 1000).toFixed(1)} s`;
  const seconds = Math.round(ms / 1000), minutes = Math.floor(seconds / 60), hours = Math.floor(minutes / 60);
  if (hours === 0) return `${minutes} min ${seconds % 60} s`;
  return hours < 24 ? `${hours} h ${minutes % 60} min` : `${Math.floor(hours / 24)} d ${hours % 24} h`;
}
