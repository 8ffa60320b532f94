import { firstIndexWhere } from "../search.ts";

/** When each row arrived. Arrival never goes back, so a span of time is always a range of rows. */
export class Arrivals {
  /** Runs of rows that arrived together: the number of each run's first row, and its time. */
  #firstRows: number[] = [];
  #times: number[] = [];
  #nextRow: number;

  constructor(nextRow = 0) {
    this.#nextRow = nextRow;
  }

  get nextRow(): number {
    return this.#nextRow;
  }

  add(rows: number, time: number): void {
    if (time !== this.#times.at(-1)) {
      this.#firstRows.push(this.#nextRow);
      this.#times.push(time);
    }
    this.#nextRow += rows;
  }

  timeOf(row: number): number {
    return this.#times[this.#runOf(row)] ?? -Infinity;
  }

  /** The first remembered row that arrived at or after this time, or else the next row. */
  firstRowFrom(time: number): number {
    return this.#firstRows[firstIndexWhere(this.#times.length, (run) => this.#times[run] >= time)] ?? this.#nextRow;
  }

  forgetBefore(row: number): void {
    const runs = this.#runOf(row);
    // Only in bulk, so that each run is moved a bounded number of times.
    if (runs * 4 < this.#times.length) return;
    this.#firstRows = this.#firstRows.slice(runs);
    this.#times = this.#times.slice(runs);
  }

  #runOf(row: number): number {
    return firstIndexWhere(this.#firstRows.length, (run) => this.#firstRows[run] > row) - 1;
  }
}
