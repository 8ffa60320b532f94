import type { ConnectionType, StepType } from "../engine/step.ts";
import { mqttConsumer } from "./mqtt/consumer.ts";
import { mqttProducer } from "./mqtt/producer.ts";
import { mqttConnection } from "./mqtt/settings.ts";

export const STREAMING_STEP_TYPES: readonly StepType[] = [mqttConsumer, mqttProducer];
export const STREAMING_CONNECTION_TYPES: readonly ConnectionType[] = [mqttConnection];
