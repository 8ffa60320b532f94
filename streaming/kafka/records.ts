// Kafka's record batches (message format 2), read straight into columns.
import { Buffer, isAscii, isUtf8 } from "node:buffer";
import { gunzipSync, zstdDecompressSync } from "node:zlib";
import { compressionsAlgorithms, crc32c } from "@platformatic/kafka";
import type { Batch } from "../../engine/batch.ts";
import {
  bytesColumn,
  type Column,
  columnOf,
  constantColumn,
  dictionaryColumn,
  flatColumn,
} from "../../engine/column.ts";
import { messageOf } from "../../engine/errors.ts";
import { timestampFromMillis } from "../../engine/values/time.ts";
import { headersColumn } from "../headers.ts";

/** Where the fields of a batch's header are. */
const AT = { length: 8, magic: 16, crc: 17, attributes: 21, lastDelta: 23, time: 27, maxTime: 35, producer: 43 };
const COUNT_AT = 57, RECORDS_AT = 61, LENGTH_END = 12, SMALLEST_RECORD = 7;
const CODEC = 0b111, LOG_APPEND_TIME = 0b1000, TRANSACTIONAL = 0b1_0000, CONTROL = 0b10_0000;
const LAST_MILLIS = Date.UTC(10_000, 0) - 1;
/** Batches beyond this much are left for the next fetch. */
const ENOUGH_BYTES = 8 * 2 ** 20;
const UNPACKED = { maxOutputLength: 256 * 2 ** 20 };

/** One dictionary for each topic, so that a batch that spans two fetches copies no strings. */
const TOPICS = new Map<string, string[]>();

const CODECS: readonly (readonly [string, (packed: Buffer) => Buffer])[] = [
  ["plain", (bytes) => bytes],
  ["gzip", (packed) => gunzipSync(packed, UNPACKED)],
  ["snappy", compressionsAlgorithms.snappy.decompressSync],
  ["lz4", compressionsAlgorithms.lz4.decompressSync],
  ["zstd", (packed) => zstdDecompressSync(packed, UNPACKED)],
];

export interface AbortedTransaction {
  readonly producerId: bigint;
  readonly firstOffset: bigint;
}

/** What a fetch brought for a partition. It may start before the offset that was asked for, and end in mid-batch. */
export interface Fetched {
  readonly records: Buffer;
  readonly aborted: readonly AbortedTransaction[];
}

export interface Origin {
  readonly topic: string;
  readonly partition: number;
  /** The first offset that is wanted. */
  readonly next: number;
}

interface Run {
  readonly bytes: Buffer;
  readonly count: number;
  readonly firstOffset: number;
  readonly time: number;
  /** The broker has put its own time on every record. */
  readonly restamped: boolean;
}

/** The committed records from `origin.next` on, and the offset after them. It throws if the first batch is unreadable. */
export function readRecords(
  { records, aborted }: Fetched,
  origin: Origin,
  keyType: "text" | "binary",
): { messages?: Batch; next: number } {
  const coming = aborted.toSorted((a, b) => Number(b.firstOffset - a.firstOffset)), aborting = new Set<bigint>();
  const runs: Run[] = [];
  let { next } = origin, size = 0;
  for (let at = 0, end; at + LENGTH_END <= records.length && size < ENOUGH_BYTES; at = end) {
    end = at + LENGTH_END + records.readUInt32BE(at + AT.length);
    if (end > records.length) break;
    const batch = records.subarray(at, end);
    try {
      if (batch[AT.magic] !== 2) throw new Error("its format is older than Kafka 0.11");
      if (crc32c(batch.subarray(AT.attributes)) !== batch.readUInt32BE(AT.crc)) {
        throw new Error("its checksum is wrong");
      }
      const attributes = batch.readInt16BE(AT.attributes), last = int64At(batch, 0) + batch.readInt32BE(AT.lastDelta);
      let wanted = !(attributes & CONTROL);
      if (attributes & TRANSACTIONAL) {
        while (coming.length && coming.at(-1)!.firstOffset <= last) aborting.add(coming.pop()!.producerId);
        const producer = batch.readBigInt64BE(AT.producer);
        if (attributes & CONTROL) aborting.delete(producer);
        else wanted = !aborting.has(producer);
      }
      if (wanted && batch.readUInt32BE(COUNT_AT) > 0) {
        size += runs[runs.push(unpack(batch, attributes)) - 1].bytes.length;
      }
      // Compaction removes records but keeps a batch's last offset.
      next = Math.max(next, last + 1);
    } catch (cause) {
      if (next > origin.next) break;
      throw new Error(`Cannot read the batch at offset ${int64At(batch, 0)}: ${messageOf(cause)}`, { cause });
    }
  }
  return { messages: runs.length ? columnsOf(runs, size, origin, keyType) : undefined, next };
}

function int64At(bytes: Buffer, at: number): number {
  return bytes.readInt32BE(at) * 2 ** 32 + bytes.readUInt32BE(at + 4);
}

function unpack(batch: Buffer, attributes: number): Run {
  const codec = CODECS[attributes & CODEC], count = batch.readUInt32BE(COUNT_AT);
  if (!codec) throw new Error(`its codec, number ${attributes & CODEC}, is unknown`);
  let bytes;
  try {
    bytes = codec[1](batch.subarray(RECORDS_AT));
  } catch (cause) {
    throw new Error(`${codec[0]} failed: ${messageOf(cause)}`, { cause });
  }
  if (count * SMALLEST_RECORD > bytes.length) throw new Error("it has fewer records than it says");
  const restamped = (attributes & LOG_APPEND_TIME) !== 0;
  return {
    bytes,
    count,
    firstOffset: int64At(batch, 0),
    time: int64At(batch, restamped ? AT.maxTime : AT.time),
    restamped,
  };
}

class Scanner {
  at = 0;
  constructor(readonly bytes: Buffer) {}

  /** A zigzag varint, exact up to 2^52. */
  int(): number {
    let byte = this.bytes[this.at++];
    if (byte < 128) return (byte >> 1) ^ -(byte & 1);
    const negative = byte & 1;
    let half = (byte & 127) >> 1;
    for (let scale = 64; byte >= 128; scale *= 128) half += ((byte = this.bytes[this.at++]) & 127) * scale;
    return negative ? -half - 1 : half;
  }

  text(): string | null {
    const length = this.int();
    return length < 0 ? null : textOf(this.bytes.subarray(this.at, this.at += length));
  }
}

/** Bytes that are not UTF-8 are written as `\x` and hexadecimal digits, so that none are lost. */
function textOf(bytes: Buffer): string {
  return isUtf8(bytes) ? bytes.toString() : `\\x${bytes.toString("hex")}`;
}

/** A JSON object, in which a name that comes more than once has a list. */
function readHeaders(scanner: Scanner, count: number, end: number): string {
  const headers = new Map<string, (string | null)[]>();
  while (count-- > 0 && scanner.at < end) {
    const name = scanner.text() ?? "";
    (headers.get(name) ?? headers.set(name, []).get(name)!).push(scanner.text());
  }
  const members = [...headers].map(([name, all]) =>
    `${JSON.stringify(name)}:${JSON.stringify(all.length > 1 ? all : all[0])}`
  );
  return `{${members.join(",")}}`;
}

function columnsOf(runs: readonly Run[], size: number, origin: Origin, keyType: "text" | "binary"): Batch {
  const most = runs.reduce((sum, run) => sum + run.count, 0);
  // The values are moved to the front of this copy as it is read, which needs no object for each record.
  const values = new Uint8Array(size), scanner = new Scanner(Buffer.from(values.buffer));
  const valueEnds = new Uint32Array(most + 1), keyEnds = new Uint32Array(most + 1);
  const noValue = new Uint8Array(most), noKey = new Uint8Array(most);
  const offsets = new Float64Array(most), millis = new Float64Array(most);
  const headers: string[] = [];
  let keys = new Uint8Array(0);
  let rows = 0, valueEnd = 0, keyEnd = 0, runEnd = 0;
  for (const { bytes, count, firstOffset, time, restamped } of runs) {
    values.set(bytes, scanner.at = runEnd);
    runEnd += bytes.length;
    for (let i = 0, end; i < count; i++, scanner.at = end) {
      end = scanner.int() + scanner.at++;
      const timeDelta = scanner.int(), offset = firstOffset + scanner.int();
      const keyLength = scanner.int(), keyAt = scanner.at;
      if (keyLength > 0) scanner.at += keyLength;
      const valueLength = scanner.int(), valueAt = scanner.at;
      if (valueLength > 0) scanner.at += valueLength;
      const headerCount = scanner.int();
      if (!(scanner.at <= end && end <= runEnd)) throw new Error(`The batch at offset ${firstOffset} is damaged`);
      if (offset < origin.next) continue;
      if (headerCount > 0) headers[rows] = readHeaders(scanner, headerCount, end);
      if (keyEnd + keyLength > keys.length) {
        const earlier = keys;
        (keys = new Uint8Array(2 * (keyEnd + keyLength) + 1024)).set(earlier);
      }
      for (let k = 0; k < keyLength; k++) keys[keyEnd++] = values[keyAt + k];
      if (valueLength > 0) {
        values.copyWithin(valueEnd, valueAt, valueAt + valueLength);
        valueEnd += valueLength;
      }
      if (keyLength < 0) noKey[rows] = 1;
      if (valueLength < 0) noValue[rows] = 1;
      offsets[rows] = offset;
      millis[rows++] = restamped ? time : time + timeDelta;
      keyEnds[rows] = keyEnd;
      valueEnds[rows] = valueEnd;
    }
  }
  const nulls = (flags: Uint8Array): Uint8Array | null => flags.includes(1) ? flags.subarray(0, rows) : null;
  return {
    length: rows,
    columns: [
      keyColumn(keys.subarray(0, keyEnd), keyEnds.subarray(0, rows + 1), nulls(noKey), keyType),
      bytesColumn("binary", values.subarray(0, valueEnd), valueEnds.subarray(0, rows + 1), nulls(noValue)),
      dictionaryColumn(new Int32Array(rows), TOPICS.getOrInsert(origin.topic, [origin.topic])),
      constantColumn("integer", origin.partition, rows),
      flatColumn("integer", offsets.subarray(0, rows)),
      timeColumn(millis.subarray(0, rows)),
      headersColumn(rows, headers),
    ],
  };
}

function keyColumn(bytes: Uint8Array, ends: Uint32Array, nulls: Uint8Array | null, type: "text" | "binary"): Column {
  if (type === "binary") return bytesColumn("binary", bytes, ends, nulls);
  if (isAscii(bytes)) return bytesColumn("string", bytes, ends, nulls);
  const keyAt = (start: number, row: number): string | null =>
    nulls?.[row] ? null : textOf(Buffer.from(bytes.buffer, start, ends[row + 1] - start));
  return columnOf("string", Array.from(ends.subarray(0, -1), keyAt));
}

/** Kafka writes -1 for no time. */
function timeColumn(millis: Float64Array): Column {
  const micros = new Float64Array(millis.length);
  for (let row = 0; row < millis.length; row++) {
    if ((micros[row] = millis[row] * 1000) >= 0 && micros[row] <= Number.MAX_SAFE_INTEGER) continue;
    return columnOf(
      "timestamp",
      Array.from(millis, (ms) => ms < 0 || ms > LAST_MILLIS ? null : timestampFromMillis(ms)),
    );
  }
  return flatColumn("timestamp", micros);
}
