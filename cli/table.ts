import { type Batch, rowsOf } from "../engine/batch.ts";
import type { Field, Type } from "../engine/types.ts";
import { toText } from "../engine/values/convert.ts";
import { printable } from "./terminal.ts";

const RIGHT_ALIGNED: readonly Type[] = ["integer", "number", "decimal"];
/** A longer cell is shown whole, but does not widen its column for every other row. */
const MAX_WIDTH = 80;

const TAKES_NO_ROOM = /[\p{Mn}\p{Me}\p{Cf}]/gu;
const TAKES_TWO = /[\p{Emoji_Presentation}\p{Script=Han}\u3000-\u30ff\uac00-\ud7a3\uff01-\uff60]/gu;

/** Lays rows out in columns for people to read. Columns widen as longer values come. */
export class Table {
  readonly #fields: readonly Field[];
  readonly #widths: number[];
  #hasHeader = false;

  constructor(fields: readonly Field[]) {
    this.#fields = fields;
    this.#widths = fields.map(({ name }) => widthOf(printable(name)));
  }

  /** A line for each row; the first call puts the header before them. */
  lines(batches: readonly Batch[]): string[] {
    const rows = batches.flatMap(rowsOf).map((row) =>
      row.map((value, i) => value === null ? "NULL" : printable(toText(value, this.#fields[i].type)))
    );
    for (const row of rows) {
      row.forEach((cell, i) => this.#widths[i] = Math.max(this.#widths[i], Math.min(widthOf(cell), MAX_WIDTH)));
    }
    if (!this.#hasHeader) {
      rows.unshift(this.#fields.map(({ name }) => printable(name)), this.#widths.map((width) => "-".repeat(width)));
    }
    this.#hasHeader = true;
    return rows.map((row) => row.map((cell, i) => this.#pad(cell, i)).join("  "));
  }

  #pad(cell: string, column: number): string {
    const padding = " ".repeat(Math.max(0, this.#widths[column] - widthOf(cell)));
    if (RIGHT_ALIGNED.includes(this.#fields[column].type)) return padding + cell;
    return column === this.#fields.length - 1 ? cell : cell + padding;
  }
}

/** About how many terminal cells the text takes. */
function widthOf(text: string): number {
  return /^[ -~]*$/.test(text) ? text.length : [...text.replace(TAKES_NO_ROOM, "").replace(TAKES_TWO, "  ")].length;
}
