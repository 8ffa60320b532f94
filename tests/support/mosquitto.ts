import mqtt from "mqtt";
import { findProgram } from "./programs.ts";
import { freePort, startProcess, tempProject, until } from "./project.ts";

export const MOSQUITTO = findProgram("mosquitto");

/** A client that publishes in order. Text and bytes go as they are, anything else as JSON. */
export async function mqttPublisher(url: string) {
  const client = await mqtt.connectAsync(url, { reconnectPeriod: 0 });
  client.on("error", () => {}); // tests kill the broker
  async function publish(messages: unknown[], { topic = "plant/a", qos = 1 as 0 | 1 | 2, retain = false } = {}) {
    const step = qos === 2 ? 10 : 500;
    for (let i = 0; i < messages.length; i += step) {
      const payloads = messages.slice(i, i + step).map((message) =>
        typeof message === "string" || message instanceof Uint8Array ? message as string : JSON.stringify(message)
      );
      await Promise.all(payloads.map((payload) => client.publishAsync(topic, payload, { qos, retain })));
    }
  }
  return { client, publish, [Symbol.asyncDispose]: () => client.endAsync(true) };
}

/** A real Mosquitto on loopback. */
export async function mosquitto({ port = freePort(), config = "allow_anonymous true", credentials = "" } = {}) {
  const folder = tempProject({ conf: `listener ${port} 127.0.0.1\nmax_queued_messages 0\n${config}\n` });
  const child = startProcess(MOSQUITTO!, ["-c", folder.path("conf")]);
  await until("mosquitto", async () => ((await Deno.connect({ hostname: "127.0.0.1", port })).close(), true));
  const publisher = await mqttPublisher(`mqtt://${credentials}127.0.0.1:${port}`);
  return {
    ...child,
    ...publisher,
    port,
    url: `mqtt://127.0.0.1:${port}`,
    async [Symbol.asyncDispose]() {
      await publisher[Symbol.asyncDispose]();
      await child.kill();
      folder[Symbol.dispose]();
    },
  };
}
