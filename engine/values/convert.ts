import type { JsonCell } from "../../wire/values.ts";
import { SamovarError } from "../errors.ts";
import type { Int64, Type, Value } from "../types.ts";
import { converter } from "./cast.ts";
import { type JsonReader, jsonReader, withArticle } from "./json_reader.ts";
import type { Separators } from "./number_mask.ts";
import { parseBinaryLiteral } from "./scalar_text.ts";
import { formatDate, formatTimestamp } from "./time.ts";

export { canConvert, type Converter, converter } from "./cast.ts";
export type { Separators } from "./number_mask.ts";

export interface Conversion extends Separators {
  /** The zone of times that are written without an offset. */
  readonly timeZone: string;
  /** An epoch format, a date mask or a number mask. */
  readonly format?: string;
}

const MAX_REMEMBERED_READERS = 256;
const readers = new Map<string, JsonReader>();

/** A JSON or YAML scalar as a value of that type. An object or list can be read only as a string: its JSON text. */
export function fromJson(cell: unknown, type: Type, conversion: Conversion): Value {
  if (cell === null || cell === undefined) return null;
  const reader = rememberedReader(type, conversion), { timeZone } = conversion;
  switch (typeof cell) {
    case "string":
      return reader.string(cell, timeZone);
    case "boolean":
      return reader.boolean(cell, timeZone);
    case "bigint":
      return reader.numeral(String(cell), timeZone);
    case "number":
      if (type === "number") return cell;
      if (type === "integer" && mayHaveLostDigits(cell)) {
        throw new SamovarError("out_of_range", `The number ${cell} is too large to be exact; write it in quotes`);
      }
      return reader.numeral(String(cell), timeZone);
    default:
      if (type === "string") return JSON.stringify(cell, writeBigints);
      throw new SamovarError("invalid_value", `Cannot read an object or a list as ${withArticle(type)}`);
  }
}

function rememberedReader(type: Type, conversion: Conversion): JsonReader {
  const { format, decimalSeparator: point, groupingSeparator: group, rules } = conversion;
  const key = (format ?? point ?? group) === undefined ? type : `${type} ${point} ${group} ${rules} ${format}`;
  let reader = readers.get(key);
  if (!reader) {
    if (readers.size >= MAX_REMEMBERED_READERS) readers.clear();
    readers.set(key, reader = jsonReader(type, format, conversion));
  }
  return reader;
}

function mayHaveLostDigits(value: number): boolean {
  return Math.abs(value) > Number.MAX_SAFE_INTEGER && Number(value.toPrecision(15)) !== value;
}

function writeBigints(_key: string, value: unknown): unknown {
  return typeof value === "bigint" ? (JSON as JSON & { rawJSON(text: string): unknown }).rawJSON(String(value)) : value;
}

export function toJson(value: Value, type: Type): JsonCell {
  if (value === null) return null;
  switch (type) {
    case "string":
    case "boolean":
      return value as string | boolean;
    case "integer":
    case "number":
      return Number.isFinite(value) ? value as number : String(value);
    case "date":
      return formatDate(value as number);
    case "timestamp":
      return formatTimestamp(value as Int64);
    case "local timestamp":
      return formatTimestamp(value as Int64).slice(0, -1);
    case "binary":
      return (value as Uint8Array).toBase64();
    default:
      return value.toString();
  }
}

/** The JSON form without quotes, for CSV, tables and logs. */
export function toText(value: NonNullable<Value>, type: Type): string {
  return String(toJson(value, type));
}

/** The value of a quoted literal, or of text that is bound in the place of one. */
export function parseLiteral(text: string, type: Type, timeZone: string): Value {
  return type === "binary" ? parseBinaryLiteral(text) : converter("string", type)(text, timeZone);
}
