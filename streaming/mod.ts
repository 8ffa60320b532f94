import type { ConnectionType, StepType } from "../engine/step.ts";
import { amqpConsumer } from "./amqp/consumer.ts";
import { amqpProducer } from "./amqp/producer.ts";
import { amqpConnection } from "./amqp/settings.ts";
import { jmsConsumer } from "./jms/consumer.ts";
import { jmsProducer } from "./jms/producer.ts";
import { jmsConnection } from "./jms/settings.ts";
import { httpConsumer } from "./http/consumer.ts";
import { kafkaConsumer } from "./kafka/consumer.ts";
import { kafkaProducer } from "./kafka/producer.ts";
import { kafkaConnection } from "./kafka/settings.ts";
import { kinesisConsumer } from "./kinesis/consumer.ts";
import { kinesisProducer } from "./kinesis/producer.ts";
import { kinesisConnection } from "./kinesis/settings.ts";
import { mqttConsumer } from "./mqtt/consumer.ts";
import { mqttProducer } from "./mqtt/producer.ts";
import { mqttConnection } from "./mqtt/settings.ts";

export const STREAMING_STEP_TYPES: readonly StepType[] = [
  httpConsumer,
  mqttConsumer,
  mqttProducer,
  amqpConsumer,
  amqpProducer,
  kafkaConsumer,
  kafkaProducer,
  kinesisConsumer,
  kinesisProducer,
  jmsConsumer,
  jmsProducer,
];
export const STREAMING_CONNECTION_TYPES: readonly ConnectionType[] = [
  mqttConnection,
  amqpConnection,
  kafkaConnection,
  kinesisConnection,
  jmsConnection,
];
