import type { Batch } from "../../engine/batch.ts";
import { columnOf } from "../../engine/column.ts";
import { quoted, SamovarError } from "../../engine/errors.ts";
import type { Field } from "../../engine/types.ts";
import { timestampFromMillis } from "../../engine/values/time.ts";
import { type Inbox, MESSAGE, type Reader, RECEIVED_AT } from "../intake/consumer.ts";
import { payloadColumn } from "../intake/payloads.ts";
import { objectJson } from "./json.ts";
import type { Broker } from "./settings.ts";
import type { Incoming, Subscription } from "./transport.ts";
import { Wire } from "./wire.ts";

/** The start of the year 10000. */
const MAX_TIMESTAMP_MS = 253_402_300_800_000;

export const FIELDS: readonly Field[] = [
  MESSAGE,
  { name: "destination", type: "string" },
  { name: "message_id", type: "string" },
  { name: "jms_timestamp", type: "timestamp" },
  { name: "jms_redelivered", type: "boolean" },
  { name: "headers", type: "string" },
  RECEIVED_AT,
];

export function jmsReader(broker: Broker, wanted: Subscription, clientId: string | undefined, inbox: Inbox): Reader {
  const { id, lasting } = inbox.identity, { type, destination } = wanted;
  // Artemis reads ADDRESS::QUEUE as that one queue, whatever type is asked for.
  if (!lasting && (type === "queue" || destination.includes("::"))) {
    throw new SamovarError(
      "not_supported",
      `Reading the queue ${quoted(destination)} would take its messages away, so only "samovar serve" reads it, ` +
        "with the default parameters",
    );
  }
  const durable = lasting && type === "topic";
  const subscription = { ...wanted, name: durable ? wanted.name ?? id : undefined };
  return {
    read: (signal) => read(new Wire(broker), subscription, durable ? clientId ?? id : undefined, inbox, signal),
  };
}

async function read(
  wire: Wire,
  subscription: Subscription,
  clientId: string | undefined,
  inbox: Inbox,
  signal: AbortSignal,
): Promise<void> {
  const session = await wire.open(signal, clientId), over = AbortSignal.any([signal, wire.ended]);
  const arrived: Incoming[] = [];
  let acknowledged = Promise.resolve();
  const whenRoom = (act: () => void): void => {
    if (over.aborted) return;
    const room = inbox.room();
    if (room) room.then(() => whenRoom(act));
    else act();
  };
  const grant = (count: number): void => session.grant && whenRoom(() => session.grant!(count));
  const deliver = (): void => {
    if (over.aborted) return;
    const messages = arrived.splice(0);
    acknowledged = inbox.accept(batchOf(messages)).then(() => {
      if (wire.ended.aborted) return;
      for (const message of messages) message.acknowledge();
      grant(messages.length);
    }).catch((error) => wire.end(error));
  };
  // Where credit can be withheld, a pause holds no message, whose delivery count a kill might raise.
  const flush = session.grant ? deliver : () => whenRoom(deliver);
  const subscribing = session.subscribe(subscription, (message) => arrived.push(message) === 1 && setImmediate(flush));
  const stopped = new Promise((resolve) => over.aborted ? resolve(null) : over.addEventListener("abort", resolve));
  await Promise.race([subscribing, stopped]);
  if (!over.aborted) inbox.subscribed();
  grant(subscription.prefetch);
  await stopped;
  await acknowledged;
  wire.ended.throwIfAborted();
  await wire.close(session);
}

function batchOf(messages: readonly Incoming[]): Batch {
  const timeOf = ({ timestamp }: Incoming): ReturnType<typeof timestampFromMillis> | null =>
    timestamp && timestamp > 0 && timestamp < MAX_TIMESTAMP_MS ? timestampFromMillis(Math.trunc(timestamp)) : null;
  return {
    length: messages.length,
    columns: [
      payloadColumn(messages.map(({ body }) => body)),
      columnOf("string", messages.map(({ destination }) => destination)),
      columnOf("string", messages.map(({ id }) => id)),
      columnOf("timestamp", messages.map(timeOf)),
      columnOf("boolean", messages.map(({ redelivered }) => redelivered)),
      columnOf("string", messages.map(({ headers }) => headers.length ? objectJson(headers) : null)),
    ],
  };
}
