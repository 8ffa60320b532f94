import { Buffer } from "node:buffer";
import * as z from "zod";
import { rowsOf } from "../../engine/batch.ts";
import { compileProjection } from "../../engine/compiler/mod.ts";
import { quoted, SamovarError } from "../../engine/errors.ts";
import { defineStep } from "../../engine/step.ts";
import type { Value } from "../../engine/types.ts";
import { castTo, literal } from "../../sql/build.ts";
import { bindPayload, bindPerRow, perRowOption } from "../../sql/per_row.ts";
import { textHeaders } from "../headers.ts";
import { MAX_MESSAGE_BYTES } from "../intake/payloads.ts";
import { sendRows } from "../send_rows.ts";
import type { OutgoingRecord } from "./publisher.ts";
import { clusterOf, clusterOptions, isTopicName, TOPIC_RULE } from "./settings.ts";

export const kafkaProducer = defineStep({
  type: "kafka-producer",
  description: "Sends a record for each row, waits until every replica in sync has it, and passes the row on. In a " +
    "stream, a batch that Kafka did not take is sent again, so a record may come twice.",
  example: `name: tell
type: kafka-producer
brokers: 127.0.0.1:9092
topic: alerts
key: { field: device }
message: { expression: "json_build_object('temp', temp)" }`,
  input: "required",
  writes: true,
  options: z.strictObject({
    ...clusterOptions,
    topic: perRowOption.describe("The topic: fixed text, `{field: NAME}` or `{expression: SQL}`."),
    key: perRowOption.optional().describe("The key, given likewise. Records with one key keep their order."),
    message: perRowOption.optional().describe(
      "The value, given likewise. By default, the row as a JSON object. NULL with a key is a tombstone.",
    ),
    headers: perRowOption.optional().describe("The headers as a JSON object, given likewise."),
    compression: z.enum(["none", "gzip", "snappy", "lz4", "zstd"]).default("none").describe("The codec."),
  }),
  sqlOptions: ["topic", "key", "message", "headers"],
  async prepare(options, context) {
    const cluster = clusterOf(options, context), absent = literal("string", null);
    const topic = castTo("string", bindPerRow(options.topic, ["topic"], context));
    if (topic.kind === "literal") context.within(["topic"], () => topicOf(topic.value));
    const headers = options.headers === undefined
      ? absent
      : castTo("string", bindPerRow(options.headers, ["headers"], context));
    if (headers.kind === "literal") context.within(["headers"], () => headersOf(headers.value));
    const key = options.key === undefined ? absent : bindPayload(options.key, ["key"], context);
    const project = compileProjection([topic, key, bindPayload(options.message, ["message"], context), headers]);
    const { Publisher, sizeOf } = await import("./publisher.ts");

    function recordOf([topic, key, value, headers]: Value[]): OutgoingRecord {
      if (key === null && value === null) {
        throw new SamovarError("invalid_value", "The message is NULL, and has no key");
      }
      const record = { topic: topicOf(topic), key: bytesOf(key), value: bytesOf(value), headers: headersOf(headers) };
      if (sizeOf(record) <= MAX_MESSAGE_BYTES) return record;
      throw new SamovarError("invalid_value", `The record is over ${MAX_MESSAGE_BYTES / 2 ** 20} MB`);
    }

    return {
      fields: context.input,
      async run(io) {
        const publisher = await io.resource(
          options,
          () => Promise.resolve(new Publisher(cluster, options.compression)),
        );
        await sendRows(io, (rows) => rowsOf(project(rows, io.evaluation)).map(recordOf), async (records) => {
          const refused = await publisher.publish(records, io.signal);
          return new Map(records.flatMap((record, row) => refused.has(record) ? [[row, refused.get(record)!]] : []));
        });
      },
    };
  },
});

function topicOf(name: Value): string {
  if (typeof name === "string" && isTopicName(name)) return name;
  throw new SamovarError(
    "invalid_value",
    `${name === null ? "NULL" : quoted(String(name))} is not a topic's name: ${TOPIC_RULE}`,
  );
}

function bytesOf(value: Value): Buffer | null {
  return value === null ? null : typeof value === "string" ? Buffer.from(value) : Buffer.from(value as Uint8Array);
}

function headersOf(json: Value): OutgoingRecord["headers"] {
  return textHeaders(json).map(([name, value]) => [Buffer.from(name), bytesOf(value)] as const);
}
