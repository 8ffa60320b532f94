import * as z from "zod";
import { duration } from "../../engine/duration.ts";
import { messageOf, quoted, SamovarError } from "../../engine/errors.ts";
import { defineStep, type PrepareContext } from "../../engine/step.ts";
import { parseTimestamp } from "../../engine/values/time.ts";
import { CONSUMER, consumerOptions, prepareConsumer } from "../intake/consumer.ts";
import { FIELDS } from "./records.ts";
import { accountOf, accountOptions, STREAM_NAME, STREAM_NAME_RULE } from "./settings.ts";
import { MIN_POLL_MS, readStream, type Subscription } from "./stream_reader.ts";

export const kinesisConsumer = defineStep({
  type: "kinesis-consumer",
  description: "Reads every shard of a Kinesis stream, each record exactly once, and cuts the records into batches, " +
    "with the fields `message`, `partition_key`, `sequence_number`, `subsequence_number`, `shard_id`, `arrived_at`, " +
    "`headers` and `received_at`.",
  example: `name: sensors
type: kinesis-consumer
region: eu-west-1
stream: readings
start: latest`,
  ...CONSUMER,
  escapes: { stream: oneWord },
  options: z.strictObject({
    ...accountOptions,
    stream: z.string().regex(STREAM_NAME, STREAM_NAME_RULE).describe("The stream's name."),
    start: z.string().default("trim-horizon").describe(
      "Where to begin the first time: `trim-horizon` for the oldest record, `latest`, or a timestamp.",
    ),
    prefetch: z.int().min(1).max(10_000).default(10_000).describe("The most records to ask of a shard at once."),
    pollInterval: duration.refine((ms) => ms >= MIN_POLL_MS && ms <= 60_000, `must be from ${MIN_POLL_MS}ms to 1m`)
      .prefault("1s").describe("How often a shard that has been read to its tip is asked again."),
    ...consumerOptions,
  }),
  prepare(options, context) {
    const { stream, start, prefetch, pollInterval } = options;
    const account = accountOf(options, context);
    const subscription = { account, stream, start: startOf(start, context), prefetch, pollInterval };
    return prepareConsumer(options, context, {
      fields: FIELDS,
      partitionFields: ["shard_id"],
      start: (inbox) => ({ read: (signal) => readStream(subscription, inbox, signal) }),
    });
  },
});

function startOf(start: string, context: PrepareContext): Subscription["start"] {
  if (start === "trim-horizon" || start === "latest") return start;
  try {
    return Math.max(0, Math.ceil(Number(parseTimestamp(start, context.timeZone)) / 1000));
  } catch (error) {
    throw context.problem(["start"], `"start" must be trim-horizon, latest or a timestamp: ${messageOf(error)}`);
  }
}

/** Keeps a caller's value within one part of a name such as `plant-${site}`. */
function oneWord(value: string): string {
  if (/^\w+$/.test(value)) return value;
  throw new SamovarError("invalid_value", `${quoted(value)} must be letters, digits and underscores only`);
}
