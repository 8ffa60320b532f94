import type { JSX } from "preact";
import { useMemo } from "preact/hooks";
import type { Table } from "../../client/types.d.ts";
import type { PanelType } from "../../wire/dashboards.ts";
import { cellText, isNumeric } from "../grid/cells.ts";
import { ResultGrid } from "../grid/result_grid.tsx";
import { Empty } from "../ui/mod.ts";
import { Bars } from "./bars.tsx";
import { Figures } from "./figures.tsx";
import { type History, historyOf } from "./history.ts";
import { formatted, type Look, readingsOf } from "./readings.ts";
import { TimeSeries } from "./time_series.tsx";
import "./charts.css";

const MAX_BARS = 100;
const MAX_FIGURES = 12;

interface VisualProps {
  type: PanelType;
  table: Table;
  /** The results before this one, where they are what a time series follows. */
  history?: History;
  look?: Look;
}

/** A result, drawn as one kind of panel. A time series with nothing to go along is drawn as bars. */
export function Visual({ type, table, history, look = {} }: VisualProps): JSX.Element {
  const lines = useMemo(
    () => type === "timeseries" ? history ?? historyOf(table, { alongNumbers: table.rows.length > 1 }) : undefined,
    [type, table, history],
  );
  if (type === "table") return <ResultGrid {...formatted(table, look)} />;
  if (lines?.series.size) return <TimeSeries history={lines} version={lines.version} look={look} />;
  if (table.rows.length === 0) return <Empty title="No rows">{history && "Waiting for a window that has some."}</Empty>;
  if (!table.columns.some(isNumeric)) {
    if (type !== "value") return <Empty title="Nothing to draw">A chart needs a column of numbers.</Empty>;
    return (
      <div class="figures">
        <strong>{cellText(table.rows[0][0])}</strong>
      </div>
    );
  }
  if (lines) return <Empty title="No values">Every number so far is NULL.</Empty>;
  const isFigure = type === "value" || type === "gauge";
  const all = readingsOf(table), readings = all.slice(0, isFigure ? MAX_FIGURES : MAX_BARS);
  return (
    <>
      {isFigure
        ? <Figures readings={readings} look={look} isGauge={type === "gauge"} />
        : <Bars readings={readings} look={look} />}
      {all.length > readings.length && <p class="chart-note">The first {readings.length} of {all.length}</p>}
    </>
  );
}
