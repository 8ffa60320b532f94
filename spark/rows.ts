// Rows travel to and from Spark as lines, each a JSON array of texts.
import { type Batch, batchOf, rowsOf } from "../engine/batch.ts";
import type { Field, Type, Value } from "../engine/types.ts";
import { Decimal } from "../engine/values/decimal.ts";
import { parseInt64 } from "../engine/values/int64.ts";
import { cellText, sparkType } from "./sql_text.ts";
import { named } from "./statement.ts";

/** Each line begins with its row's number. */
export function linesOf(batch: Batch, firstNumber: number): string {
  return rowsOf(batch).map((row, at) => {
    const cells = row.map((value, i) => value === null ? null : cellText(value, batch.columns[i].type));
    return `${JSON.stringify([String(firstNumber + at), ...cells])}\n`;
  }).join("");
}

/** The query that reads those lines. */
export function readingLines(fields: readonly Field[], lines: string): string {
  const values = fields.map(({ type }, i) =>
    type === "binary" ? `unhex(cells[${i + 1}])` : `CAST(cells[${i + 1}] AS ${sparkType(type)})`
  );
  const columns = [...named(values), "CAST(cells[0] AS BIGINT) AS o"].join(", ");
  return `SELECT ${columns} FROM (SELECT from_json(value, 'array<string>') AS cells FROM ${lines})`;
}

/** The query that gives a view's rows as lines, in order. */
export function writingLines(fields: readonly Field[], view: string): string {
  const cells = fields.map(({ type }, i) => type === "binary" ? `hex(c${i})` : `CAST(c${i} AS STRING)`);
  return `SELECT ${cells.length > 0 ? `to_json(array(${cells.join(", ")}))` : "'[]'"} FROM ${view} ORDER BY o`;
}

export function batchOfLines(fields: readonly Field[], lines: readonly string[]): Batch {
  const rows: (string | null)[][] = JSON.parse(`[${lines.join()}]`);
  return batchOf(fields, rows.map((row) => row.map((cell, i) => cell === null ? null : valueOf(cell, fields[i].type))));
}

function valueOf(cell: string, type: Type): Value {
  switch (type) {
    case "string":
      return cell;
    case "decimal":
      return Decimal.parse(cell);
    case "boolean":
      return cell === "true";
    case "number":
      return Number(cell);
    case "binary":
      return Uint8Array.fromHex(cell);
    default:
      return parseInt64(cell);
  }
}
