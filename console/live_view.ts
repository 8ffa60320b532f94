import type { ServerFrame, WindowBound, WindowFrame } from "../wire/live.ts";
import type { ColumnJson, JsonCell } from "../wire/values.ts";
import { Chart } from "./chart.ts";
import { byId, element, timeOfDay } from "./dom.ts";
import { History, isNumeric } from "./history.ts";
import { type LiveListener, LiveQuery, type Query } from "./live_query.ts";

const TABLE_ROWS = 100;
const STATES = { waiting: "Waiting for a window", live: "Live", stale: "Stale, reconnecting", failed: "Stopped" };

const chart = new Chart(byId("chart"));

/** Shows one query's windows as a chart and a table, until it is stopped. */
export class LiveView implements LiveListener {
  readonly connection: LiveQuery;
  readonly #history = new History();
  readonly #isTime: boolean;
  #columns: ColumnJson[] = [];
  #latest?: WindowFrame;
  #paint?: number;

  constructor(query: Query) {
    this.#isTime = query.window.mode !== "rows";
    this.connection = new LiveQuery(query, this);
    showState("waiting");
    this.#render();
  }

  stop(): void {
    this.connection.stop();
    if (this.#paint) cancelAnimationFrame(this.#paint);
  }

  lost(): void {
    showState("stale");
  }

  frame(frame: ServerFrame): void {
    switch (frame.type) {
      case "subscribed":
        this.#columns = frame.columns;
        this.#latest = undefined;
        return showState("waiting");
      case "error": {
        const { message, line, column } = frame.error;
        return showState("failed", line ? `${message} (line ${line}, column ${column})` : message);
      }
      case "gap":
        return this.#history.addGap();
      case "window":
        this.#latest = frame;
        this.#history.addWindow(this.#columns, frame);
        this.#paint ??= requestAnimationFrame(() => this.#render());
        return showState("live");
    }
  }

  #render(): void {
    this.#paint = undefined;
    const { omitted } = this.#history;
    chart.draw(this.#history, this.#isTime);
    byId("chart-note").textContent = this.#latest && !this.#columns.some(isNumeric)
      ? "The query has no numeric column to draw."
      : omitted > 0
      ? `${omitted} more series are not drawn.`
      : "";
    byId("window-note").textContent = this.#latest ? describeWindow(this.#latest) : "None yet.";
    const align = this.#columns.map((column) => isNumeric(column) ? "numeric" : "");
    byId("latest").replaceChildren(
      element("tr", "", ...this.#columns.map(({ name }, i) => element("th", align[i], name))),
      ...(this.#latest?.rows ?? []).slice(0, TABLE_ROWS).map((row) =>
        element("tr", "", ...row.map((cell, i) => element("td", align[i], cellText(cell))))
      ),
    );
  }
}

function showState(state: keyof typeof STATES, error = ""): void {
  const badge = byId("state");
  byId("query-error").textContent = error;
  // A screen reader announces each change of the text.
  if (badge.dataset.state === state) return;
  badge.dataset.state = state;
  badge.textContent = STATES[state];
}

function describeWindow({ start, end, rows, complete }: WindowFrame): string {
  const boundText = (bound: WindowBound): string => typeof bound === "number" ? `row ${bound}` : timeOfDay(bound);
  const shortened = rows.length > TABLE_ROWS ? `, first ${TABLE_ROWS} of ${rows.length} rows` : "";
  return `${boundText(start)} to ${boundText(end)}${complete ? "" : ", incomplete"}${shortened}`;
}

function cellText(cell: JsonCell): string {
  if (typeof cell !== "number") return String(cell ?? "NULL");
  return cell.toLocaleString(undefined, Math.abs(cell) < 1 ? { maximumSignificantDigits: 3 } : undefined);
}
