import type { LiveWindow } from "../client/types.d.ts";
import type { ColumnJson } from "../wire/values.ts";

export const MAX_POINTS = 600;
export const MAX_SERIES = 10;

export function isNumeric({ type }: ColumnJson): boolean {
  return type === "integer" || type === "number" || type === "decimal";
}

/** The newest windows as lines: one for each numeric column and each combination of the other columns. */
export class History {
  /** Window ends, in seconds or row numbers. */
  readonly ends: number[] = [];
  readonly series = new Map<string, (number | null)[]>();
  /** Lines of the latest window that found no room. */
  omitted = 0;

  addWindow(columns: readonly ColumnJson[], { end, rows }: Pick<LiveWindow, "end" | "rows">): void {
    this.#addPoint(typeof end === "number" ? end : end.getTime() / 1000);
    const indexes = [...columns.keys()];
    const labels = indexes.filter((i) => columns[i].type === "string" || columns[i].type === "boolean");
    // Several rows of numbers alone are most likely grouped by the first.
    if (labels.length === 0 && rows.length > 1 && columns.length > 1) labels.push(0);
    const measures = indexes.filter((i) => isNumeric(columns[i]) && !labels.includes(i));
    const omitted = new Set<string>();
    for (const row of rows) {
      for (const measure of measures) {
        const parts = labels.map((i) => String(row[i] ?? "NULL"));
        if (measures.length > 1 || parts.length === 0) parts.push(columns[measure].name);
        const name = parts.join(" · ");
        if (!this.series.has(name) && this.series.size < MAX_SERIES) this.series.set(name, this.ends.map(() => null));
        const values = this.series.get(name);
        const value = Number(row[measure] ?? NaN);
        if (values) values[values.length - 1] = Number.isFinite(value) ? value : null;
        else omitted.add(name);
      }
    }
    this.omitted = omitted.size;
  }

  /** Breaks every line. */
  addGap(): void {
    if (this.ends.length > 0) this.#addPoint(this.ends.at(-1)!);
  }

  #addPoint(position: number): void {
    // Row numbers begin again with a new log.
    if (position < this.ends.at(-1)!) {
      this.ends.length = 0;
      this.series.clear();
    }
    const isFull = this.ends.push(position) > MAX_POINTS;
    if (isFull) this.ends.shift();
    for (const [name, values] of this.series) {
      values.push(null);
      if (isFull) values.shift();
      if (values.every((value) => value === null)) this.series.delete(name);
    }
  }
}
