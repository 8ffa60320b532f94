import { Buffer } from "node:buffer";
import * as z from "zod";
import { rowsOf } from "../../engine/batch.ts";
import { compileProjection } from "../../engine/compiler/mod.ts";
import { quoted, SamovarError } from "../../engine/errors.ts";
import { defineStep } from "../../engine/step.ts";
import type { Value } from "../../engine/types.ts";
import { castTo, literal } from "../../sql/build.ts";
import { bindPayload, bindPerRow, perRowOption } from "../../sql/per_row.ts";
import { MAX_MESSAGE_BYTES } from "../intake/payloads.ts";
import { sendRows } from "../send_rows.ts";
import { propertiesOf } from "./json.ts";
import { hasWildcard, isDestinationName, NAME_RULE } from "./names.ts";
import { Publisher } from "./publisher.ts";
import { brokerOf, brokerOptions, destinationTypeOf } from "./settings.ts";
import { type DestinationType, type Outgoing, transportFor } from "./transport.ts";

export const jmsProducer = defineStep({
  type: "jms-producer",
  description: "Sends a persistent JMS message for each row, waits until the broker has it, and passes the row on. " +
    "In a stream, a batch that the broker did not take is sent again, so a message may come twice.",
  example: `name: tell
type: jms-producer
url: stomp://127.0.0.1:61613
queue: plant.alerts
headers: { expression: "json_build_object('device', device)" }`,
  input: "required",
  writes: true,
  options: z.strictObject({
    ...brokerOptions,
    queue: perRowOption.optional().describe("The queue: fixed text, `{field: NAME}` or `{expression: SQL}`."),
    topic: perRowOption.optional().describe("The topic, given likewise, in place of `queue`."),
    message: perRowOption.optional().describe(
      "The body, given likewise: a BytesMessage if binary, else a TextMessage. By default, the row as a JSON object.",
    ),
    headers: perRowOption.optional().describe("The message's properties as a JSON object, given likewise."),
  }),
  sqlOptions: ["queue", "topic", "message", "headers"],
  prepare(options, context) {
    const broker = brokerOf(options, context), type = destinationTypeOf(options, context);
    const destination = castTo("string", bindPerRow(options[type]!, [type], context));
    const headers = options.headers === undefined
      ? literal("string", null)
      : castTo("string", bindPerRow(options.headers, ["headers"], context));
    if (destination.kind === "literal") context.within([type], () => destinationOf(type, destination.value));
    if (headers.kind === "literal") context.within(["headers"], () => propertiesOf(headers.value as string | null));
    const project = compileProjection([destination, bindPayload(options.message, ["message"], context), headers]);
    return {
      fields: context.input,
      async run(io) {
        const { check } = await transportFor(broker.protocol);
        const checked = (row: Value[]): Outgoing => {
          const message = outgoingOf(type, row);
          check?.(message);
          return message;
        };
        const publisher = await io.resource(options, () => Promise.resolve(new Publisher(broker)));
        await sendRows(
          io,
          (rows) => rowsOf(project(rows, io.evaluation)).map(checked),
          (messages) => publisher.publish(messages, io.signal),
        );
      },
    };
  },
});

function outgoingOf(type: DestinationType, [destination, payload, headers]: Value[]): Outgoing {
  if (payload === null) throw new SamovarError("invalid_value", "The message is NULL");
  const body = payload as Outgoing["body"];
  if (Buffer.byteLength(body) > MAX_MESSAGE_BYTES) {
    throw new SamovarError("invalid_value", `The message is over ${MAX_MESSAGE_BYTES / 2 ** 20} MB`);
  }
  return { type, destination: destinationOf(type, destination), body, headers: propertiesOf(headers as string | null) };
}

function destinationOf(type: DestinationType, name: Value): string {
  if (typeof name !== "string") throw new SamovarError("invalid_value", `The ${type} is NULL`);
  if (isDestinationName(name) && !hasWildcard(name)) return name;
  throw new SamovarError("invalid_value", `The ${type} ${quoted(name)} ${NAME_RULE}, and no wildcard`);
}
