import type { JSX } from "preact";
import { useState } from "preact/hooks";
import type { Bound, Table } from "../../client/types.d.ts";
import { ResultChart } from "../charts/result_chart.tsx";
import { Visual } from "../charts/visual.tsx";
import { csvOf } from "../grid/cells.ts";
import { ResultGrid } from "../grid/result_grid.tsx";
import { Button, Empty, Loading, StatusBadge } from "../ui/mod.ts";
import { milliseconds } from "./gantt.tsx";
import type { Execution } from "./use_execution.ts";

function download(name: string, table: Table): void {
  // Without the byte order mark, Excel does not read UTF-8.
  const href = URL.createObjectURL(new Blob(["\uFEFF", csvOf(table)], { type: "text/csv" }));
  Object.assign(document.createElement("a"), { href, download: `${name}.csv` }).click();
  setTimeout(() => URL.revokeObjectURL(href), 60_000);
}

const rowCount = (count: number): string => `${count.toLocaleString("en")} ${count === 1 ? "row" : "rows"}`;
const boundText = (bound: Bound): string => typeof bound === "number" ? `${bound}` : bound.toLocaleTimeString();

function summaryOf({ result, stats, window, query }: Execution): string {
  if (!result) return "";
  return [
    rowCount(result.rows.length) + (result.rows.length === query.maxRows ? " (max rows reached)" : ""),
    stats && milliseconds(stats.ms),
    stats?.sourceRows && `${rowCount(stats.sourceRows)} read`,
    stats?.cache === "hit" && "from the cache",
    window && `window ${boundText(window.start)} to ${boundText(window.end)}`,
    window?.complete === false && "incomplete",
  ].filter(Boolean).join(" · ");
}

export function Results({ execution }: { execution: Execution }): JSX.Element | null {
  const { query: { service, window }, state, result, history } = execution;
  const [wantsChart, setWantsChart] = useState<boolean>();
  const showsChart = wantsChart ?? window !== undefined;
  if (!result) {
    if (state === "running") return <Loading />;
    if (state === "done") return null;
    const title = { live: "Waiting for a window to close", reconnecting: "Reconnecting…", stopped: "Stopped" }[state];
    return <Empty title={title} />;
  }
  return (
    <>
      <div class="workbench-bar">
        {state !== "done" && <StatusBadge status={state === "reconnecting" ? "stale" : state} />}
        <span class="muted">{summaryOf(execution)}</span>
        <div class="actions">
          <label>
            <input type="checkbox" checked={showsChart} onChange={() => setWantsChart(!showsChart)} /> Chart
          </label>
          <Button onClick={() => download(service, result)}>Download CSV</Button>
        </div>
      </div>
      {showsChart && (
        <div class="workbench-chart">
          {history
            ? (
              <div class="chart-frame">
                <Visual type="timeseries" table={result} history={history} />
              </div>
            )
            : <ResultChart {...result} />}
        </div>
      )}
      <ResultGrid columns={result.columns} rows={result.rows} />
    </>
  );
}
