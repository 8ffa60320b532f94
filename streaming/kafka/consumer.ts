import * as z from "zod";
import { byteSize } from "../../engine/byte_size.ts";
import { duration } from "../../engine/duration.ts";
import type { PortableConsumer } from "../../engine/portable.ts";
import { defineStep } from "../../engine/step.ts";
import type { Field } from "../../engine/types.ts";
import { parseTimestamp } from "../../engine/values/time.ts";
import { consume, CONSUMER, consumerOptions, MESSAGE, prepareConsumer, RECEIVED_AT } from "../intake/consumer.ts";
import { clusterOf, clusterOptions, isTopicName, TOPIC_RULE, withinTopicName } from "./settings.ts";
import type { Subscription } from "./subscriber.ts";

const AFTER_KEY: readonly Field[] = [
  MESSAGE,
  { name: "topic", type: "string" },
  { name: "partition", type: "integer" },
  { name: "offset", type: "integer" },
  { name: "timestamp", type: "timestamp" },
  { name: "headers", type: "string" },
  RECEIVED_AT,
];

export const kafkaConsumer = defineStep({
  type: "kafka-consumer",
  description: "Reads Kafka topics as a member of a group and cuts the records into batches, with the fields `key`, " +
    "`message`, `topic`, `partition`, `offset`, `timestamp`, `headers` and `received_at`. On one host, each record " +
    "appears exactly once.",
  example: `name: orders
type: kafka-consumer
brokers: 127.0.0.1:9092
topics: [orders]
group: dashboards`,
  ...CONSUMER,
  escapes: { topics: withinTopicName },
  options: z.strictObject({
    ...clusterOptions,
    topics: z.array(z.string().refine(isTopicName, `is not a topic's name: ${TOPIC_RULE}`)).min(1).max(1000)
      .describe("The topics' names."),
    group: z.string().min(1).max(249).optional().describe(
      "The consumer group under `serve`. By default it comes from the data folder, the file and the step, so hosts " +
        "that are to share the work must name one.",
    ),
    start: z.string().regex(
      /^(earliest$|latest$|\d{4}-)/,
      "expected earliest, latest, or a time such as 2030-01-31T08:00:00Z",
    )
      .default("earliest").describe("Where to start the first time: `earliest`, `latest`, or a time."),
    keyType: z.enum(["text", "binary"]).default("text").describe("The type of `key`."),
    sessionTimeout: duration.refine((ms) => ms >= 6000 && ms <= 1_800_000, "must be from 6s to 30m").prefault("10s")
      .describe("How long the group waits for a silent host before the others take over."),
    prefetch: byteSize.refine((bytes) => bytes <= 64 * 2 ** 20, "must be at most 64MB").prefault("1MB")
      .describe("How much to ask of a broker at a time."),
    ...consumerOptions,
  }),
  async prepare(options, context) {
    const { group, keyType, prefetch, sessionTimeout: sessionMs, start: from } = options;
    const start = from === "earliest" || from === "latest"
      ? from
      : Math.max(0, Math.ceil(Number(context.within(["start"], () => parseTimestamp(from, context.timeZone))) / 1000));
    const cluster = clusterOf(options, context), topics = [...new Set(options.topics)];
    const { Subscriber } = await import("./subscriber.ts");
    const subscription: Subscription = { cluster, topics, group, start, keyType, prefetch, sessionMs };
    const fields: Field[] = [{ name: "key", type: keyType === "text" ? "string" : "binary" }, ...AFTER_KEY];
    const prepared = await prepareConsumer(options, context, {
      fields,
      partitionFields: ["topic", "partition"],
      start: (inbox) => new Subscriber(subscription, inbox),
    });
    async function portable(): Promise<PortableConsumer> {
      const { RelayFetcher } = await import("./relay.ts");
      const open: PortableConsumer["open"] = (intake, work) => {
        const relay: Subscription["relay"] = (fetching) => new RelayFetcher(fetching, cluster, intake, work);
        return consume(
          { fields, start: (inbox) => new Subscriber({ ...subscription, relay }, inbox) },
          options,
          intake,
        );
      };
      return { kind: "kafka", batch: options.batch, open };
    }
    return { ...prepared, portable };
  },
});
