import { homedir } from "node:os";
import { join } from "node:path";
import { jmsKind } from "./jms/broker.ts";

export const kind = jmsKind({
  launcher: "Artemis",
  jars: join(Deno.env.get("XDG_CACHE_HOME") || join(homedir(), ".cache"), "samovar", "artemis"),
  factory: "org.apache.activemq.artemis.jms.client.ActiveMQConnectionFactory",
  scheme: "amqp",
});
