import { type Column, columnOf, dictionaryColumn, flatColumn, type Nulls } from "../../engine/column.ts";
import { isDataError, quoted, SamovarError } from "../../engine/errors.ts";
import type { DeclaredField } from "../../engine/field_declaration.ts";
import type { Type, Value } from "../../engine/types.ts";
import { DEFAULT_EPOCH_FORMAT, EPOCH_UNIT_DIGITS } from "../../engine/values/cast.ts";
import { jsonReader, withArticle } from "../../engine/values/json_reader.ts";
import type { JsonScanner } from "./json_scanner.ts";
import { BYTES } from "./json_syntax.ts";
import { StringTable } from "./string_table.ts";

const { LETTER_F, LETTER_N, LETTER_T, MINUS, OPEN_ARRAY, OPEN_OBJECT, POINT, QUOTE, ZERO } = BYTES;

/** Every power of ten that a float holds exactly. */
const POWERS_OF_TEN = Float64Array.from({ length: 23 }, (_, exponent) => Number(`1e${exponent}`));

/** How many rows go as plain strings, once a field's values are seen not to repeat, before a dictionary is tried again. */
const ROWS_WITHOUT_DICTIONARY = 2_000_000;

/** Converts one field of the scanned rows. A value that does not fit becomes a fault of its message. */
export type ColumnReader = (scan: JsonScanner) => Column;

/** Where a field's span is within each row's. */
export interface Slot {
  readonly slot: number;
  readonly stride: number;
}

type CellReader = (scan: JsonScanner, row: number) => Value;

export function columnReader(field: DeclaredField, slot: Slot, timeZone: string): ColumnReader {
  const { type, format = DEFAULT_EPOCH_FORMAT } = field;
  const cell = cellReader(field, slot, timeZone);
  const flat: ColumnReader = (scan) => columnOf(type, Array.from({ length: scan.rows }, (_, row) => cell(scan, row)));
  if (type === "string") return stringReader(slot, flat);
  const shift = type === "timestamp"
    ? EPOCH_UNIT_DIGITS.get(format)
    : ["number", "integer"].includes(type)
    ? 0
    : undefined;
  return shift === undefined ? flat : (scan) => readNumerals(scan, slot, type, shift, cell);
}

/** Reads any value of any type. The readers below are short cuts for the common ones. */
function cellReader(field: DeclaredField, { slot, stride }: Slot, timeZone: string): CellReader {
  const { name, type, format } = field, reader = jsonReader(type, format, field);
  return (scan, row) => {
    const { text, spans } = scan;
    const start = spans[row * stride + slot], end = spans[row * stride + slot + 1], first = text.bytes[start];
    if (end === 0 || first === LETTER_N) return null;
    try {
      if (first === LETTER_T || first === LETTER_F) return reader.boolean(first === LETTER_T, timeZone);
      const written = text.decode(start, end);
      if (type === "string") return written;
      if (first === OPEN_OBJECT || first === OPEN_ARRAY) {
        throw new SamovarError("invalid_value", `Cannot read ${quoted(written)} as ${withArticle(type)}`);
      }
      return first === QUOTE ? reader.string(written, timeZone) : reader.numeral(written, timeZone);
    } catch (error) {
      if (!isDataError(error)) throw error;
      const message = scan.messageOfRow[row];
      const place = `Field ${quoted(name)} at byte ${start - text.offsets[message] + 1}`;
      if (!scan.faults.has(message)) scan.faults.set(message, `${place}: ${error.message}`);
      return null;
    }
  };
}

/** A column of numbers, integers or timestamps, each of which is its numeral times 10^`shift`. */
function readNumerals(scan: JsonScanner, { slot, stride }: Slot, type: Type, shift: number, cell: CellReader): Column {
  const { rows, spans, text: { bytes } } = scan;
  const whole = type !== "number";
  const values = new Float64Array(rows);
  let nulls: Nulls = null;
  let wide: [row: number, value: bigint][] | undefined;
  for (let row = 0, at = slot; row < rows; row++, at += stride) {
    if (storeShortNumeral(bytes, spans[at], spans[at + 1], shift, values, row)) {
      if (!whole) continue;
      // Adding 0 turns -0 into 0.
      if (Number.isSafeInteger(values[row] += 0)) continue;
    }
    const value = cell(scan, row);
    if (value === null) (nulls ??= new Uint8Array(rows))[row] = 1;
    else if (typeof value === "bigint") (wide ??= []).push([row, value]);
    else values[row] = value as number;
  }
  if (!wide) return flatColumn(type, values, nulls);
  const mixed: Value[] = Array.from(values);
  for (const [row, value] of wide) mixed[row] = value;
  return flatColumn(type, mixed, nulls);
}

/**
 * Stores the numeral times 10^`shift` in `values[row]`, if it is plain digits that a float holds exactly. One operation
 * on two exact floats is rounded correctly, so the result is what `JSON.parse` gives, and is whole only if it truly is.
 */
function storeShortNumeral(
  bytes: Uint8Array,
  start: number,
  end: number,
  shift: number,
  values: Float64Array,
  row: number,
): boolean {
  if (end === 0 || end - start > 18) return false;
  const negative = bytes[start] === MINUS;
  // Two runs of up to nine digits, because integer arithmetic is much quicker than a chain of float operations.
  let high = 0, low = 0, at = negative ? start + 1 : start, point = end - 1;
  const split = end - 9;
  for (; at < split; at++) {
    const digit = bytes[at] - ZERO;
    if (digit >>> 0 < 10) high = Math.imul(high, 10) + digit | 0;
    else if (digit === POINT - ZERO) point = at;
    else return false;
  }
  for (; at < end; at++) {
    const digit = bytes[at] - ZERO;
    if (digit >>> 0 < 10) low = Math.imul(low, 10) + digit | 0;
    else if (digit === POINT - ZERO) point = at;
    else return false;
  }
  const digits = high * (point >= split && point < end - 1 ? 1e8 : 1e9) + low, exponent = shift - (end - 1 - point);
  const size = exponent < 0 ? digits / POWERS_OF_TEN[-exponent] : digits * POWERS_OF_TEN[exponent];
  values[row] = negative ? -size : size;
  return digits <= Number.MAX_SAFE_INTEGER;
}

/** Keeps one dictionary from batch to batch, until it is full. */
function stringReader(slot: Slot, flat: ColumnReader): ColumnReader {
  let table = new StringTable();
  let rowsCoded = 0;
  let flatRowsLeft = 0;
  return (scan) => {
    if (flatRowsLeft > 0) {
      flatRowsLeft -= scan.rows;
      return flat(scan);
    }
    rowsCoded += scan.rows;
    const column = readCodes(scan, slot, table);
    if (column) return column;
    if (rowsCoded < 2 * table.dictionary.length + scan.rows) flatRowsLeft = ROWS_WITHOUT_DICTIONARY;
    table = new StringTable();
    rowsCoded = 0;
    return flat(scan);
  };
}

function readCodes({ rows, spans, text }: JsonScanner, { slot, stride }: Slot, table: StringTable): Column | undefined {
  const codes = new Int32Array(rows);
  let nulls: Nulls = null;
  for (let row = 0, at = slot; row < rows; row++, at += stride) {
    const start = spans[at], end = spans[at + 1];
    if (end === 0 || text.bytes[start] === LETTER_N) (nulls ??= new Uint8Array(rows))[row] = 1;
    else if ((codes[row] = table.codeOf(text, start, end)) < 0) return undefined;
  }
  // Even the code under a NULL names an entry.
  return table.dictionary.length > 0
    ? dictionaryColumn(codes, table.dictionary, nulls)
    : flatColumn("string", new Array<Value>(rows).fill(""), nulls);
}
