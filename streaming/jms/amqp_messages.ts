import { Buffer } from "node:buffer";
import rhea, { type Message } from "rhea";
import { int64 } from "../../engine/values/int64.ts";
import { jsonOf } from "./json.ts";
import type { Incoming, Outgoing, Property } from "./transport.ts";

const DATA_SECTION = 0x75, ULONG = 0x80, LONG = 0x81;
const AMQP_NAMES = new Map([
  ["JMSCorrelationID", "correlation_id"],
  ["JMSType", "subject"],
  ["JMSReplyTo", "reply_to"],
  ["JMSXGroupID", "group_id"],
]);
/** What Artemis adds for its own use. */
const INTERNAL = /^(__?AMQ_|JMS_AMQP_|JMSXDeliveryCount$)/;
const Section = rhea.message.data_section(Buffer.alloc(0)).constructor;

// rhea rounds a long just over 2^53, and gives larger ones as bytes that cannot be told from a byte array.
const { by_code: decoders } = rhea.types as unknown as {
  by_code: Record<number, { read(bytes: Buffer, at: number): unknown }>;
};
decoders[LONG].read = (bytes, at) => int64(bytes.readBigInt64BE(at));
decoders[ULONG].read = (bytes, at) => {
  const value = bytes.readBigUInt64BE(at);
  return value > Number.MAX_SAFE_INTEGER ? value : Number(value);
};

export function incomingOf(message: Message, subscribed: string): Omit<Incoming, "acknowledge"> {
  const { message_id: id, application_properties: properties = {} } = message;
  const headers = Object.entries(properties).filter(([name]) => !INTERNAL.test(name));
  for (const [jms, amqp] of AMQP_NAMES) {
    const value = message[amqp as keyof Message];
    if (value !== undefined && !Object.hasOwn(properties, jms)) headers.push([jms, value]);
  }
  return {
    body: bytesOf(message.body),
    destination: message.to?.replace(/^(queue|topic):\/\//, "") ?? subscribed,
    id: id === undefined ? null : Buffer.isBuffer(id) ? id.toString("hex") : String(id),
    timestamp: Number(message.creation_time) || null,
    redelivered: (message.delivery_count ?? 0) > 0,
    headers,
  };
}

/** Text and bytes as they are, an ObjectMessage as Java serialised it, and any other value as JSON. */
function bytesOf(body: Message["body"]): Uint8Array {
  if (body instanceof Section) {
    const { typecode, multiple, content } = body as Message["body"], parts = multiple ? content : [content];
    return typecode === DATA_SECTION ? Buffer.concat(parts.map(bytesOf)) : bytesOf(parts.flat());
  }
  if (body instanceof Uint8Array) return body;
  return Buffer.from(typeof body === "string" ? body : body === null || body === undefined ? "" : jsonOf(body));
}

export function outgoingOf({ destination, body, headers }: Outgoing): Message {
  const standard = headers.filter(([name]) => AMQP_NAMES.has(name));
  const properties = headers.filter(([name]) => !AMQP_NAMES.has(name));
  return {
    ...Object.fromEntries(standard.map(([name, value]) => [AMQP_NAMES.get(name), String(value)])),
    durable: true,
    to: destination,
    message_id: `ID:${crypto.randomUUID()}`,
    creation_time: new Date(),
    application_properties: Object.fromEntries(properties.map(([name, value]) => [name, typed(value)])),
    body: typeof body === "string" ? body : rhea.message.data_section(Buffer.from(body)),
  };
}

/** Left to itself, rhea would choose unsigned types, which JMS does not have. */
function typed(value: Property): unknown {
  if (typeof value === "number") return rhea.types.wrap_double(value);
  if (typeof value !== "bigint") return value;
  const bytes = Buffer.alloc(8);
  bytes.writeBigInt64BE(value);
  return rhea.types.wrap_long(bytes);
}
