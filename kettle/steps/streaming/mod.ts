import type { KettleStep } from "../../step.ts";
import { amqpConsumer, amqpProducer } from "./amqp.ts";
import { recordsFromStream } from "./consumer.ts";
import { jmsConsumer, jmsProducer } from "./jms.ts";
import { kafkaConsumer, kafkaProducer } from "./kafka.ts";
import { kinesisConsumer, kinesisProducer } from "./kinesis.ts";
import { mqttConsumer, mqttProducer } from "./mqtt.ts";

export const STREAMING_STEPS: readonly KettleStep[] = [
  recordsFromStream,
  mqttConsumer,
  mqttProducer,
  amqpConsumer,
  amqpProducer,
  jmsConsumer,
  jmsProducer,
  kafkaConsumer,
  kafkaProducer,
  kinesisConsumer,
  kinesisProducer,
];
