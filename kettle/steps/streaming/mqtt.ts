import { countOf, passwordOf, settingOf } from "../../connections.ts";
import type { KettleStep, NativeOptions } from "../../step.ts";
import { templated } from "../../text.ts";
import { batchingOf, consumed, CONSUMER_NOTES, outputName, payloadOf, PREFETCH } from "./consumer.ts";
import { fromField } from "./producer.ts";
import { Properties } from "./properties.ts";

const INERT = new RegExp(
  `^(${PREFETCH}|MAX_INFLIGHT|CONNECTION_TIMEOUT|STORAGE_LEVEL|AUTOMATIC_RECONNECT|MQTT_VERSION|SSL_KEYS|SSL_VALUES|` +
    "CLIENT_ID|CLEAN_SESSION)$",
);
const STORES_NOTE = "Java key stores and further server URIs are refused.";

function brokerOf(properties: Properties): NativeOptions {
  const server = templated(properties.get("MQTT_SERVER").required().trim()),
    isSecure = properties.get("USE_SSL").flag();
  const values = properties.list("SSL_VALUES"), keepAlive = countOf(properties.get("KEEP_ALIVE_INTERVAL"));
  const store = properties.list("SSL_KEYS").find((key, i) =>
    /Store$/.test(key.content) && values[i] && passwordOf(values[i])
  );
  if (isSecure && store) throw store.unsupported("A Java key store", "convert the file, and give PEM files under tls");
  return {
    url: server.includes("://") ? server : `${isSecure ? "mqtts" : "mqtt"}://${server}`,
    username: settingOf(properties.get("USERNAME")),
    password: passwordOf(properties.get("PASSWORD")),
    keepAlive: keepAlive ? `${keepAlive}s` : undefined,
    qos: countOf(properties.get("QOS")) ?? 0,
  };
}

export const mqttConsumer: KettleStep = {
  ids: ["MQTTConsumer"],
  title: "MQTT consumer",
  becomes: ["mqtt-consumer"],
  notes: [...CONSUMER_NOTES, 'The broker keeps the session unless "Clean session" is set to true.', STORES_NOTE],
  input: "none",
  lower(step) {
    const properties = new Properties(step.xml);
    const options = {
      ...brokerOf(properties),
      topics: properties.list("TOPICS").flatMap((topic) => settingOf(topic) ?? []),
      clientId: settingOf(properties.get("CLIENT_ID")),
      cleanSession: properties.get("CLEAN_SESSION").flag() || undefined,
      payload: payloadOf(properties.get("MESSAGE_DATA_TYPE")),
    };
    const rows = consumed(step, "mqtt-consumer", options, batchingOf(properties), [
      [outputName(properties.get("MSG_OUTPUT_NAME", "Message"), "Message"), "message"],
      [outputName(properties.get("TOPIC_OUTPUT_NAME", "Topic name"), "Topic"), "topic"],
    ]);
    properties.finish(INERT);
    return rows;
  },
};

export const mqttProducer: KettleStep = {
  ids: ["MQTTProducer"],
  title: "MQTT producer",
  becomes: ["mqtt-producer"],
  notes: ["It makes up its own client id.", STORES_NOTE],
  perRow: true,
  lower(step) {
    const properties = new Properties(step.xml), topic = properties.get("TOPIC"), field = properties.get("FIELD_TOPIC");
    const options = {
      ...brokerOf(properties),
      topic: properties.get("TOPIC_IN_FIELD").flag() ? fromField(step, field) : templated(topic.required()),
      message: fromField(step, properties.get("MESSAGE_FIELD")),
    };
    properties.finish(INERT);
    return step.add("mqtt-producer", step.input(), options, step.input().fields);
  },
};
