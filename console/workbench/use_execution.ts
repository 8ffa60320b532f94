import { useEffect, useRef, useState } from "preact/hooks";
import type { LiveWindow, Table } from "../../client/types.d.ts";
import { DEFAULT_POINTS } from "../../wire/dashboards.ts";
import type { QueryStats } from "../../wire/http.ts";
import type { TestReport } from "../../wire/test_report.ts";
import type { ErrorJson } from "../../wire/values.ts";
import { client, isAdmin } from "../api.ts";
import { History } from "../charts/history.ts";
import type { Query } from "./draft.ts";

export type Fault = Pick<ErrorJson, "message" | "line" | "column">;

/** What is known of the last query so far. */
export interface Execution {
  query: Query;
  state: "running" | "live" | "reconnecting" | "stopped" | "done";
  /** The report is a preview's, for which nothing ran. */
  preview?: boolean;
  result?: Table;
  stats?: QueryStats;
  window?: Pick<LiveWindow, "start" | "end" | "complete">;
  /** The windows so far, as lines. */
  history?: History;
  report?: TestReport;
  error?: Fault;
  /** Why a window's query has no report. */
  reportError?: Fault;
}

type Update = (change: Partial<Execution>) => void;

export function isBusy(execution?: Execution): boolean {
  return execution !== undefined && execution.state !== "done" && execution.state !== "stopped";
}

function test({ service, window: _, ...asked }: Query, preview: boolean, signal: AbortSignal): Promise<TestReport> {
  const body = { ...asked, preview };
  return client.request("POST", `/api/services/${encodeURIComponent(service)}/test`, { body, signal });
}

async function runOnce(query: Query, preview: boolean, signal: AbortSignal, update: Update): Promise<void> {
  if (isAdmin()) {
    const report = await test(query, preview, signal), { error, stats } = report;
    return update({ report, error, ...!preview && !error && { result: report, stats } });
  }
  const { sql, parameters, maxRows } = query;
  const result = await client.query(sql, { parameters, maxRows, signal, raw: true });
  update({ result, stats: result.stats });
}

async function follow(query: Query, signal: AbortSignal, update: Update): Promise<void> {
  const { sql, window, parameters, maxRows } = query;
  let wantsReport = isAdmin();
  function onState(state: "subscribed" | "reconnecting"): void {
    update({ state: state === "subscribed" ? "live" : state });
    if (state !== "subscribed" || !wantsReport) return;
    wantsReport = false;
    // A window's result is shared by its viewers and has no timings, so the report is of the retained rows.
    test(query, false, signal).then((report) => update({ report }), (reportError) => update({ reportError }));
  }
  const history = new History(DEFAULT_POINTS), backfill = DEFAULT_POINTS - 1;
  const events = client.subscribe(sql, { window: window!, parameters, backfill, signal, onState, raw: true });
  for await (const event of events) {
    if (event.type === "gap") {
      history.addGap();
      continue;
    }
    const { columns, rows, start, end, complete } = event, result = { columns, rows: rows.slice(0, maxRows) };
    history.add(end, result);
    update({ result, history, window: { start, end, complete } });
  }
}

export interface Executor {
  execution?: Execution;
  execute(query: Query, options?: { preview: boolean }): void;
  stop(): void;
  clear(): void;
}

/** Runs one query at a time. Starting another, or leaving the view, cancels it on the server. */
export function useExecution(): Executor {
  const [execution, setExecution] = useState<Execution>();
  const running = useRef<AbortController | undefined>(undefined);
  const cancel = (): void => running.current?.abort();
  useEffect(() => cancel, []);
  const merge: Update = (change) => setExecution((last) => last && { ...last, ...change });
  return {
    execution,
    execute(query, { preview } = { preview: false }) {
      cancel();
      const { signal } = running.current = new AbortController();
      const update: Update = (change) => signal.aborted ? undefined : merge(change);
      setExecution({ query, preview, state: "running" });
      (query.window && !preview ? follow(query, signal, update) : runOnce(query, preview, signal, update))
        .then(() => update({ state: "done" }), (error) => update({ state: "done", error }));
    },
    stop: () => (cancel(), merge({ state: "stopped" })),
    clear: () => (cancel(), setExecution(undefined)),
  };
}
