import { SamovarError } from "../../client/mod.js";
import type { Client, CommonOptions, Table } from "../../client/types.d.ts";
import type { WindowJson } from "../../wire/live.ts";
import { History } from "./history.ts";
import { timeColumns } from "./readings.ts";

export const MAX_ROWS = 10_000;
/** Nobody stands at a wall display to try again. */
const RETRY_MS = 5000;
const FAULT_RETRY_MS = 60_000;

export interface Source {
  readonly sql: string;
  readonly parameters?: CommonOptions["parameters"];
  readonly window?: WindowJson;
  readonly refreshMs?: number;
  /** How many results to keep as lines. Without it, only the latest is kept. */
  readonly points?: number;
}

export interface Results {
  table?: Table;
  history?: History;
  /** The query had more than `MAX_ROWS`. */
  isCut?: boolean;
  /** The server has taken the subscription, though no window may have closed yet. */
  isSubscribed?: boolean;
  /** When the server went out of reach, for as long as it is. */
  staleSince?: Date;
  error?: Error;
}

/** Keeps `results` up to date until the signal aborts, and tells of each change. */
export async function follow(
  client: Client,
  source: Source,
  results: Results,
  changed: () => void,
  signal: AbortSignal,
): Promise<void> {
  const { sql, parameters, window, refreshMs, points } = source;
  const update = (changes: Results): void => (Object.assign(results, changes), changed());
  const lose = (): void => update({ staleSince: results.staleSince ?? new Date() });

  async function subscribe(window: WindowJson): Promise<void> {
    const history = points ? new History(points) : undefined;
    const events = client.subscribe(sql, {
      window,
      parameters,
      backfill: points && points - 1,
      signal,
      onState: (state) => state === "subscribed" ? update({ isSubscribed: true, staleSince: undefined }) : lose(),
    });
    for await (const event of events) {
      if (event.type === "gap") history?.addGap();
      else {
        history?.add(event.end, event, { open: event.open });
        update({ table: event, history, error: undefined });
      }
    }
  }

  async function query(): Promise<void> {
    const { columns, rows } = await client.query(sql, { parameters, maxRows: MAX_ROWS + 1, signal });
    const table = { columns, rows: rows.slice(0, MAX_ROWS) };
    const hasNoTime = points && refreshMs && timeColumns(table).length === 0;
    const history = hasNoTime ? results.history ?? new History(points) : undefined;
    history?.add(new Date(), table);
    update({ table, history, isCut: rows.length > MAX_ROWS, staleSince: undefined, error: undefined });
  }

  while (!signal.aborted) {
    let waitMs = refreshMs;
    try {
      await (window ? subscribe(window) : query());
    } catch (error) {
      if (signal.aborted) return;
      const isOutage = error instanceof SamovarError && error.code === "unavailable";
      waitMs = Math.min(refreshMs ?? Infinity, isOutage || window ? RETRY_MS : FAULT_RETRY_MS);
      results.history?.addGap();
      if (isOutage && results.table) lose();
      else update({ error: error as Error, staleSince: undefined });
    }
    if (!waitMs) return;
    await pause(waitMs, signal);
  }
}

function pause(ms: number, signal: AbortSignal): Promise<void> {
  return new Promise((resolve) => {
    const timer = setTimeout(end, ms);
    function end(): void {
      clearTimeout(timer);
      signal.removeEventListener("abort", end);
      resolve();
    }
    signal.addEventListener("abort", end);
  });
}
