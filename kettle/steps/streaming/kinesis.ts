import { countOf, settingOf } from "../../connections.ts";
import type { KettleStep } from "../../step.ts";
import { templated } from "../../text.ts";
import { batchingOf, consumed, CONSUMER_NOTES, payloadOf } from "./consumer.ts";
import { fromField } from "./producer.ts";
import { Properties } from "./properties.ts";

/** What tunes the client, or names the table in which Amazon's own library keeps its place. */
const INERT =
  /PREFETCH|TIMEOUT|CONNECTION|CONCURRENCY|RETR(Y|IES)|ACQUI|IDLE|BUFFER|THREAD|APPLICATION_NAME|FANOUT|MAX_/i;
const ACCOUNT_NOTE = "Credentials come from the environment or the AWS profile, as in Kettle.";

/** Files have `US_EAST_1` or `us-east-1`. */
function regionOf(properties: Properties): string | undefined {
  return settingOf(properties.get("REGION"))?.replace(/^\w+$/, (name) => name.toLowerCase().replaceAll("_", "-"));
}

export const kinesisConsumer: KettleStep = {
  ids: ["KinesisConsumer"],
  title: "Kinesis consumer",
  becomes: ["kinesis-consumer"],
  notes: [
    ...CONSUMER_NOTES,
    ACCOUNT_NOTE,
    "Its place is kept in the data folder, not in DynamoDB, and it always polls.",
    "The child gets `Message`, `Partition key`, `Sequence number`, `Subsequence number` and `Shard ID`.",
  ],
  input: "none",
  lower(step) {
    const properties = new Properties(step.xml), time = properties.get("SHARD_ITERATOR_TIMESTAMP");
    const positions = { LATEST: "latest", TRIM_HORIZON: "trim-horizon", AT_TIMESTAMP: "" };
    const start = properties.get("INITIAL_POSITION_IN_STREAM").choice(positions, "latest");
    const options = {
      region: regionOf(properties),
      stream: templated(properties.get("STREAM_NAME").required()),
      start: start || templated(time.required()),
      pollInterval: countOf(properties.get("POLL_INTERVAL")),
      payload: payloadOf(properties.get("MESSAGE_DATA_TYPE")),
    };
    const rows = consumed(step, "kinesis-consumer", options, batchingOf(properties), [
      ["Message", "message"],
      ["Partition key", "partition_key"],
      ["Sequence number", "sequence_number"],
      ["Subsequence number", "subsequence_number"],
      ["Shard ID", "shard_id"],
    ]);
    properties.finish(INERT);
    return rows;
  },
};

export const kinesisProducer: KettleStep = {
  ids: ["KinesisProducer"],
  title: "Kinesis producer",
  becomes: ["kinesis-producer"],
  notes: [ACCOUNT_NOTE],
  perRow: true,
  lower(step) {
    const properties = new Properties(step.xml);
    const name = properties.get("STREAM_NAME"), field = properties.get("STREAM_FIELD_NAME");
    const options = {
      region: regionOf(properties),
      stream: properties.get("STREAM_IN_FIELD").flag() ? fromField(step, field) : templated(name.required()),
      partitionKey: settingOf(properties.get("PARTITION_KEY")),
      message: fromField(step, properties.get("FIELD_TO_SEND")),
    };
    properties.finish(INERT);
    return step.add("kinesis-producer", step.input(), options, step.input().fields);
  },
};
