import * as z from "zod";
import { TYPE_NAMES } from "./values.ts";

export const BROKER_KINDS = ["mqtt", "kafka", "amqp", "jms", "kinesis"] as const;
export const MAX_STREAM_FIELDS = 200;

const text = z.string().min(1).max(1000);

export const streamSource = z.strictObject({
  kind: z.enum(BROKER_KINDS),
  connection: text.optional().describe("A connection of the project, in place of `address`."),
  address: text.optional().describe("The broker's URL, or Kafka's host:port, without a password."),
  username: text.optional(),
  passwordVariable: text.optional().describe("The name of the server's environment variable that holds the password."),
  exchange: text.optional().describe("For AMQP."),
  topic: text.describe("A topic or filter, AMQP's routing key, or Kinesis's stream."),
});

export const streamField = z.strictObject({
  name: z.string().max(1000),
  type: z.enum(TYPE_NAMES),
  format: text.optional(),
  path: text.optional().describe("Where it is in a JSON message. With neither this nor `level`, it is the whole text."),
  level: z.int().min(1).max(1000).optional().describe("Which part of the topic or routing key it is, from 1."),
});

export const brokersResponse = z.object({
  connections: z.array(z.object({ name: z.string(), kind: z.enum(BROKER_KINDS) })),
});

export const sampleResponse = z.object({
  messages: z.array(z.object({ topic: z.string(), text: z.string() })).describe("Long ones are cut short."),
  fields: z.array(streamField.extend({ examples: z.array(z.string()) })),
  notes: z.array(z.string()).describe("What was left out, and why."),
});

export const newStreamRequest = z.strictObject({
  name: z.string().max(1000),
  source: streamSource,
  fields: z.array(streamField).min(1).max(MAX_STREAM_FIELDS),
});

export const newStreamResponse = z.object({
  path: z.string().describe("The file that was written."),
});

export type BrokerKind = typeof BROKER_KINDS[number];
export type StreamSource = z.infer<typeof streamSource>;
export type StreamField = z.infer<typeof streamField>;
export type BrokersResponse = z.infer<typeof brokersResponse>;
export type SampleResponse = z.infer<typeof sampleResponse>;
export type NewStreamRequest = z.infer<typeof newStreamRequest>;
