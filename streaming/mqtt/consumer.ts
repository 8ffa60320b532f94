import * as z from "zod";
import { defineStep } from "../../engine/step.ts";
import { CONSUMER, consumerOptions, prepareConsumer } from "../intake/consumer.ts";
import type { ClaimingStep } from "../intake/doors.ts";
import { FIELDS } from "./messages.ts";
import { brokerOf, brokerOptions, qosOption } from "./settings.ts";
import { claimOf, MAX_PREFETCH, mqttReader } from "./subscriber.ts";
import { isTopicFilter, oneLevel } from "./topics.ts";

const filter = z.string().refine(
  isTopicFilter,
  'is not a topic filter: "+" stands for one whole level, and "#" comes last',
);

export const mqttConsumer = defineStep({
  type: "mqtt-consumer",
  description: "Subscribes to MQTT topics and cuts the messages into batches, with the fields `message`, `topic`, " +
    "`received_at`, `retained` and `headers`. It reconnects for ever, and the broker keeps its messages meanwhile.",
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
    cleanSession: z.boolean().default(false).describe(
      "Has the broker keep nothing while the consumer is away, so what is published meanwhile is lost.",
    ),
    prefetch: z.int().min(1).max(MAX_PREFETCH).optional().describe(
      `How many unacknowledged messages an MQTT 5 broker may send; ${MAX_PREFETCH} by default.`,
    ),
    ...consumerOptions,
  }),
  async prepare(options, context): Promise<ClaimingStep> {
    const { topics, qos, clientId, cleanSession, prefetch = MAX_PREFETCH } = options;
    const broker = brokerOf(options, context);
    if (broker.version === 4 && options.prefetch) {
      throw context.problem(["prefetch"], "prefetch needs MQTT 5; under 3.1.1 the broker's own setting decides");
    }
    const subscription = { broker, topics, qos, clientId, cleanSession, prefetch };
    const step = await prepareConsumer(options, context, {
      fields: FIELDS,
      start: (inbox) => mqttReader(subscription, inbox),
    });
    return { ...step, claim: claimOf(subscription) };
  },
});
