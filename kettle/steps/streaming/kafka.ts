import { quoted } from "../../../engine/errors.ts";
import { unmasked } from "../../../engine/password.ts";
import { settingOf } from "../../connections.ts";
import { Element } from "../../element.ts";
import type { KettleStep, NativeOptions } from "../../step.ts";
import { templated } from "../../text.ts";
import { consumed, CONSUMER_NOTES, payloadOf } from "./consumer.ts";
import { fromField } from "./producer.ts";

/** In Kettle's order: the name in the file, the usual name, and the value. */
const FIELDS = [
  ["key", "Key", "key"],
  ["message", "Message", "message"],
  ["topic", "Topic", "topic"],
  ["partition", "Partition", '"partition"'],
  ["offset", "Offset", '"offset"'],
  ["timestamp", "Timestamp", 'CAST("timestamp" AS integer)'],
] as const;

/** A client's options that change only how it talks. */
const INERT =
  /\.(ms|bytes|size|memory|records|password)$|^(acks|retries|client\.id|enable\.\w+(\.commit)?|max\.in\.flight\..*)$/;
const LOGIN = /^(security\.protocol|sasl\.mechanism|sasl\.jaas\.config)$/;
const CLUSTER_NOTE =
  "A named cluster is the project's `kafka` connection of that name. Java key stores and Kerberos are refused.";

/** The client's options that have a value. One that is neither `known` nor harmless is refused. */
function clientOptions(xml: Element, known: string): (name: string) => Element {
  const options = xml.all("advancedConfig/option", "options/option").map((option) => {
    const name = option.attributes.property ?? option.text("property") ?? "";
    return Object.assign(new Element(name, option.place), {
      content: option.attributes.value ?? option.text("value") ?? "",
    });
  }).filter(({ content }) => content.trim());
  const unknown = options.find(({ tag }) => tag !== known && !INERT.test(tag) && !LOGIN.test(tag));
  if (unknown) throw unknown.unsupported(`The Kafka option ${quoted(unknown.tag)}`);
  return (name) => options.find(({ tag }) => tag === name) ?? new Element(name, xml.place, {}, false);
}

function clusterOf(xml: Element, option: (name: string) => Element): NativeOptions {
  if (xml.child("connectionType").choice({ DIRECT: false, CLUSTER: true }, false)) {
    return { connection: templated(xml.required("clusterName")) };
  }
  const protocols = { PLAINTEXT: "", SSL: "tls", SASL_PLAINTEXT: "sasl", SASL_SSL: "sasl tls" };
  const protocol = option("security.protocol").choice(protocols, "");
  const cluster = {
    brokers: templated(xml.required("directBootstrapServers")).replace(/\w+:\/\//g, ""),
    tls: protocol.includes("tls") ? {} : undefined,
  };
  if (!protocol.includes("sasl")) return cluster;
  const mechanisms = { PLAIN: "plain", "SCRAM-SHA-256": "scram-sha-256", "SCRAM-SHA-512": "scram-sha-512" };
  const login = option("sasl.jaas.config"), text = templated(unmasked(login.content));
  const [username, password] = ["username", "password"].map((key) =>
    new RegExp(`${key}\\s*=\\s*(["'])(.*?)\\1`).exec(text)?.[2]
  );
  if (!username || !password) throw login.unsupported("A login without a username and a password in sasl.jaas.config");
  return { ...cluster, username, password, mechanism: option("sasl.mechanism").choice(mechanisms) };
}

export const kafkaConsumer: KettleStep = {
  ids: ["KafkaConsumerInput", "KafkaConsumer"],
  title: "Kafka consumer",
  becomes: ["kafka-consumer"],
  notes: [...CONSUMER_NOTES, "A key or message must be a String or Binary.", CLUSTER_NOTE],
  input: "none",
  inert: ["AUTO_COMMIT"],
  lower(step) {
    const { xml } = step, option = clientOptions(xml, "auto.offset.reset"), outputs = xml.all("OutputField");
    const outputOf = (name: string): Element | undefined =>
      outputs.find(({ attributes }) => attributes.kafkaName?.toLowerCase() === name);
    const headers = outputOf("headers");
    if (headers?.text()) throw headers.unsupported("A field for the headers");
    const typeOf = (name: string): string | undefined => {
      const { place, attributes } = outputOf(name) ?? new Element(name, xml.place);
      return payloadOf(Object.assign(new Element(`${name} type`, place), { content: attributes.type ?? "" }));
    };
    const options = {
      ...clusterOf(xml, option),
      topics: xml.all("topic").flatMap((topic) => settingOf(topic) ?? []),
      group: settingOf(xml.child("consumerGroup")),
      start: option("auto.offset.reset").choice({ latest: "latest", earliest: null }, "latest") ?? undefined,
      keyType: typeOf("key"),
      payload: typeOf("message"),
    };
    const batching = {
      child: xml.child("transformationPath", "pipelinePath"),
      step: xml.child("SUB_STEP", "subTransform"),
      rows: xml.child("batchSize"),
      duration: xml.child("batchDuration"),
      concurrent: xml.child("PARALLELISM"),
    };
    const handed = FIELDS.map(([name, usual, sql]) => [outputOf(name) ? outputOf(name)!.text() : usual, sql] as const);
    return consumed(step, "kafka-consumer", options, batching, handed);
  },
};

export const kafkaProducer: KettleStep = {
  ids: ["KafkaProducerOutput"],
  title: "Kafka producer",
  becomes: ["kafka-producer"],
  notes: ["A key or message must be a String or Binary.", CLUSTER_NOTE],
  perRow: true,
  lower(step) {
    const { xml } = step, input = step.input(), option = clientOptions(xml, "compression.type");
    const headers = xml.child("headersField");
    if (headers.text()) throw headers.unsupported("A field for the headers");
    const bytesOf = (name: Element): NativeOptions => {
      const value = fromField(step, name);
      if ("field" in value) return value;
      throw name.unsupported("Sending a field that is neither a String nor Binary");
    };
    return step.add("kafka-producer", input, {
      ...clusterOf(xml, option),
      topic: xml.flag("topicInField") ? fromField(step, xml.child("topicField")) : templated(xml.required("topic")),
      key: xml.text("keyField") && bytesOf(xml.child("keyField")),
      message: bytesOf(xml.child("messageField")),
      compression: settingOf(option("compression.type"))?.replace(/^none$/, "") || undefined,
    }, input.fields);
  },
};
