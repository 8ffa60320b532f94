import * as z from "zod";
import { quoted, SamovarError } from "../../engine/errors.ts";
import { defineStep, type PrepareContext } from "../../engine/step.ts";
import { CONSUMER, consumerOptions, prepareConsumer } from "../intake/consumer.ts";
import { FIELDS } from "./deliveries.ts";
import { brokerOf, brokerOptions, exchangeTypeOption, shortString } from "./settings.ts";
import { amqpSubscriber, type Binding } from "./subscriber.ts";

const options = z.strictObject({
  ...brokerOptions,
  queue: shortString.min(1).optional().describe(
    "The queue, made durable if it is missing. With `exchange`, its default comes from the data folder, the file " +
      "and the step.",
  ),
  exchange: shortString.min(1).optional().describe("An exchange to bind the queue to, made durable if it is missing."),
  exchangeType: exchangeTypeOption.optional().describe("That exchange's type."),
  routingKeys: z.array(shortString).min(1).max(1000).optional().describe(
    "The keys to bind. A direct exchange needs them; for a topic exchange they may hold `*` and `#`, the default.",
  ),
  headers: z.record(shortString, z.union([z.string(), z.number(), z.boolean()])).optional().describe(
    "For a headers exchange, the values to match. By default every message matches.",
  ),
  match: z.enum(["all", "any"]).optional().describe(
    "Whether `all` of those headers must match, the default, or `any`.",
  ),
  prefetch: z.int().min(1).max(65_535).default(2000).describe("How many messages may be unacknowledged at once."),
  ...consumerOptions,
});

export const amqpConsumer = defineStep({
  type: "amqp-consumer",
  description: "Reads an AMQP 0-9-1 queue and cuts the messages into batches, with the fields `message`, " +
    "`queue_name`, `routing_key`, `exchange_name`, `message_id`, `headers` and `received_at`. A message is " +
    "acknowledged once it is stored.",
  example: `name: sensors
type: amqp-consumer
url: amqp://127.0.0.1:5672
queue: readings
exchange: plant
exchangeType: topic
routingKeys: [line1.#]`,
  ...CONSUMER,
  escapes: { queue: oneWord, exchange: oneWord, routingKeys: oneWord },
  options,
  prepare(options, context) {
    const { queue, exchange, exchangeType, prefetch } = options;
    const subscription = {
      broker: brokerOf(options, context),
      bindings: bindingsOf(options, context),
      exchange: exchange === undefined ? undefined : { name: exchange, type: exchangeType! },
      queue,
      prefetch,
    };
    return prepareConsumer(options, context, { fields: FIELDS, start: (inbox) => amqpSubscriber(subscription, inbox) });
  },
});

function bindingsOf(given: z.output<typeof options>, context: PrepareContext): Binding[] {
  const { queue, exchange, exchangeType: type, routingKeys, headers, match = "all" } = given;
  if (queue === undefined && exchange === undefined) throw context.problem([], 'Give "queue", "exchange" or both');
  if ((exchange === undefined) !== (type === undefined)) {
    throw context.problem([type ? "exchangeType" : "exchange"], '"exchange" and "exchangeType" go together');
  }
  if (routingKeys && type !== "direct" && type !== "topic") {
    throw context.problem(["routingKeys"], '"routingKeys" needs a direct or topic exchange');
  }
  if (headers && type !== "headers") throw context.problem(["headers"], '"headers" needs a headers exchange');
  if (given.match && !headers) throw context.problem(["match"], '"match" needs "headers"');
  if (type === "direct" && !routingKeys) {
    throw context.problem(["exchangeType"], 'A direct exchange needs "routingKeys"');
  }
  const ignored = Object.keys(headers ?? {}).find((name) => name.startsWith("x-"));
  if (ignored) throw context.problem(["headers", ignored], 'The broker does not match headers that start with "x-"');
  if (exchange === undefined) return [];
  if (type === "headers") return [{ exchange, key: "", match: { ...headers, "x-match": match } }];
  return (routingKeys ?? [type === "topic" ? "#" : ""]).map((key) => ({ exchange, key }));
}

/** Keeps a caller's value from reaching keys or names that the step's author did not mean. */
function oneWord(value: string): string {
  if (/^[^.*#]+$/.test(value)) return value;
  throw new SamovarError("invalid_value", `${quoted(value)} must be one word, without dots or wildcards`);
}
