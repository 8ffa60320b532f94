import type { Bound, Table, Value } from "../../client/types.d.ts";
import { isNumeric } from "../grid/cells.ts";
import { readingsOf, timeColumns } from "./readings.ts";

export const MAX_SERIES = 16;

interface Series {
  /** A null breaks the line, which passes over an undefined. */
  readonly values: (number | null | undefined)[];
  /** Kept for as long as the line is, so that its colour does not change. */
  readonly slot: number;
  /** The number of the last point at which it had a value. */
  seenAt: number;
}

/** The newest results as lines: one for each numeric column and each combination of the other columns. */
export class History {
  /** In seconds, or in whatever else the results are ordered by. */
  readonly positions: number[] = [];
  readonly series = new Map<string, Series>();
  isTime = true;
  /** Lines of the latest result that found no room. */
  omitted = 0;
  /** Counts its changes, since they are made in place. */
  version = 0;
  #count = 0;
  #last: "closed" | "open" | "gap" = "gap";

  constructor(private readonly capacity: number, private readonly absent: null | "span" = null) {}

  /** An `open` result is replaced by the next one for the same position. */
  add(at: Bound, table: Table, { open = false, ignored = timeColumns(table) } = {}): void {
    this.isTime = typeof at !== "number";
    const position = typeof at === "number" ? at : at.getTime() / 1000;
    if (this.#last === "open") this.#dropLast();
    this.#addPoint(position);
    this.#last = open ? "open" : "closed";
    const omitted = new Set<string>();
    for (const { name, value } of readingsOf(table, ignored)) {
      const series = this.series.get(name) ?? (value === null ? undefined : this.#begin(name));
      if (series) series.values[this.positions.length - 1] = value;
      if (value === null) continue;
      if (series) series.seenAt = this.#count;
      else omitted.add(name);
    }
    this.omitted = omitted.size;
  }

  /** Breaks every line. */
  addGap(): void {
    if (this.#last === "gap") return;
    this.#last = "gap";
    this.#addPoint(this.positions.at(-1)!);
  }

  #begin(name: string): Series | undefined {
    if (this.series.size >= MAX_SERIES) return undefined;
    const taken = [...this.series.values()].map(({ slot }) => slot);
    let slot = 0;
    while (taken.includes(slot)) slot++;
    const series = { values: this.positions.map(() => this.#filler()), slot, seenAt: this.#count };
    this.series.set(name, series);
    return series;
  }

  #filler(): null | undefined {
    return this.absent === "span" ? undefined : null;
  }

  #dropLast(): void {
    this.#count--;
    this.positions.pop();
    for (const { values } of this.series.values()) values.pop();
  }

  #addPoint(position: number): void {
    // Row numbers begin again with a new log.
    if (position < this.positions.at(-1)!) {
      this.positions.length = 0;
      this.series.clear();
    }
    this.#count++;
    this.version++;
    const isFull = this.positions.push(position) > this.capacity;
    if (isFull) this.positions.shift();
    for (const [name, { values, seenAt }] of this.series) {
      values.push(this.#filler());
      if (isFull) values.shift();
      if (this.#count - seenAt >= this.capacity) this.series.delete(name);
    }
  }
}

/** A whole result as lines along its first time column or, in a result of numbers alone, its first column. */
export function historyOf({ columns, rows }: Table, { alongNumbers = false } = {}): History | undefined {
  const times = timeColumns({ columns });
  const axis = times[0] ?? (alongNumbers && columns.length > 1 && columns.every(isNumeric) ? 0 : undefined);
  if (axis === undefined) return undefined;
  const groups = Map.groupBy(rows, (row) => positionOf(row[axis], columns[axis].type));
  const history = new History(Infinity, "span");
  let omitted = 0;
  for (const position of [...groups.keys()].filter(Number.isFinite).sort((a, b) => a - b)) {
    const at = times.length > 0 ? new Date(position) : position;
    history.add(at, { columns, rows: groups.get(position)! }, { ignored: [axis, ...times] });
    omitted = Math.max(omitted, history.omitted);
  }
  history.omitted = omitted;
  return history;
}

function positionOf(cell: Value, type: string): number {
  // The axis is in the viewer's zone, so a date must be too.
  if (type === "date") return Date.parse(`${cell}T00:00`);
  return type === "timestamp" && typeof cell === "string" ? Date.parse(cell) : Number(cell ?? NaN);
}
