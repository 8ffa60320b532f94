import type { Table, Value } from "../../client/types.d.ts";
import { textCell } from "../../wire/csv.ts";
import type { ColumnJson } from "../../wire/values.ts";

export function isNumeric({ type }: ColumnJson): boolean {
  return type === "integer" || type === "number" || type === "decimal";
}

/** Never by way of a double, so that long integers and decimals stay exact. */
export function cellText(value: Value): string {
  if (value === null) return "NULL";
  if (value instanceof Date) return value.toISOString();
  return value instanceof Uint8Array ? value.toBase64() : String(value);
}

/** The same text as the server's own CSV. */
export function csvOf({ columns, rows }: Table): string {
  const isText = columns.map(({ type }) => type === "string" || type === "binary");
  const cell = (value: Value, i: number): string =>
    value === null ? "" : isText[i] ? textCell(cellText(value)) : cellText(value);
  const lines = [columns.map(({ name }) => textCell(name)), ...rows.map((row) => row.map(cell))];
  return lines.map((cells) => `${cells.join(",")}\r\n`).join("");
}
