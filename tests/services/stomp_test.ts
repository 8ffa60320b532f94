import { brokerContract } from "../brokers/contract.ts";
import { JMS_SCENARIOS } from "../brokers/jms/scenarios.ts";
import { kind } from "../brokers/stomp_kind.ts";

brokerContract("ActiveMQ Classic over STOMP", kind, JMS_SCENARIOS);
