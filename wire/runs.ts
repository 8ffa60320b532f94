import type { JsonCell } from "./values.ts";

export type RunStatus = "running" | "paused" | "end" | "error" | "stop";
export const RUN_ACTIONS = ["pause", "resume", "stop"] as const;
export type RunAction = typeof RUN_ACTIONS[number];

/** The body of `POST /api/runs`, which has `name` or `file`. */
export interface StartRunRequest {
  name?: string;
  file?: string;
  parameters?: Record<string, JsonCell>;
  /** Answer when the run has ended. */
  wait?: boolean;
}

export interface RunJson {
  id: string;
  kind: "job" | "transformation" | "stream";
  name: string;
  /** Relative to the project. */
  file: string;
  user: string;
  status: RunStatus;
  parent?: string;
  startedAt: string;
  endedAt?: string;
  error?: { step?: string; message: string };
}

/** A step, or all the runs of a job's entry. */
export interface RunStepJson {
  name: string;
  type: string;
  input: number;
  output: number;
  read: number;
  written: number;
  rejected: number;
  errors: number;
  ms: number;
}

export interface RunDetailJson extends RunJson {
  steps: RunStepJson[];
  /** Those that are running, and the latest that have ended. */
  children: RunJson[];
  childCount: number;
}

/** The body of `GET /api/runs`. */
export interface RunsResponse {
  runs: RunJson[];
  schedules: { name: string; file: string; schedule: string; timeZone: string; next?: string }[];
}

export interface LogLineJson {
  at: string;
  level: string;
  message: string;
}

/** The body of `GET /api/runs/ID/log`. */
export interface RunLogResponse {
  lines: LogLineJson[];
  /** How many lines between `after` and these are no longer kept. */
  dropped: number;
  /** The `after` of the next request. */
  next: number;
  ended: boolean;
}
