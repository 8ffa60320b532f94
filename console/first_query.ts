import type { ServiceJson } from "../wire/http.ts";
import type { SubscribeFrame } from "../wire/live.ts";
import { isNumeric } from "./history.ts";

export type Query = Pick<SubscribeFrame, "sql" | "window">;

export const DEFAULT_WINDOWS = {
  time: { mode: "time", size: "5s", every: "1s" },
  rows: { mode: "rows", size: 100, every: 10 },
} as const;

/** A query worth charting: the average of a measurement for each value of a label, or else a count of rows. */
export function firstQuery({ name, columns }: Pick<ServiceJson, "name" | "columns">): Query {
  const measure = columns.find(({ type }) => type === "number" || type === "decimal") ??
    columns.find((column) => isNumeric(column) && !/(^|_)(id|qos|partition|offset)$/i.test(column.name));
  // Consumers add these two to every row, so the service's own columns say more.
  const strings = columns.filter(({ type, name }) => type === "string" && name !== "message");
  const label = strings.find(({ name }) => name !== "topic") ?? strings[0];
  const value = measure ? `AVG(${quote(measure.name)}) AS ${quote(measure.name)}` : 'COUNT(*) AS "count"';
  const sql = label
    ? `SELECT ${quote(label.name)}, ${value}\nFROM ${quote(name)}\nGROUP BY ${quote(label.name)}\nORDER BY 1`
    : `SELECT ${value}\nFROM ${quote(name)}`;
  return { sql, window: DEFAULT_WINDOWS.time };
}

function quote(name: string): string {
  return `"${name.replaceAll('"', '""')}"`;
}
