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
function cellReader({ name, type, format }: DeclaredField, { slot, stride }: Slot, timeZone: string): CellReader {
  const reader = jsonReader(type, format);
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
  const { rows, spans, text: { view } } = scan;
  const whole = type !== "number";
  const values = new Float64Array(rows);
  let nulls: Nulls = null;
  let wide: [row: number, value: bigint][] | undefined;
  for (let row = 0, at = slot; row < rows; row++, at += stride) {
    const quick = shortNumeral(view, spans[at], spans[at + 1], shift);
    if (whole ? Number.isSafeInteger(quick) : !Number.isNaN(quick)) {
      values[row] = whole ? quick + 0 : quick;
      continue;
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
 * The numeral times 10^`shift`, or NaN unless it is plain digits that a float holds exactly. One operation on two exact
 * floats is rounded correctly, so the result is the one that `JSON.parse` gives, and is whole only if it truly is.
 */
function shortNumeral(view: DataView, start: number, end: number, shift: number): number {
  if (end === 0 || end - start >= POWERS_OF_TEN.length) return NaN;
  const negative = view.getUint8(start) === MINUS;
  let digits = 0, exponent = shift;
  for (let at = negative ? start + 1 : start; at < end;) {
    // Four digits at once where there are four: the arithmetic pairs up the bytes of one word.
    const word = view.getInt32(at, true) ^ 0x30303030;
    if (end - at >= 4 && (word & 0xf0f0f0f0) === 0) {
      const pairs = Math.imul(word, 10) + (word >> 8) & 0x00ff00ff;
      digits = digits * 10_000 + ((pairs & 0xff) * 100 + (pairs >> 16));
      at += 4;
      continue;
    }
    const digit = word & 0xff;
    at++;
    if (digit < 10) digits = digits * 10 + digit;
    else if (digit === (POINT ^ ZERO)) exponent -= end - at;
    else return NaN;
  }
  if (digits > Number.MAX_SAFE_INTEGER) return NaN;
  const size = exponent < 0 ? digits / POWERS_OF_TEN[-exponent] : digits * POWERS_OF_TEN[exponent];
  return negative ? -size : size;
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
