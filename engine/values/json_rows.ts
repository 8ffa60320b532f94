import type { ColumnJson, JsonCell } from "../../wire/values.ts";
import type { Batch } from "../batch.ts";
import { type Column, flatten } from "../column.ts";
import { columnType, type Field } from "../types.ts";
import { toJson } from "./convert.ts";

export function columnsJson(fields: readonly Field[]): ColumnJson[] {
  return fields.map(({ name, type }) => ({ name, type: columnType(type) }));
}

/** The rows as JSON arrays with commas between them and no brackets around them, so that batches can be joined. */
export function rowsJson(batch: Batch): string {
  const rows = new Array<JsonCell[]>(batch.length);
  // A copy of a row of nulls can hold any cell, so no row changes its kind of array as it fills.
  const blank: JsonCell[] = batch.columns.map(() => null);
  for (let row = 0; row < rows.length; row++) rows[row] = blank.slice();
  batch.columns.forEach((column, index) => fillCells(rows, index, column));
  return JSON.stringify(rows).slice(1, -1);
}

function fillCells(rows: JsonCell[][], index: number, column: Column): void {
  const { nulls, type } = column;
  if (column.encoding === "dictionary") {
    const { codes, dictionary } = column;
    for (let row = 0; row < rows.length; row++) if (!nulls?.[row]) rows[row][index] = dictionary[codes[row]];
    return;
  }
  const { values } = flatten(column);
  if (values instanceof Uint8Array) {
    for (let row = 0; row < rows.length; row++) if (!nulls?.[row]) rows[row][index] = values[row] === 1;
  } else if (values instanceof Float64Array && (type === "number" || type === "integer")) {
    for (let row = 0; row < rows.length; row++) {
      if (!nulls?.[row]) rows[row][index] = Number.isFinite(values[row]) ? values[row] : String(values[row]);
    }
  } else {
    for (let row = 0; row < rows.length; row++) if (!nulls?.[row]) rows[row][index] = toJson(values[row], type);
  }
}
