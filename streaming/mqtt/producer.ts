import * as z from "zod";
import { rowsOf } from "../../engine/batch.ts";
import { compileProjection } from "../../engine/compiler/mod.ts";
import { quoted, SamovarError } from "../../engine/errors.ts";
import { sift } from "../../engine/sift.ts";
import { defineStep } from "../../engine/step.ts";
import type { Value } from "../../engine/types.ts";
import { castTo, literal } from "../../sql/build.ts";
import { bindPayload, bindPerRow, perRowOption } from "../../sql/per_row.ts";
import { textHeaders } from "../headers.ts";
import { type OutgoingMessage, Publisher } from "./publisher.ts";
import { brokerOf, brokerOptions, qosOption } from "./settings.ts";
import { isMqttText, isTopicName } from "./topics.ts";

export const mqttProducer = defineStep({
  type: "mqtt-producer",
  description: "Publishes a message for each row, waits until the broker has it, and passes the row on. In a stream, " +
    "a batch that the broker did not take is sent again, so a message may come twice.",
  example: `name: tell
type: mqtt-producer
url: mqtt://127.0.0.1:1883
topic: { expression: "'alerts/' || device" }
message: { expression: "json_build_object('temp', temp)" }`,
  input: "required",
  writes: true,
  options: z.strictObject({
    ...brokerOptions,
    topic: perRowOption.describe("The topic: fixed text, `{field: NAME}` or `{expression: SQL}`."),
    message: perRowOption.optional().describe("The payload, given likewise. By default, the row as a JSON object."),
    headers: perRowOption.optional().describe(
      "MQTT 5 user properties as a JSON object, given likewise. One that is null is left out.",
    ),
    qos: qosOption,
    retain: z.boolean().default(false).describe("Asks the broker to keep each topic's last message."),
  }),
  sqlOptions: ["topic", "message", "headers"],
  prepare(options, context) {
    const broker = brokerOf(options, context);
    const topic = castTo("string", bindPerRow(options.topic, ["topic"], context));
    if (topic.kind === "literal" && !isTopicName(String(topic.value ?? ""))) {
      throw context.problem(["topic"], "A topic to publish on must not be empty, or hold +, # or control characters");
    }
    const { qos, retain } = options;
    if (broker.version === 4 && options.headers) throw context.problem(["headers"], "MQTT 3.1.1 has no headers");
    const headers = options.headers === undefined
      ? literal("string", null)
      : castTo("string", bindPerRow(options.headers, ["headers"], context));
    if (headers.kind === "literal") context.within(["headers"], () => textHeaders(headers.value));
    const project = compileProjection([topic, bindPayload(options.message, ["message"], context), headers]);
    return {
      fields: context.input,
      async run(io) {
        const publisher = await io.resource(options, () => Promise.resolve(new Publisher(broker)));
        for await (const batch of io.input) {
          if (batch.length === 0) continue;
          const checkSize = await publisher.sizeCheck(io.signal);
          const { passed, failed } = sift(batch, (rows) => {
            const messages = rowsOf(project(rows, io.evaluation)).map(messageOf);
            messages.forEach(checkSize);
            return messages;
          });
          if (passed) await publisher.publish(passed.result, { qos, retain }, io.signal);
          if (failed) await io.reject(failed.rows, failed.reasons);
          if (!passed) continue;
          io.counters.output += passed.rows.length;
          await io.emit(passed.rows);
        }
      },
    };
  },
});

function messageOf([topic, payload, json]: Value[]): OutgoingMessage {
  if (topic === null || payload === null) {
    throw new SamovarError("invalid_value", `The ${topic === null ? "topic" : "message"} is NULL`);
  }
  const headers = textHeaders(json).filter((header): header is [string, string] => header[1] !== null);
  const [unsendable] = headers.find((header) => !header.every(isMqttText)) ?? [];
  if (unsendable !== undefined) {
    throw new SamovarError(
      "invalid_value",
      `The header ${quoted(unsendable)} holds control characters, or is over 64 KB`,
    );
  }
  const message = { topic, payload, headers } as OutgoingMessage;
  if (isTopicName(message.topic)) return message;
  throw new SamovarError("invalid_value", `${quoted(message.topic)} is not a topic to publish on`);
}
