import { brokerContract } from "../brokers/contract.ts";
import { JMS_SCENARIOS } from "../brokers/jms/scenarios.ts";
import { kind } from "../brokers/artemis_kind.ts";

brokerContract("Artemis over AMQP 1.0", kind, JMS_SCENARIOS);
