import { jmsKind } from "./jms/broker.ts";

export const kind = jmsKind({
  launcher: "Classic",
  jars: "/usr/share/activemq/lib",
  factory: "org.apache.activemq.ActiveMQConnectionFactory",
  scheme: "stomp",
});
