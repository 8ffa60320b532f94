import * as z from "zod";
import { isDataError, quoted } from "../../engine/errors.ts";
import type { DeclaredField } from "../../engine/field_declaration.ts";
import { batchOf } from "../../engine/batch.ts";
import type { StepIo } from "../../engine/step.ts";
import type { Field, Type, Value } from "../../engine/types.ts";
import { canConvert, converter, fromJson, toText } from "../../engine/values/convert.ts";
import { int64 } from "../../engine/values/int64.ts";
import type { Client } from "./client.ts";
import { type Cell, type DatabaseColumn, unfit } from "./database.ts";
import type { Known } from "./predicate.ts";

/** A value as a field of another type holds it. Throws a data error where that would change it. */
export function fit(value: Known, from: Type, { type, format }: Omit<DeclaredField, "name">, timeZone: string): Value {
  if (from === type) return value;
  const refuse = (hint = ""): Error =>
    unfit(`Cannot read the ${from} ${quoted(toText(value, from))} as ${type}${hint}`);
  if (from === "binary" || type === "binary") throw refuse();
  if (type === "string") return toText(value, from);
  if (from === "string") {
    const hasTime = type === "date" && !format && /^\s*[\d/-]+[T ][0:.]*[1-9]/.test(value as string);
    if (hasTime) throw refuse(": it has a time of day");
    return fromJson(value, type, { timeZone, format });
  }
  if (from === "boolean" || from === "date" || from === "timestamp") {
    if (!canConvert(from, type)) throw refuse();
    return converter(from, type, format)(value, timeZone);
  }
  if (type === "boolean") {
    if (value !== 0 && value !== 1) throw refuse();
    return value === 1;
  }
  if (type === "number" && typeof value === "bigint" && BigInt(Number(value)) !== value) throw refuse(" exactly");
  if (type === "integer" && Number.isInteger(value)) return int64(BigInt(value as number));
  if (type === "date" || type === "timestamp") {
    // As milliseconds these would be near 1970. More likely they are seconds or Julian days.
    const isDoubtful = type === "date" || Math.abs(Number(String(value))) < 1e11;
    if (!format && isDoubtful) throw refuse('; give it a format under "fields", such as epoch-seconds');
    return converter(from, type, format)(value, timeZone);
  }
  return fromJson(String(value), type, { timeZone });
}

export function typeOfCell(cell: NonNullable<Cell>): Type {
  if (typeof cell === "bigint") return "integer";
  return typeof cell === "string" ? "string" : typeof cell === "number" ? "number" : "binary";
}

/** The one type that holds values of all these. */
export function commonType(types: ReadonlySet<Type>): Type {
  if (types.size === 1) return [...types][0];
  if (types.size === 0 || !types.isSubsetOf(new Set(["integer", "number", "decimal"]))) return "string";
  return types.has("decimal") ? "decimal" : "number";
}

/** Reads the field from the column at `at`. */
export function cellReader(
  columns: readonly DatabaseColumn[],
  at: number,
  field: DeclaredField,
  timeZone: string,
): (row: readonly Cell[]) => Value {
  const { decode, type } = columns[at];
  return (row) => {
    const cell = row[at];
    if (cell === null) return null;
    if (!decode) return fit(typeof cell === "bigint" ? int64(cell) : cell, typeOfCell(cell), field, timeZone);
    const value = decode(cell, timeZone);
    // A column of booleans may hold them as integers.
    return fit(value, type === "boolean" && typeof value !== "boolean" ? "integer" : type!, field, timeZone);
  };
}

/** How values are sent. */
export const spellingOptions = {
  emptyAsNull: z.boolean().default(false).describe("Sends the empty string as NULL."),
  yesNo: z.boolean().default(false).describe(
    "Sends a boolean as `Y` or `N`, unless its column is known not to be text.",
  ),
};

/** The database converts a value to its column's type, but for a key, and where some would guess or round. */
export function cellWriter(
  { dialect, timeZone }: Client,
  from: Type,
  column?: DatabaseColumn,
  { asKey = false, emptyAsNull = false, yesNo = false } = {},
): (value: Value) => Cell {
  if (yesNo && from === "boolean" && (column?.type ?? "string") === "string") {
    return (value) => value === null ? null : value ? "Y" : "N";
  }
  const to = column?.type ?? from;
  const isOurs = asKey || (to === "integer" && (from === "number" || from === "decimal")) ||
    (to === "timestamp" && (from === "date" || from === "string")) || (to === "date" && from === "timestamp");
  const target = { type: isOurs ? to : from };
  return (value) =>
    value === null || (emptyAsNull && value === "")
      ? null
      : dialect.encode(fit(value, from, target, timeZone)!, target.type, timeZone, column);
}

/** Works out a row's item for each field. A data error names the field. */
export function readRow<Row, Item>(row: Row, fields: readonly Field[], readers: ((row: Row) => Item)[]): Item[] {
  const items = new Array<Item>(readers.length);
  let i = 0;
  try {
    for (; i < readers.length; i++) items[i] = readers[i](row);
    return items;
  } catch (error) {
    throw isDataError(error) ? unfit(`Field ${quoted(fields[i].name)}: ${error.message}`) : error;
  }
}

/** Puts out a source's rows, and rejects those whose values do not fit their fields. */
export async function emitRows<Row>(
  io: StepIo,
  rows: readonly Row[],
  fields: readonly DeclaredField[],
  readers: ((row: Row) => Value)[],
): Promise<void> {
  const passed: Value[][] = [], reasons: string[] = [];
  for (const row of rows) {
    io.counters.input++;
    try {
      passed.push(readRow(row, fields, readers));
    } catch (error) {
      if (!isDataError(error)) throw error;
      reasons.push(`${error.message}, in row ${io.counters.input}`);
    }
  }
  await io.reject({ length: reasons.length, columns: [] }, reasons);
  await io.emit(batchOf(fields, passed));
}
