// Messages' headers are a JSON object in a row. A name that is repeated has a list.
import { type Column, columnOf, dictionaryColumn } from "../engine/column.ts";
import { SamovarError } from "../engine/errors.ts";
import type { Value } from "../engine/types.ts";

/** One dictionary for every column without headers, so that joining them copies no strings. */
const NO_HEADERS = [""];

/** `headers` has entries only for the rows that have any. */
export function headersColumn(length: number, headers: readonly string[] = []): Column {
  return headers.length
    ? columnOf("string", Array.from({ length }, (_, row) => headers[row] ?? null))
    : dictionaryColumn(new Int32Array(length), NO_HEADERS, new Uint8Array(length).fill(1));
}

/** For brokers whose headers have no types. A number keeps its digits. */
export function textHeaders(json: Value): [name: string, value: string | null][] {
  if (json === null) return [];
  const asText = (_: string, value: unknown, parsed?: { source?: string }): unknown =>
    typeof value === "number" || typeof value === "boolean" ? parsed!.source : value;
  const wrong = (): Error =>
    new SamovarError("invalid_value", "The headers must be a JSON object of plain values, or of lists of them");
  let headers: unknown;
  try {
    headers = JSON.parse(json as string, asText);
  } catch {
    throw wrong();
  }
  if (typeof headers !== "object" || headers === null || Array.isArray(headers)) throw wrong();
  return Object.entries(headers).flatMap(([name, values]) =>
    [values].flat().map((value): [string, string | null] => {
      if (value !== null && typeof value !== "string") throw wrong();
      return [name, value];
    })
  );
}
