import { Buffer } from "node:buffer";
import { createHash } from "node:crypto";
import type { _Record } from "@aws-sdk/client-kinesis";
import { PbfReader } from "pbf";
import type { Batch } from "../../engine/batch.ts";
import { columnOf, constantColumn } from "../../engine/column.ts";
import type { Field } from "../../engine/types.ts";
import { timestampFromMillis } from "../../engine/values/time.ts";
import { MESSAGE, RECEIVED_AT } from "../intake/consumer.ts";
import { payloadColumn } from "../intake/payloads.ts";

/** The Kinesis Producer Library packs records as these bytes, a Protocol Buffers message, and that message's MD5. */
const MAGIC = Buffer.from("f3899ac2", "hex");
const DIGEST_BYTES = 16;

export const FIELDS: readonly Field[] = [
  MESSAGE,
  { name: "partition_key", type: "string" },
  { name: "sequence_number", type: "string" },
  { name: "subsequence_number", type: "integer" },
  { name: "shard_id", type: "string" },
  { name: "arrived_at", type: "timestamp" },
  { name: "headers", type: "string" },
  RECEIVED_AT,
];

interface UserRecord {
  readonly data: Uint8Array;
  readonly key: string | null;
}

export function batchOfRecords(records: readonly _Record[], shardId: string): Batch {
  const rows = records.flatMap((record) => {
    const data = record.Data ?? new Uint8Array();
    const parts = unpack(data) ?? [{ data, key: record.PartitionKey ?? null }];
    return parts.map(({ data, key }, index) => ({ data, key, index, record }));
  });
  const arrivalOf = ({ ApproximateArrivalTimestamp: time }: _Record) => time ? timestampFromMillis(+time) : null;
  return {
    length: rows.length,
    columns: [
      payloadColumn(rows.map(({ data }) => data)),
      columnOf("string", rows.map(({ key }) => key)),
      columnOf("string", rows.map(({ record }) => record.SequenceNumber!)),
      columnOf("integer", rows.map(({ index }) => index)),
      constantColumn("string", shardId, rows.length),
      columnOf("timestamp", rows.map(({ record }) => arrivalOf(record))),
      constantColumn("string", null, rows.length),
    ],
  };
}

/** The records inside an aggregated one. Anything else, a damaged one included, is left whole. */
function unpack(data: Uint8Array): UserRecord[] | undefined {
  if (data.length <= MAGIC.length + DIGEST_BYTES || !MAGIC.every((byte, i) => data[i] === byte)) return undefined;
  const body = data.subarray(MAGIC.length, -DIGEST_BYTES);
  if (!createHash("md5").update(body).digest().equals(data.subarray(-DIGEST_BYTES))) return undefined;
  const keys: string[] = [], parts: { keyIndex: number; data: Uint8Array }[] = [];
  try {
    new PbfReader(body).readFields((tag, _, reader) => {
      if (tag === 1) keys.push(reader.readString());
      if (tag !== 3) return;
      parts.push(new PbfReader(reader.readBytes()).readFields((tag, part, reader) => {
        if (tag === 1) part.keyIndex = reader.readVarint();
        if (tag === 3) part.data = reader.readBytes();
      }, { keyIndex: 0, data: body.subarray(0, 0) }));
    }, undefined);
  } catch {
    return undefined;
  }
  return parts.length > 0 ? parts.map(({ keyIndex, data }) => ({ data, key: keys[keyIndex] ?? null })) : undefined;
}
