import type { ComponentChildren, JSX } from "preact";
import type { PanelJson } from "../../wire/dashboards.ts";
import type { WindowJson } from "../../wire/live.ts";
import { MAX_ROWS } from "../charts/follow.ts";
import { StaleBadge, useResults } from "../charts/use_results.tsx";
import { Visual } from "../charts/visual.tsx";
import { Empty, Failure, Loading } from "../ui/mod.ts";

interface PanelProps {
  panel: PanelJson;
  /** Of its variables, in order. */
  parameters: (string | null)[] | undefined;
  actions?: ComponentChildren;
}

export function Panel({ panel, parameters, actions }: PanelProps): JSX.Element {
  const { title, width, height } = panel;
  return (
    <section
      class="card panel"
      aria-label={title || undefined}
      data-narrow={width <= 3 && (panel.type === "value" || panel.type === "gauge")}
      style={{ "--width": width, "--height": height }}
    >
      {parameters ? <Content panel={panel} parameters={parameters} actions={actions} /> : <Loading />}
    </section>
  );
}

function Content({ panel, parameters, actions }: PanelProps): JSX.Element {
  const { title, type, sql, window, refreshMs, points } = panel;
  const results = useResults({
    sql,
    parameters,
    window,
    refreshMs,
    points: type === "timeseries" ? points : undefined,
  });
  const { table, history, error, isCut, isSubscribed, staleSince } = results;
  return (
    <>
      <header>
        <h2 title={title}>{title}</h2>
        {actions ??
          (staleSince ? <StaleBadge {...results} /> : window && <span class="panel-window">{windowText(window)}</span>)}
      </header>
      <div class="panel-body" data-stale={!!staleSince}>
        {error
          ? <Failure error={error} />
          : table
          ? <Visual type={type} table={table} history={history} look={panel} />
          : isSubscribed
          ? <Empty title="No window yet">The first shows when it closes.</Empty>
          : <Loading />}
        {isCut && !error && <p class="chart-note">From the first {MAX_ROWS.toLocaleString()} rows</p>}
      </div>
    </>
  );
}

function windowText({ mode, size, every }: WindowJson): string {
  const length = (value: number | string): string =>
    mode === "rows"
      ? `${value} ${Number(value) === 1 ? "row" : "rows"}`
      : typeof value === "number"
      ? `${value}ms`
      : value;
  return every && every !== size ? `${length(size)} every ${length(every)}` : `every ${length(size)}`;
}
