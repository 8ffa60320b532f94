import { passwordOf, settingOf } from "../../connections.ts";
import { templateLiteral } from "../../sql.ts";
import type { KettleStep, NativeOptions } from "../../step.ts";
import { templated } from "../../text.ts";
import { batchingOf, consumed, CONSUMER_NOTES, outputName, PREFETCH } from "./consumer.ts";
import { fromField } from "./producer.ts";
import { Properties } from "./properties.ts";

const INERT = new RegExp(`^(${PREFETCH}|(IBM|SSL_|AMQ_SSL_|DISABLE_MESSAGE_).*|JNDI_URL|DELIVERY_MODE)$`);
const BROKER_NOTE =
  "A `tcp://` address is spoken to in AMQP 1.0, which Artemis takes on its usual port. IBM MQ, JNDI " +
  "and Java key stores are refused.";

function brokerOf(properties: Properties): NativeOptions {
  properties.get("CONNECTION_TYPE").choice({ ACTIVEMQ: true }, true);
  const address = properties.get("AMQ_URL"), isSecure = properties.get("SSL_ENABLED").flag();
  const store = properties.list("SSL_KEYSTORE_PATH").concat(properties.list("SSL_TRUSTSTORE_PATH")).find(settingOf);
  if (isSecure && store) throw store.unsupported("A Java key store", "convert the file, and give PEM files under tls");
  const url = templated(address.required().trim()).replace(/^tcp:/i, isSecure ? "amqps:" : "amqp:");
  if (!/^(amqps?:|stomps?:|\$\{|%%)/.test(url)) {
    throw address.unsupported("A broker's address other than tcp://host:port");
  }
  const kind = properties.get("DESTINATION_TYPE").choice({ QUEUE: "queue", TOPIC: "topic" }, "queue");
  return {
    url,
    username: settingOf(properties.get("AMQ_USERNAME")),
    password: passwordOf(properties.get("AMQ_PASSWORD")),
    tls: isSecure ? {} : undefined,
    [kind]: templated(properties.get("DESTINATION").required()),
  };
}

export const jmsConsumer: KettleStep = {
  ids: ["Jms2Consumer"],
  title: "JMS consumer",
  becomes: ["jms-consumer"],
  notes: [...CONSUMER_NOTES, BROKER_NOTE, "A topic's subscription is durable. A receive timeout is refused."],
  input: "none",
  lower(step) {
    const properties = new Properties(step.xml), timeout = properties.get("RECEIVE_TIMEOUT");
    if ((settingOf(timeout) ?? "0") !== "0") throw timeout.unsupported("A receive timeout, which ends the stream,");
    const named = (property: string, usual: string): string | undefined => outputName(properties.get(property), usual);
    const rows = consumed(step, "jms-consumer", brokerOf(properties), batchingOf(properties), [
      [named("MESSAGE_FIELD_NAME", "message"), "message"],
      [named("DESTINATION_FIELD_NAME", "destination"), "destination"],
      [named("MESSAGE_ID", "messageId"), "message_id"],
      [named("JMS_TIMESTAMP", "jmsTimestamp"), "date_to_str(jms_timestamp, 'MM-dd-yyyy HH:mm:ss a', 'java', 'UTC')"],
      [named("JMS_REDELIVERED", "jmsRedelivered"), "CAST(jms_redelivered AS string)"],
    ]);
    properties.finish(INERT);
    return rows;
  },
};

export const jmsProducer: KettleStep = {
  ids: ["Jms2Producer"],
  title: "JMS producer",
  becomes: ["jms-producer"],
  notes: [BROKER_NOTE, "Every message is persistent. A priority, lifetime, delay, type or correlation id is refused."],
  perRow: true,
  lower(step) {
    const properties = new Properties(step.xml), values = properties.list("PROPERTY_VALUES");
    const pairs = properties.list("PROPERTY_NAMES").flatMap((name, i) =>
      name.text() ? [name.content, values[i]?.content ?? ""].map(templateLiteral) : []
    );
    const options = {
      ...brokerOf(properties),
      message: fromField(step, properties.get("FIELD_TO_SEND")),
      headers: pairs.length > 0 ? { expression: `json_build_object(${pairs.join(", ")})` } : undefined,
    };
    properties.finish(INERT);
    return step.add("jms-producer", step.input(), options, step.input().fields);
  },
};
