import { isDataError, quoted } from "../../engine/errors.ts";
import type { DeclaredField } from "../../engine/field_declaration.ts";
import { batchOf } from "../../engine/batch.ts";
import type { StepIo } from "../../engine/step.ts";
import type { Type, Value } from "../../engine/types.ts";
import { canConvert, converter, fromJson, toText } from "../../engine/values/convert.ts";
import { int64 } from "../../engine/values/int64.ts";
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

export function cellReader(column: DatabaseColumn, field: DeclaredField, timeZone: string): (cell: Cell) => Value {
  const { decode, type } = column;
  if (decode) return (cell) => cell === null ? null : fit(decode(cell, timeZone), type!, field, timeZone);
  return (cell) =>
    cell === null ? null : fit(typeof cell === "bigint" ? int64(cell) : cell, typeOfCell(cell), field, timeZone);
}

/** Reads a row's value for each field. A data error names the field. */
export function readRow<Row>(row: Row, fields: readonly DeclaredField[], readers: ((row: Row) => Value)[]): Value[] {
  const values = new Array<Value>(readers.length);
  let i = 0;
  try {
    for (; i < readers.length; i++) values[i] = readers[i](row);
    return values;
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
