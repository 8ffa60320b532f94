import type { Message } from "amqplib";
import type { Batch } from "../../engine/batch.ts";
import { columnOf, constantColumn } from "../../engine/column.ts";
import type { Field } from "../../engine/types.ts";
import { MESSAGE, RECEIVED_AT } from "../intake/consumer.ts";
import { payloadColumn } from "../intake/payloads.ts";
import { headersJson } from "./headers.ts";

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
