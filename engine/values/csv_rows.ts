import { textCell } from "../../wire/csv.ts";
import type { Batch } from "../batch.ts";
import { type Column, flatten, valueAt } from "../column.ts";
import type { Field } from "../types.ts";
import { toText } from "./convert.ts";

/** The line of column names. */
export function csvHeader(fields: readonly Field[]): string {
  return `${fields.map(({ name }) => textCell(name)).join(",")}\r\n`;
}

/**
 * A line of RFC 4180 CSV for each row. NULL is nothing and the empty string is `""`. Text that starts like a formula
 * gets a leading `'`, so that a spreadsheet shows it and does not run it.
 */
export function csvRows(batch: Batch): string {
  const columns = batch.columns.map((column) => cellsOf(column, batch.length));
  let text = "";
  for (let row = 0; row < batch.length; row++) {
    for (let i = 0; i < columns.length; i++) text += i === 0 ? columns[i][row] : `,${columns[i][row]}`;
    text += "\r\n";
  }
  return text;
}

function cellsOf(column: Column, length: number): string[] {
  const flat = flatten(column);
  const isText = flat.type === "string" || flat.type === "binary";
  const cells = new Array<string>(length);
  for (let row = 0; row < length; row++) {
    const value = valueAt(flat, row);
    cells[row] = value === null ? "" : isText ? textCell(toText(value, flat.type)) : toText(value, flat.type);
  }
  return cells;
}
