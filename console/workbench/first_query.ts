import type { ServiceJson } from "../../wire/http.ts";
import { quoteName } from "../../wire/names.ts";
import { isNumeric } from "../grid/cells.ts";

/**
 * For a stream, a query worth charting: the average of a measurement for each value of a label, or else a count of
 * rows. For a regular service, its rows.
 */
export function firstQuery({ name, kind, columns }: Pick<ServiceJson, "name" | "kind" | "columns">): string {
  const from = `FROM ${quoteName(name)}`;
  if (kind === "regular") return `SELECT *\n${from}`;
  const measures = columns.filter((column) =>
    isNumeric(column) && !/(^|_)(id|qos|partition|offset)$/i.test(column.name)
  );
  const measure = measures.find(({ type }) => type !== "integer") ?? measures[0];
  // Consumers add these two to every row, so the service's own columns say more.
  const strings = columns.filter(({ type, name }) => type === "string" && name !== "message");
  const label = strings.find(({ name }) => name !== "topic") ?? strings[0];
  const value = measure ? `AVG(${quoteName(measure.name)}) AS ${quoteName(measure.name)}` : "COUNT(*) AS count";
  if (!label) return `SELECT ${value}\n${from}`;
  return `SELECT ${quoteName(label.name)}, ${value}\n${from}\nGROUP BY ${quoteName(label.name)}\nORDER BY 1`;
}
