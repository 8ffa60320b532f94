import { Buffer } from "node:buffer";
import * as z from "zod";
import { rowsOf } from "../../engine/batch.ts";
import { compileProjection } from "../../engine/compiler/mod.ts";
import { quoted, SamovarError } from "../../engine/errors.ts";
import { defineStep } from "../../engine/step.ts";
import type { Value } from "../../engine/types.ts";
import { castTo, literal } from "../../sql/build.ts";
import { bindPayload, bindPerRow, perRowOption } from "../../sql/per_row.ts";
import { sendRows } from "../send_rows.ts";
import { headersOf } from "./headers.ts";
import { type OutgoingMessage, Publisher } from "./publisher.ts";
import { brokerOf, brokerOptions, exchangeTypeOption, isShortString, shortString } from "./settings.ts";

export const amqpProducer = defineStep({
  type: "amqp-producer",
  description: "Publishes a message for each row to an AMQP 0-9-1 broker, waits for its confirmation, and passes the " +
    "row on. A row whose message reaches no queue is rejected. In a stream, a batch that the broker did not take is " +
    "sent again, so a message may come twice.",
  example: `name: tell
type: amqp-producer
url: amqp://127.0.0.1:5672
exchange: alerts
exchangeType: topic
routingKey: { expression: "'hot.' || device" }
headers: { expression: "json_build_object('device', device)" }`,
  input: "required",
  writes: true,
  options: z.strictObject({
    ...brokerOptions,
    queue: shortString.min(1).optional().describe(
      "A queue to send straight to, made durable if it is missing. In place of `exchange` and `routingKey`.",
    ),
    exchange: perRowOption.optional().describe("The exchange: fixed text, `{field: NAME}` or `{expression: SQL}`."),
    exchangeType: exchangeTypeOption.optional().describe("Makes a missing exchange, durable and of this type."),
    routingKey: perRowOption.optional().describe(
      "The routing key, given likewise. Without `exchange` it names a queue.",
    ),
    headers: perRowOption.optional().describe("The headers as a JSON object, given likewise."),
    message: perRowOption.optional().describe("The payload, given likewise. By default, the row as a JSON object."),
    contentType: shortString.optional().describe("The content type; `application/json` when `message` is not given."),
    persistent: z.boolean().default(true).describe("Asks the broker to keep the messages on disk."),
  }),
  sqlOptions: ["exchange", "routingKey", "headers", "message"],
  prepare(options, context) {
    const { queue, exchange, exchangeType, routingKey, headers, message, persistent } = options;
    if ((queue === undefined) === (exchange === undefined && routingKey === undefined)) {
      throw context.problem(queue ? ["queue"] : [], 'Give either "queue", or "exchange" and "routingKey"');
    }
    if (exchangeType && exchange === undefined) {
      throw context.problem(["exchangeType"], '"exchangeType" needs "exchange"');
    }
    const exchangeName = castTo("string", bindPerRow(exchange ?? "", ["exchange"], context));
    const project = compileProjection([
      exchangeName,
      queue ? literal("string", queue) : castTo("string", bindPerRow(routingKey ?? "", ["routingKey"], context)),
      bindPayload(message, ["message"], context),
      headers === undefined ? literal("string", null) : castTo("string", bindPerRow(headers, ["headers"], context)),
    ]);
    const destination = {
      broker: brokerOf(options, context),
      queue,
      exchangeType,
      exchangeVaries: exchangeName.kind !== "literal",
      persistent,
      contentType: options.contentType ?? (message === undefined ? "application/json" : undefined),
    };
    return {
      fields: context.input,
      async run(io) {
        const publisher = await io.resource(options, () => Promise.resolve(new Publisher(destination)));
        await sendRows(
          io,
          (rows) => rowsOf(project(rows, io.evaluation)).map(outgoing),
          (messages) => publisher.publish(messages, io.signal),
        );
      },
    };
  },
});

function outgoing([exchange, routingKey, payload, headers]: Value[]): OutgoingMessage {
  if (payload === null) throw new SamovarError("invalid_value", "The message is NULL");
  return {
    exchange: checkedName("exchange", exchange),
    routingKey: checkedName("routing key", routingKey),
    payload: typeof payload === "string" ? Buffer.from(payload) : Buffer.from(payload as Uint8Array),
    headers: headersOf(headers as string | null),
  };
}

function checkedName(what: string, value: Value): string {
  if (typeof value !== "string") throw new SamovarError("invalid_value", `The ${what} is NULL`);
  if (isShortString(value)) return value;
  throw new SamovarError("invalid_value", `The ${what} ${quoted(value)} is over 255 bytes`);
}
