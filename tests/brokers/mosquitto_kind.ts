import { MOSQUITTO, mosquitto, publishOnce, type PublishOptions } from "../support/mosquitto.ts";
import { freePort, tempProject } from "../support/project.ts";
import type { BrokerKind } from "./broker.ts";

async function start() {
  const data = tempProject(), port = freePort(), url = `mqtt://127.0.0.1:${port}`;
  const config = `allow_anonymous true\npersistence true\npersistence_location ${data.directory}/`;
  let running = await mosquitto({ port, config }), channels = 0;
  return {
    url,
    channel() {
      const topic = `plant/${channels++}`;
      return Promise.resolve({
        topic,
        consumer: { type: "mqtt-consumer", url, topics: [topic] },
        producer: { type: "mqtt-producer", url, topic },
        publish: (payloads: unknown[], options?: PublishOptions) => publishOnce(url, payloads, { topic, ...options }),
      });
    },
    // Mosquitto confirms from memory and saves only now and then, so SIGKILL loses what it has confirmed. SIGTERM saves.
    async kill() {
      await running.kill("SIGTERM");
    },
    async restart() {
      await running[Symbol.asyncDispose]();
      running = await mosquitto({ port, config });
    },
    async [Symbol.asyncDispose]() {
      await running[Symbol.asyncDispose]();
      data[Symbol.dispose]();
    },
  };
}

export const kind = { available: !!MOSQUITTO, start } satisfies BrokerKind;
