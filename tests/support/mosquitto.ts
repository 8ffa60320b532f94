import { userInfo } from "node:os";
import mqtt, { type IClientOptions, type IClientPublishOptions } from "mqtt";
import { findProgram } from "./programs.ts";
import { freePort, startProcess, tempProject, until } from "./project.ts";

export const MOSQUITTO = findProgram("mosquitto");

export type PublishOptions = IClientPublishOptions & { topic?: string };

/** A client that publishes in order. Text and bytes go as they are, anything else as JSON. */
export async function mqttPublisher(url: string, options: IClientOptions = {}) {
  const client = await mqtt.connectAsync(url, { reconnectPeriod: 0, ...options }, false);
  client.on("error", () => {}); // tests kill the broker
  const lost = new Promise((_, reject) => client.on("close", () => reject(new Error("The broker hung up"))));
  lost.catch(() => {});
  async function publish(messages: unknown[], { topic = "plant/a", qos = 1, ...more }: PublishOptions = {}) {
    const step = qos === 2 ? 10 : 500;
    for (let i = 0; i < messages.length; i += step) {
      const payloads = messages.slice(i, i + step).map((message) =>
        typeof message === "string" || message instanceof Uint8Array ? message as string : JSON.stringify(message)
      );
      const sent = payloads.map((payload) => client.publishAsync(topic, payload, { qos, ...more }));
      await Promise.race([Promise.all(sent), lost]);
    }
  }
  return { client, publish, [Symbol.asyncDispose]: () => client.endAsync(true) };
}

/** Publishes over a connection of its own, so it does not matter what became of the last one. */
export async function publishOnce(url: string, messages: unknown[], options?: PublishOptions) {
  await using publisher = await mqttPublisher(url, { protocolVersion: options?.properties ? 5 : 4 });
  await publisher.publish(messages, options);
  await publisher.client.endAsync();
}

/** A real Mosquitto on loopback, run as this user so that it can use this user's files. */
export async function mosquitto({ port = freePort(), config = "allow_anonymous true", credentials = "" } = {}) {
  const conf = `user ${userInfo().username}\nlistener ${port} 127.0.0.1\nmax_queued_messages 0\n${config}\n`;
  const folder = tempProject({ conf });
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
