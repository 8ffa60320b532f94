import * as z from "zod";
import { defineStep } from "../../engine/step.ts";
import type { Field } from "../../engine/types.ts";
import { CONSUMER, consumerOptions, MESSAGE, prepareConsumer, RECEIVED_AT } from "../intake/consumer.ts";
import { brokerOf, brokerOptions, qosOption } from "./settings.ts";
import { mqttSubscriber } from "./subscriber.ts";
import { isTopicFilter, oneLevel } from "./topics.ts";

const FIELDS: readonly Field[] = [MESSAGE, { name: "topic", type: "string" }, RECEIVED_AT, {
  name: "retained",
  type: "boolean",
}];

const filter = z.string().refine(
  isTopicFilter,
  'is not a topic filter: "+" stands for one whole level, and "#" comes last',
);

export const mqttConsumer = defineStep({
  type: "mqtt-consumer",
  description: "Subscribes to MQTT topics and cuts the messages into batches, with the fields `message`, `topic`, " +
    "`received_at` and `retained`. It reconnects for ever, and the broker keeps its messages meanwhile.",
  example: `name: sensors
type: mqtt-consumer
url: mqtt://127.0.0.1:1883
topics: [plant/#]
batch: { rows: 1000, duration: 250ms }`,
  ...CONSUMER,
  escapes: { topics: oneLevel },
  options: z.strictObject({
    ...brokerOptions,
    topics: z.array(filter).min(1).max(1000).describe("Topic filters, which may hold `+` and `#`."),
    qos: qosOption,
    clientId: z.string().min(1).max(1000).optional().describe(
      "The client id under `serve`. By default it comes from the data folder, the file and the step.",
    ),
    ...consumerOptions,
  }),
  prepare(options, context) {
    const { topics, qos, clientId } = options;
    const start = mqttSubscriber({ broker: brokerOf(options, context), topics, qos, clientId });
    return prepareConsumer(options, context, { fields: FIELDS, start });
  },
});
