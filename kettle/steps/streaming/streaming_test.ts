import assert from "node:assert/strict";
import { dataGrid, refusalsOf } from "../../../tests/support/kettle.ts";
import { ktrWithAttributes, stepProps, streamChild } from "../../../tests/support/kettle_services.ts";
import { readKettle } from "../../mod.ts";

const BATCHES = {
  TRANSFORMATION_PATH: "${Internal.Entry.Current.Directory}/child.ktr",
  NUM_MESSAGES: 5,
  DURATION: 1000,
};
const consumer = (type: string, properties: object) =>
  ktrWithAttributes([{ name: "in", type, ...stepProps({ ...BATCHES, ...properties }) }]);
const producer = (type: string, properties: object) =>
  ktrWithAttributes([dataGrid("rows", { n: "Integer", s: "String" }, []), {
    name: "out",
    type,
    ...stepProps({ ...properties }),
  }]);
const lastStep = (text: string) => (readKettle("/t.ktr", text).value.steps as Record<string, unknown>[]).at(-1)!;
const JMS = {
  CONNECTION_TYPE: "ACTIVEMQ",
  AMQ_URL: "tcp://127.0.0.1:61616",
  DESTINATION: "d",
  DESTINATION_TYPE: "TOPIC",
};
const AMQP = { connection: "amqp://127.0.0.1", exchangeType: "TOPIC" };

Deno.test("each consumer hands its child Pentaho's fields", async () => {
  const strings = (...names: string[]) => Object.fromEntries(names.map((name) => [name, "String"]));
  const cases = [
    ["MQTTConsumer", { MQTT_SERVER: "127.0.0.1:1883", TOPICS: ["a", "b"], MESSAGE_DATA_TYPE: "Binary" }, {
      Message: "Binary",
      Topic: "String",
    }],
    ["Jms2Consumer", JMS, strings("message", "destination", "messageId", "jmsTimestamp", "jmsRedelivered")],
    ["AmqpConsumer", {
      ...AMQP,
      topicExchange: "x",
      topicQueue: "q",
      directQueue: "old",
      topicRoutingKeys: ["a.#"],
      msgOutputName: "Body",
    }, strings("Body", "Routing key")],
    [
      "KinesisConsumer",
      { REGION: "US_EAST_1", STREAM_NAME: "s", APPLICATION_NAME: "a" },
      strings("Message", "Shard ID"),
    ],
  ] as const;
  for (const [type, properties, fields] of cases) {
    assert.equal(await refusalsOf(consumer(type, properties), { "child.ktr": streamChild(fields) }), "", type);
  }
  const { queue, exchange, routingKeys, batch } = lastStep(consumer(cases[2][0], cases[2][1]));
  assert.deepEqual([queue, exchange, routingKeys, batch], ["q", "x", ["a.#"], { rows: 5 }]);
});

Deno.test("each producer takes its message from a field", async () => {
  const cases = [
    ["MQTTProducer", { MQTT_SERVER: "127.0.0.1", TOPIC_IN_FIELD: "true", FIELD_TOPIC: "s", MESSAGE_FIELD: "S" }],
    ["Jms2Producer", { ...JMS, FIELD_TO_SEND: "s", PROPERTY_NAMES: ["a"], PROPERTY_VALUES: ["b"] }],
    ["AmqpProducer", { ...AMQP, exchangeName: "x", routingKey: "k", messageField: "s" }],
    ["KinesisProducer", { REGION: "us-east-1", STREAM_NAME: "s", PARTITION_KEY: "k", FIELD_TO_SEND: "s" }],
  ] as const;
  for (const [type, properties] of cases) {
    assert.equal(await refusalsOf(producer(type, properties)), "", type);
    assert.deepEqual(lastStep(producer(type, properties)).message, { field: "s" });
  }
});

Deno.test("a setting that cannot be kept is refused by name", async () => {
  const option = { "@property": "isolation.level", "@value": "read_uncommitted" };
  const cases = [
    [producer("Jms2Producer", { ...JMS, FIELD_TO_SEND: "s", PRIORITY: 9 }), /The option "PRIORITY"/],
    [consumer("Jms2Consumer", { ...JMS, CONNECTION_TYPE: "WEBSPHERE" }), /"WEBSPHERE" of <CONNECTION_TYPE>/],
    [consumer("Jms2Consumer", { ...JMS, RECEIVE_TIMEOUT: 5 }), /A receive timeout/],
    [ktrWithAttributes([{ name: "in", type: "KafkaConsumerInput", advancedConfig: { option } }]), /"isolation.level"/],
  ] as const;
  for (const [text, expected] of cases) assert.match(await refusalsOf(text), expected);
});
