import type { ConnectionType, StepLoaders } from "../engine/step.ts";
import { amqpConnection } from "./amqp/settings.ts";
import { jmsConnection } from "./jms/settings.ts";
import { kafkaConnection } from "./kafka/settings.ts";
import { kinesisConnection } from "./kinesis/settings.ts";
import { mqttConnection } from "./mqtt/settings.ts";

export const STREAMING_STEPS: StepLoaders = {
  "http-consumer": async () => (await import("./http/consumer.ts")).httpConsumer,
  "mqtt-consumer": async () => (await import("./mqtt/consumer.ts")).mqttConsumer,
  "mqtt-producer": async () => (await import("./mqtt/producer.ts")).mqttProducer,
  "amqp-consumer": async () => (await import("./amqp/consumer.ts")).amqpConsumer,
  "amqp-producer": async () => (await import("./amqp/producer.ts")).amqpProducer,
  "kafka-consumer": async () => (await import("./kafka/consumer.ts")).kafkaConsumer,
  "kafka-producer": async () => (await import("./kafka/producer.ts")).kafkaProducer,
  "kinesis-consumer": async () => (await import("./kinesis/consumer.ts")).kinesisConsumer,
  "kinesis-producer": async () => (await import("./kinesis/producer.ts")).kinesisProducer,
  "jms-consumer": async () => (await import("./jms/consumer.ts")).jmsConsumer,
  "jms-producer": async () => (await import("./jms/producer.ts")).jmsProducer,
};
export const STREAMING_CONNECTION_TYPES: readonly ConnectionType[] = [
  mqttConnection,
  amqpConnection,
  kafkaConnection,
  kinesisConnection,
  jmsConnection,
];
