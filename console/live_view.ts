import type { SamovarError } from "../client/mod.js";
import type { Bound, LiveEvent, LiveWindow, Subscription, Value } from "../client/types.d.ts";
import { samovar } from "./api.ts";
import { Chart } from "./chart.ts";
import { byId, element, timeOfDay } from "./dom.ts";
import type { Query } from "./first_query.ts";
import { History, isNumeric } from "./history.ts";

const TABLE_ROWS = 100;
const STATES = { waiting: "Waiting for a window", live: "Live", stale: "Stale, reconnecting", failed: "Stopped" };

const chart = new Chart(byId("chart"));

/** Shows one query's windows as a chart and a table, until it is stopped. */
export class LiveView {
  readonly subscription: Subscription;
  readonly #history = new History();
  readonly #isTime: boolean;
  #latest?: LiveWindow;
  #paint?: number;

  constructor({ sql, window }: Query) {
    this.#isTime = window.mode !== "rows";
    this.subscription = samovar.subscribe(sql, {
      window,
      raw: true,
      onState: (state) => showState(state === "subscribed" ? "waiting" : "stale"),
      onError: ({ message, line, column }: Partial<SamovarError>) =>
        showState("failed", line ? `${message} (line ${line}, column ${column})` : message),
    }, (event) => this.#show(event));
    showState("waiting");
    this.#render();
  }

  stop(): void {
    this.subscription.close();
    if (this.#paint) cancelAnimationFrame(this.#paint);
  }

  #show(event: LiveEvent): void {
    if (event.type === "gap") return this.#history.addGap();
    this.#latest = event;
    this.#history.addWindow(event.columns, event);
    this.#paint ??= requestAnimationFrame(() => this.#render());
    showState("live");
  }

  #render(): void {
    this.#paint = undefined;
    const { omitted } = this.#history, columns = this.#latest?.columns ?? [];
    chart.draw(this.#history, this.#isTime);
    byId("chart-note").textContent = this.#latest && !columns.some(isNumeric)
      ? "The query has no numeric column to draw."
      : omitted > 0
      ? `${omitted} more series are not drawn.`
      : "";
    byId("window-note").textContent = this.#latest ? describeWindow(this.#latest) : "None yet.";
    const align = columns.map((column) => isNumeric(column) ? "numeric" : "");
    byId("latest").replaceChildren(
      element("tr", "", ...columns.map(({ name }, i) => element("th", align[i], name))),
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

function describeWindow({ start, end, rows, complete }: LiveWindow): string {
  const boundText = (bound: Bound): string => typeof bound === "number" ? `row ${bound}` : timeOfDay(bound);
  const shortened = rows.length > TABLE_ROWS ? `, first ${TABLE_ROWS} of ${rows.length} rows` : "";
  return `${boundText(start)} to ${boundText(end)}${complete ? "" : ", incomplete"}${shortened}`;
}

function cellText(cell: Value): string {
  if (typeof cell !== "number") return String(cell ?? "NULL");
  return cell.toLocaleString(undefined, Math.abs(cell) < 1 ? { maximumSignificantDigits: 3 } : undefined);
}
