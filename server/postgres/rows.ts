import type { Batch } from "../../engine/batch.ts";
import { type Column, valueAt } from "../../engine/column.ts";
import { columnType, type Value, type ValueOf } from "../../engine/types.ts";
import { subtractInt64 } from "../../engine/values/int64.ts";
import { formatNumber } from "../../engine/values/scalar_text.ts";
import type { ResultField } from "../../services/api.ts";
import { OID, postgresTypeOf } from "../../services/catalog/type_ids.ts";
import type { TypeName } from "../../wire/values.ts";
import type { MessageWriter } from "./message_writer.ts";
import { writeNumeric } from "./numeric.ts";
import { dateText, EPOCH_DAYS, EPOCH_MICROS, timestampText } from "./time_text.ts";

/** For each column or value, whether it travels in binary. A single item is for them all, and none means text. */
export type Formats = readonly boolean[];

export function isBinaryAt(formats: Formats, index: number): boolean {
  return formats[formats.length === 1 ? 0 : index] ?? false;
}

type Encoder<Cell> = (out: MessageWriter, value: Cell, timeZone: string) => unknown;
type Encoders = { readonly [Name in TypeName]: Encoder<ValueOf[Name]> };

const TEXT: Encoders = {
  string: (out, value) => out.text(value),
  boolean: (out, value) => out.text(value ? "t" : "f"),
  integer: (out, value) => out.text(`${value}`),
  number: (out, value) => out.text(formatNumber(value)),
  decimal: (out, value) => out.text(value.toString()),
  date: (out, value) => out.text(dateText(value)),
  timestamp: (out, value, timeZone) => out.text(timestampText(value, timeZone)),
  binary: (out, value) => out.text(`\\x${value.toHex()}`),
};

const BINARY: Encoders = {
  string: TEXT.string,
  boolean: (out, value) => out.int32(1).byte(Number(value)),
  integer: (out, value) => out.int32(8).int64(value),
  number: (out, value) => out.int32(8).float64(value),
  decimal: writeNumeric,
  date: (out, value) => out.int32(4).int32(value - EPOCH_DAYS),
  timestamp: (out, value) => out.int32(8).int64(subtractInt64(value, EPOCH_MICROS)),
  binary: (out, value) => out.int32(value.length).bytes(value),
};

/** A RowDescription, or NoData for a statement that gives no rows. */
export function writeDescription(
  out: MessageWriter,
  fields: readonly ResultField[] | undefined,
  formats: Formats,
): void {
  if (!fields) return out.begin("n").end();
  out.begin("T").int16(fields.length);
  fields.forEach(({ name, type, fits32Bits }, index) => {
    const { oid, size } = fits32Bits ? { oid: OID.int4, size: 4 } : postgresTypeOf(columnType(type));
    // No table, no column number and no type modifier.
    out.string(name).int32(0).int16(0).int32(oid).int16(size).int32(-1).int16(Number(isBinaryAt(formats, index)));
  });
  out.end();
}

/** Gives a function that writes one of the batch's rows as a DataRow. */
export function rowWriter(
  out: MessageWriter,
  fields: readonly ResultField[],
  batch: Batch,
  formats: Formats,
  timeZone: string,
): (row: number) => void {
  const cells = batch.columns.map((column, index) =>
    cellWriter(out, column, encoderFor(fields[index], isBinaryAt(formats, index)), timeZone)
  );
  return (row) => {
    out.begin("D").int16(cells.length);
    for (const writeCell of cells) writeCell(row);
    out.end();
  };
}

function encoderFor({ type, fits32Bits }: ResultField, isBinary: boolean): Encoder<Value> {
  if (isBinary && fits32Bits) return (out, value) => out.int32(4).int32(value as number);
  return (isBinary ? BINARY : TEXT)[columnType(type)] as Encoder<Value>;
}

function cellWriter(
  out: MessageWriter,
  column: Column,
  encode: Encoder<Value>,
  timeZone: string,
): (row: number) => void {
  return (row) => {
    const value = valueAt(column, row);
    if (value === null) out.int32(-1);
    else encode(out, value, timeZone);
  };
}
