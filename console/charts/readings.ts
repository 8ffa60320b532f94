import type { Table, Value } from "../../client/types.d.ts";
import type { PanelJson } from "../../wire/dashboards.ts";
import { cellText, isNumeric } from "../grid/cells.ts";

/** How numbers are written and scaled. */
export type Look = Pick<PanelJson, "unit" | "decimals" | "min" | "max">;

export interface Reading {
  readonly name: string;
  /** Which of the numeric columns it came from. */
  readonly measure: number;
  /** Null for anything that cannot be drawn. */
  readonly value: number | null;
}

/** One for each row and numeric column, named by the other columns. Those in `ignored` play no part. */
export function readingsOf({ columns, rows }: Table, ignored: readonly number[] = []): Reading[] {
  const indexes = [...columns.keys()].filter((i) => !ignored.includes(i));
  const labels = indexes.filter((i) => !isNumeric(columns[i]));
  // Several rows of numbers alone are most likely grouped by the first.
  if (labels.length === 0 && rows.length > 1 && indexes.length > 1) labels.push(indexes[0]);
  const measures = indexes.filter((i) => !labels.includes(i));
  return rows.flatMap((row) =>
    measures.map((column, measure) => {
      const parts = labels.map((i) => cellText(row[i])), value = Number(row[column] ?? NaN);
      if (measures.length > 1 || parts.length === 0) parts.push(columns[column].name);
      return { name: parts.join(" · "), measure, value: Number.isFinite(value) ? value : null };
    })
  );
}

export function timeColumns({ columns }: Pick<Table, "columns">): number[] {
  return [...columns.keys()].filter((i) => columns[i].type === "timestamp" || columns[i].type === "date");
}

/** With its fractional numbers written in this look. Integers are mostly counts or ids, and stay as they are. */
export function formatted(table: Table, look: Look): Table {
  if (look.decimals === undefined && !look.unit) return table;
  const { columns, rows } = table, isFraction = columns.map(({ type }) => type === "number" || type === "decimal");
  const write = (cell: Value, i: number): Value =>
    isFraction[i] && cell !== null ? formatNumber(Number(cell), look) : cell;
  return { columns, rows: rows.map((row) => row.map(write)) };
}

const formats = new Map<string, Intl.NumberFormat>();

export function formatNumber(value: number | null | undefined, { unit, decimals }: Look = {}): string {
  if (value === null || value === undefined) return "–";
  const options: Intl.NumberFormatOptions = decimals !== undefined
    ? { minimumFractionDigits: decimals, maximumFractionDigits: decimals }
    : Math.abs(value) < 100
    ? { maximumSignificantDigits: 3 }
    : { maximumFractionDigits: 0 };
  const key = JSON.stringify(options);
  if (!formats.has(key)) formats.set(key, new Intl.NumberFormat(undefined, options));
  const text = formats.get(key)!.format(value);
  return unit ? `${text}${unit === "%" ? "" : " "}${unit}` : text;
}
