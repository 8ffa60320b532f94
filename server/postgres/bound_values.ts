import type { Buffer } from "node:buffer";
import type { Int64, Type, Value } from "../../engine/types.ts";
import { arrayText } from "../../engine/values/array_text.ts";
import { SECONDS_PER_DAY } from "../../engine/values/calendar.ts";
import { parseLiteral, toText } from "../../engine/values/convert.ts";
import { int64 } from "../../engine/values/int64.ts";
import { Interval } from "../../engine/values/interval.ts";
import { checkTimestamp } from "../../engine/values/time.ts";
import type { BoundValue } from "../../services/api.ts";
import { OID } from "../../services/catalog/type_ids.ts";
import { exponentOf } from "../../sql/limits.ts";
import { DATA_TYPES } from "../../services/catalog/data_types.ts";
import { PostgresError } from "./errors.ts";
import { MessageReader, textOf } from "./message_reader.ts";
import { checkExponent, readNumeric } from "./numeric.ts";
import { EPOCH_DAYS, EPOCH_MICROS } from "./time_text.ts";

interface Decoder {
  /** Without one, the value is text that takes its type from where it is used. */
  readonly type?: Type;
  /** Of the binary form, where it is fixed. */
  readonly size?: number;
  read(bytes: Buffer): Value;
}

const TEXT: Decoder = { read: textOf };

const DECODERS = new Map<number, Decoder>([
  [OID.bool, { type: "boolean", size: 1, read: (bytes) => bytes[0] !== 0 }],
  [OID.int2, { type: "integer", size: 2, read: (bytes) => bytes.readInt16BE() }],
  [OID.int4, { type: "integer", size: 4, read: (bytes) => bytes.readInt32BE() }],
  [OID.oid, { type: "integer", size: 4, read: (bytes) => bytes.readUInt32BE() }],
  [OID.int8, { type: "integer", size: 8, read: (bytes) => int64(bytes.readBigInt64BE()) }],
  [OID.float4, { type: "number", size: 4, read: (bytes) => bytes.readFloatBE() }],
  [OID.float8, { type: "number", size: 8, read: (bytes) => bytes.readDoubleBE() }],
  [OID.numeric, { type: "decimal", read: readNumeric }],
  [OID.date, { type: "date", size: 4, read: readDate }],
  [OID.timestamp, { type: "local timestamp", size: 8, read: readTimestamp }],
  [OID.timestamptz, { type: "timestamp", size: 8, read: readTimestamp }],
  [OID.interval, { type: "interval", size: 16, read: readInterval }],
  [OID.bytea, { type: "binary", read: (bytes) => new Uint8Array(bytes) }],
  [OID.uuid, { size: 16, read: (bytes) => bytes.toString("hex").replace(/(.{8})(.{4})(.{4})(.{4})/, "$1-$2-$3-$4-") }],
  // The first byte is a version.
  [OID.jsonb, { read: (bytes) => textOf(bytes.subarray(1)) }],
  ...[OID.text, OID.varchar, OID.bpchar, OID.name, OID.char, OID.json].map((oid) => [oid, TEXT] as const),
]);

/** Whether the client left the type for the server to work out. */
export function isUnspecified(oid: number): boolean {
  return oid === 0 || oid === OID.unknown;
}

export function nullOf(oid: number): BoundValue {
  const type = DECODERS.get(oid)?.type;
  return type ? { type, value: null } : null;
}

export function textValue(bytes: Buffer, oid: number, timeZone: string): BoundValue {
  const type = DECODERS.get(oid)?.type, text = textOf(bytes);
  if (!type) return text;
  if (type === "decimal") checkExponent(exponentOf(text));
  const value = parseLiteral(text, type, timeZone);
  return { type, value: oid === OID.float4 ? Math.fround(value as number) : value };
}

export function binaryValue(bytes: Buffer, oid: number): BoundValue {
  const decoder = DECODERS.get(oid), element = DATA_TYPES.find(({ array }) => array === oid && array !== 0);
  if (element) return readArray(bytes, element.oid);
  if (!decoder) {
    throw new PostgresError("feature_not_supported", `Binary values of the type ${oid} are not supported; send text`);
  }
  const { type, size = bytes.length, read } = decoder;
  if (bytes.length !== size) {
    const message = `A binary value of the type ${oid} has ${size} bytes, not ${bytes.length}`;
    throw new PostgresError("invalid_binary_representation", message);
  }
  return type ? { type, value: read(bytes) } : read(bytes) as string;
}

/** The number of dimensions, flags and the elements' type; each dimension's length and start; then the elements. */
function readArray(bytes: Buffer, oid: number): string {
  const reader = new MessageReader(bytes), dimensions = reader.int32();
  if (dimensions > 1) throw new PostgresError("feature_not_supported", "An array may have only one dimension");
  reader.bytes(8);
  const length = dimensions === 1 ? reader.bytes(8).readInt32BE() : 0, elements: (string | null)[] = [];
  while (elements.length < length) {
    const element = reader.value(), value = element && binaryValue(element, oid);
    elements.push(typeof value === "string" || value === null ? value : toText(value.value!, value.type));
  }
  return arrayText(elements);
}

function readDate(bytes: Buffer): number {
  const days = bytes.readInt32BE() + EPOCH_DAYS;
  checkTimestamp(BigInt(days * SECONDS_PER_DAY) * 1_000_000n);
  return days;
}

function readTimestamp(bytes: Buffer): Int64 {
  return int64(checkTimestamp(bytes.readBigInt64BE() + BigInt(EPOCH_MICROS)) as bigint);
}

function readInterval(bytes: Buffer): Interval {
  return new Interval(bytes.readInt32BE(12), bytes.readInt32BE(8), int64(bytes.readBigInt64BE()));
}
