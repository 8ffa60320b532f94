import { publishOnce, type PublishOptions } from "../support/mosquitto.ts";
import { freePort } from "../support/project.ts";
import { builtInKind } from "./built_in.ts";

export function embeddedChannel() {
  const port = freePort(), url = `mqtt://127.0.0.1:${port}`;
  return {
    url,
    settings: { broker: { port } },
    consumer: { type: "mqtt-consumer", url, topics: ["plant/#"] },
    producer: { type: "mqtt-producer", url, topic: "plant/a" },
    publish: (payloads: unknown[], options?: PublishOptions) => publishOnce(url, payloads, options),
  };
}

export const kind = builtInKind(embeddedChannel);
