import type { ServiceOverview } from "../../wire/overview.ts";
import type { RunJson } from "../../wire/runs.ts";

const SHOWN = 6;

export interface RecentFailure {
  readonly name: string;
  readonly message: string;
  readonly at: string;
  /** The id of the run that failed. */
  readonly run?: string;
}

/** Newest first, and only the latest for each name, so that a job that fails each minute hides no other. */
export function recentFailures(services: readonly ServiceOverview[], runs: readonly RunJson[]): RecentFailure[] {
  const all: RecentFailure[] = [
    ...services.flatMap(({ name, lastError }) =>
      lastError ? [{ name, message: lastError.reason, at: lastError.at }] : []
    ),
    ...runs.flatMap(({ id, name, status, error, startedAt, endedAt = startedAt }) =>
      status === "error" ? [{ name, message: error?.message ?? "", at: endedAt, run: id }] : []
    ),
  ].sort((a, b) => Date.parse(b.at) - Date.parse(a.at));
  return [...Map.groupBy(all, ({ name }) => name).values()].map(([latest]) => latest).slice(0, SHOWN);
}
