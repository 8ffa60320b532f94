import { Buffer } from "node:buffer";
import type { Message } from "amqplib";
import type { Batch } from "../../engine/batch.ts";
import { columnOf, constantColumn } from "../../engine/column.ts";
import type { Field } from "../../engine/types.ts";
import { MESSAGE, RECEIVED_AT } from "../intake/consumer.ts";
import { payloadColumn } from "../intake/payloads.ts";

/** A frame has room for more nesting than the stack has. */
const MAX_HEADER_DEPTH = 100;

export const FIELDS: readonly Field[] = [
  MESSAGE,
  { name: "queue_name", type: "string" },
  { name: "routing_key", type: "string" },
  { name: "exchange_name", type: "string" },
  { name: "message_id", type: "string" },
  { name: "headers", type: "string" },
  RECEIVED_AT,
];

export function batchOfDeliveries(messages: readonly Message[], queue: string): Batch {
  return {
    length: messages.length,
    columns: [
      payloadColumn(messages.map(({ content }) => content)),
      constantColumn("string", queue, messages.length),
      columnOf("string", messages.map(({ fields }) => fields.routingKey)),
      columnOf("string", messages.map(({ fields }) => fields.exchange)),
      columnOf("string", messages.map(({ properties }) => properties.messageId ?? null)),
      columnOf("string", messages.map(({ properties }) => headersJson(properties.headers))),
    ],
  };
}

export function headersJson(headers: object | undefined): string | null {
  return headers && Object.keys(headers).length > 0 ? JSON.stringify(plain(headers, 0)) : null;
}

/** The library marks the types that JavaScript lacks with the key "!". */
function plain(value: unknown, depth: number): unknown {
  if (typeof value !== "object" || value === null) return value;
  if (depth > MAX_HEADER_DEPTH) return "(nested too deeply)";
  if (Buffer.isBuffer(value)) return value.toString("base64");
  if (Array.isArray(value)) return value.map((item) => plain(item, depth + 1));
  const { "!": type, value: inner } = value as { "!"?: unknown; value?: unknown };
  if (depth > 0 && type === "timestamp") return inner;
  if (depth > 0 && type === "decimal") {
    const { digits, places } = inner as { digits: number; places: number };
    return Number(`${digits}e-${places}`);
  }
  const table = type === "table" ? inner ?? value : value;
  return Object.fromEntries(Object.entries(table).map(([name, item]) => [name, plain(item, depth + 1)]));
}
