import * as z from "zod";
import { takeRows } from "../../engine/batch.ts";
import type { BytesColumn } from "../../engine/column.ts";
import { otherRows } from "../../engine/sift.ts";
import type { Intake } from "../../engine/endless_step.ts";
import { defineStep } from "../../engine/step.ts";
import type { Field } from "../../engine/types.ts";
import { CONSUMER, consumerOptions, prepareConsumer } from "../intake/consumer.ts";
import { isDestinationName, NAME_RULE, oneNamePart, selectorLiteral } from "./names.ts";
import { FIELDS, jmsReader } from "./reader.ts";
import { brokerOf, brokerOptions, destinationTypeOf, plainText } from "./settings.ts";

const NO_BODY = "The message came without a body: STOMP does not carry that of a MapMessage, ObjectMessage or " +
  "StreamMessage, and cannot tell them from an empty TextMessage. Look for it in the broker's dead-letter queue";

const destination = z.string().refine(isDestinationName, NAME_RULE).optional();
const name = plainText.min(1).max(1000).optional();

export const jmsConsumer = defineStep({
  type: "jms-consumer",
  description: "Reads a JMS queue or durable topic over STOMP or AMQP 1.0, and cuts the messages into batches, with " +
    "the fields `message`, `destination`, `message_id`, `jms_timestamp`, `jms_redelivered`, `headers` and " +
    "`received_at`. It reconnects for ever, and the broker keeps its messages meanwhile.",
  example: `name: orders
type: jms-consumer
url: amqp://127.0.0.1:5672
queue: plant.orders
selector: "line = 'north'"`,
  ...CONSUMER,
  escapes: { queue: oneNamePart, topic: oneNamePart, selector: selectorLiteral },
  options: z.strictObject({
    ...brokerOptions,
    queue: destination.describe("The queue to read."),
    topic: destination.describe("The topic to subscribe to, in place of `queue`. The subscription is durable."),
    selector: z.string().trim().min(1).max(10_000).optional().describe(
      "A JMS message selector, by which the broker filters on properties.",
    ),
    clientId: name.describe(
      "For a topic, the client id under `serve`. By default it comes from the data folder, the file and the step.",
    ),
    subscription: name.describe("For a topic, the name of the durable subscription, with the same default."),
    prefetch: z.int().min(1).max(10_000).default(1000).describe("How many messages may be unacknowledged."),
    ...consumerOptions,
  }),
  async prepare(options, context) {
    const broker = brokerOf(options, context), type = destinationTypeOf(options, context);
    for (const option of ["clientId", "subscription"] as const) {
      if (type === "queue" && options[option]) throw context.problem([option], `"${option}" is only for a topic`);
    }
    const { selector, prefetch, subscription: name, clientId } = options;
    const subscription = { type, destination: options[type]!, selector, name, prefetch };
    const { fields, endless } = await prepareConsumer(options, context, {
      fields: FIELDS,
      start: (inbox) => jmsReader(broker, subscription, clientId, inbox),
    });
    return {
      fields,
      endless: { ...endless, open: (intake) => endless.open(refusingBodiless(intake, endless.fields)) },
    };
  },
});

/** Lists each message whose body is NULL among the rejected, with its other fields. */
function refusingBodiless(intake: Intake, fields: readonly Field[]): Intake {
  return {
    ...intake,
    async accept(delivery): Promise<void> {
      const { messages } = delivery, nulls = (messages?.columns[0] as BytesColumn | undefined)?.nulls;
      if (!messages || !nulls) return intake.accept(delivery);
      const bodiless = Int32Array.from(nulls.keys()).filter((row) => nulls[row]);
      const refused = { fields, rows: takeRows(messages, bodiless), reasons: Array.from(bodiless, () => NO_BODY) };
      await Promise.all([
        intake.accept({ ...delivery, messages: takeRows(messages, otherRows(bodiless, messages.length)) }),
        intake.accept({ refused }),
      ]);
    },
  };
}
