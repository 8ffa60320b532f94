// Kettle's serialization of rows, as its `RowMeta` and `ValueMetaBase` read it.
import { Buffer } from "node:buffer";
import type { Batch } from "../../engine/batch.ts";
import { valueAt } from "../../engine/column.ts";
import { columnType, type Field, type ValueOf } from "../../engine/types.ts";
import { splitTimestamp, startOfDate } from "../../engine/values/time.ts";
import type { TypeName } from "../../wire/values.ts";
import { MessageWriter } from "../postgres/message_writer.ts";

interface KettleType<T> {
  readonly code: number;
  readonly name: string;
  write(out: MessageWriter, value: T, timeZone: string): void;
}

export const KETTLE_TYPES: { readonly [Name in TypeName]: KettleType<ValueOf[Name]> } = {
  number: { code: 1, name: "Number", write: (out, value) => out.float64(value) },
  string: { code: 2, name: "String", write: (out, value) => out.text(value) },
  // Kettle's Date is an instant, so a day is sent as its start.
  date: {
    code: 3,
    name: "Date",
    write: (out, days, timeZone) => out.int64(splitTimestamp(startOfDate(days, timeZone)).seconds * 1000),
  },
  boolean: { code: 4, name: "Boolean", write: (out, value) => out.byte(Number(value)) },
  integer: { code: 5, name: "Integer", write: (out, value) => out.int64(value) },
  decimal: { code: 6, name: "BigNumber", write: (out, value) => out.text(value.toString()) },
  binary: { code: 8, name: "Binary", write: (out, value) => out.int32(value.length).bytes(value) },
  timestamp: {
    code: 9,
    name: "Timestamp",
    write(out, value): void {
      const { seconds, micros } = splitTimestamp(value);
      out.int64(seconds * 1000 + Math.floor(micros / 1000)).int32(micros * 1000);
    },
  },
};

/** As a length, a precision or a text. */
const NONE = -1;
const POSTGRES_FRAME_BYTES = 5;

/** Java's numbers and counted texts are PostgreSQL's, so this is one of its messages without the frame. */
function encoded(write: (out: MessageWriter) => void): Uint8Array {
  const out = new MessageWriter().begin("-");
  write(out);
  out.end();
  return out.take().subarray(POSTGRES_FRAME_BYTES);
}

/** `DataOutput.writeUTF`: each UTF-16 unit is encoded by itself, and NUL takes two bytes. */
export function javaUtf(text: string): Uint8Array {
  const longest = Math.floor(0xffff / 3);
  const bytes = text.slice(0, longest).split("").flatMap((char) => {
    const unit = char.charCodeAt(0), last = 0x80 | unit & 0x3f;
    if (unit > 0 && unit < 0x80) return [unit];
    return unit < 0x800 ? [0xc0 | unit >> 6, last] : [0xe0 | unit >> 12, 0x80 | unit >> 6 & 0x3f, last];
  });
  return Uint8Array.from([bytes.length >> 8, bytes.length & 0xff, ...bytes]);
}

/** What comes before the rows. The driver names `id` in its control statements, and sends none if it is empty. */
export function resultHead(service: string, id: string, fields: readonly Field[], timeZone: string): Uint8Array {
  // The service's transformation and the query's, each with its id. Here one run does both.
  const names = [service, service, id, service, id].map(javaUtf);
  const columns = encoded((out) => {
    out.int32(fields.length);
    for (const { name, type } of fields) {
      out.int32(KETTLE_TYPES[columnType(type)].code).int32(0).text(name); // normal storage
      out.int32(NONE).int32(NONE); // length, precision
      out.int32(NONE).int32(NONE).int32(NONE); // origin, comments, mask
      out.text(".").text(",").int32(NONE); // decimal, grouping and currency symbols
      out.int32(0).byte(0); // not trimmed, case-sensitive
      out.text("en-US").byte(1).int32(0); // the collator: its locale, disabled, its strength
      out.byte(0).byte(0).byte(0); // ascending, not padded, strict dates
      out.text("en_US").text(timeZone).byte(0); // the dates' locale and zone, strict numbers
    }
  });
  return Buffer.concat([...names, columns]);
}

export function resultRows(fields: readonly Field[], { length, columns }: Batch, timeZone: string): Uint8Array {
  const types = fields.map(({ type }): KettleType<unknown> => KETTLE_TYPES[columnType(type)]);
  return encoded((out) => {
    for (let row = 0; row < length; row++) {
      for (let i = 0; i < types.length; i++) {
        const value = valueAt(columns[i], row);
        if (value === null) out.byte(1);
        else types[i].write(out.byte(0), value, timeZone);
      }
    }
  });
}
