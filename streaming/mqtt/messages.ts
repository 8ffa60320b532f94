import type { Batch } from "../../engine/batch.ts";
import { dictionaryColumn, flatColumn } from "../../engine/column.ts";
import type { Field } from "../../engine/types.ts";
import { headersColumn } from "../headers.ts";
import { MESSAGE, RECEIVED_AT } from "../intake/consumer.ts";
import { payloadColumn } from "../intake/payloads.ts";

export const FIELDS: readonly Field[] = [
  MESSAGE,
  { name: "topic", type: "string" },
  RECEIVED_AT,
  { name: "retained", type: "boolean" },
  { name: "headers", type: "string" },
];

export interface Message {
  readonly topic: string;
  readonly payload: Uint8Array;
}

/** Messages of the embedded broker, as a consumer delivers them. */
export function messageBatch(messages: readonly Message[], { retained }: { retained: boolean }): Batch {
  const { length } = messages, topics = new Map<string, number>();
  const codes = Int32Array.from(messages, ({ topic }) => topics.getOrInsert(topic, topics.size));
  return {
    length,
    columns: [
      payloadColumn(messages.map(({ payload }) => payload)),
      dictionaryColumn(codes, [...topics.keys()]),
      flatColumn("boolean", new Uint8Array(length).fill(Number(retained))),
      headersColumn(length),
    ],
  };
}
