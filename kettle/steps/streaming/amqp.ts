import { orderedRecord } from "../../../engine/raw_options.ts";
import { passwordOf, settingOf } from "../../connections.ts";
import type { KettleStep, NativeOptions } from "../../step.ts";
import { templated } from "../../text.ts";
import { batchingOf, consumed, CONSUMER_NOTES, outputName, payloadOf, PREFETCH } from "./consumer.ts";
import { fromField } from "./producer.ts";
import { Properties } from "./properties.ts";

const KINDS = { DIRECT: "direct", FANOUT: "fanout", TOPIC: "topic", HEADERS: "headers" };
/** The settings of every kind of exchange are kept, and only the chosen kind's count. */
const INERT = new RegExp(
  `^(${PREFETCH}|autoAck|(direct|fanout|topic|headers?)(Exchange|Queue|RoutingKeys|Keys|Values)|matchAnyHeader|` +
    "deliveryTagOutputName|SSL_.*(TYPE|ALGORITHM|PASSWORD))$",
);

function brokerOf(properties: Properties): NativeOptions {
  return {
    url: templated(properties.get("connection").required().trim()),
    username: settingOf(properties.get("username")),
    password: passwordOf(properties.get("password")),
    tls: properties.get("SSL_ENABLED").flag() ? {} : undefined,
  };
}

export const amqpConsumer: KettleStep = {
  ids: ["AmqpConsumer"],
  title: "AMQP consumer",
  becomes: ["amqp-consumer"],
  notes: [...CONSUMER_NOTES, "The child gets no delivery tag. Java key stores are refused."],
  input: "none",
  lower(step) {
    const properties = new Properties(step.xml), kind = properties.get("exchangeType").choice(KINDS, "direct");
    const exchange = settingOf(properties.get(`${kind}Exchange`)), values = properties.list("headerValues");
    const routingKeys = properties.list(`${kind}RoutingKeys`).flatMap((key) => settingOf(key) ?? []);
    const headers = properties.list("headerKeys").flatMap((key, i) =>
      kind === "headers" && key.text() ? [[key.content, templated(values[i]?.content ?? "")] as const] : []
    );
    const binding = exchange && {
      exchange,
      exchangeType: kind,
      routingKeys: routingKeys.length > 0 ? routingKeys : undefined,
      headers: headers.length > 0 ? orderedRecord(headers) : undefined,
      match: headers.length > 0 && properties.get("matchAnyHeader").flag() ? "any" : undefined,
    };
    const options = {
      ...brokerOf(properties),
      queue: settingOf(properties.get(`${kind}Queue`)),
      ...binding,
      payload: payloadOf(properties.get("MESSAGE_DATA_TYPE")),
    };
    const named = (property: string, usual: string): string | undefined => outputName(properties.get(property), usual);
    const rows = consumed(step, "amqp-consumer", options, batchingOf(properties), [
      [named("msgOutputName", "Message"), "message"],
      [named("queueOutputName", "Queue name"), "queue_name"],
      [named("routingKeyOutputName", "Routing key"), "routing_key"],
      [named("exchangeOutputName", "Exchange name"), "exchange_name"],
    ]);
    properties.finish(INERT);
    return rows;
  },
};

export const amqpProducer: KettleStep = {
  ids: ["AmqpProducer"],
  title: "AMQP producer",
  becomes: ["amqp-producer"],
  notes: [
    "Pentaho does not publish this step's file format. It reads `connection`, `username`, `password`, `exchangeName`, " +
    "`exchangeType`, `routingKey` and `messageField`, and refuses any other setting that has a value.",
  ],
  perRow: true,
  lower(step) {
    const properties = new Properties(step.xml), exchange = settingOf(properties.get("exchangeName"));
    const kind = properties.get("exchangeType").choice(KINDS, "direct"), message = properties.get("messageField");
    const options = {
      ...brokerOf(properties),
      exchange,
      exchangeType: exchange && kind,
      routingKey: settingOf(properties.get("routingKey")),
    };
    properties.finish(/^SSL_.*(TYPE|ALGORITHM|PASSWORD)$/);
    return step.add(
      "amqp-producer",
      step.input(),
      { ...options, message: fromField(step, message) },
      step.input().fields,
    );
  },
};
