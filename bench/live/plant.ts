import assert from "node:assert/strict";
import type { Buffer } from "node:buffer";
import { once } from "node:events";
import { connect } from "node:net";
import { generate } from "mqtt-packet";
// @ts-types="@types/ws"
import { WebSocket } from "ws";
import { mosquitto } from "../../tests/support/mosquitto.ts";
import { serve, tempProject } from "../../tests/support/project.ts";
import { readings } from "../../tests/support/readings.ts";
import { FIELDS } from "../mqtt/samovar.ts";

export interface Plant extends AsyncDisposable {
  readonly server: Awaited<ReturnType<typeof serve>>;
  /** Takes PUBLISH packets. */
  publish(packets: Buffer): void;
  /** Subscribes on a socket of its own. `onFrame` gets every frame after the reply. */
  watch(sql: string, window: object, onFrame: (frame: Buffer) => void): Promise<void>;
}

/** Mosquitto, and a real server with its defaults whose service `readings` follows it. */
export async function startPlant(batch?: object): Promise<Plant> {
  await using starting = new AsyncDisposableStack();
  const broker = starting.use(await mosquitto({ config: "allow_anonymous true\nset_tcp_nodelay true" }));
  const folder = starting.use(tempProject(readings({ url: broker.url, batch }, FIELDS)));
  const server = starting.use(await serve(folder.directory));
  const { token } = await (await server.send("POST", "/api/tokens", { name: "bench" })).json();
  const publisher = starting.use(connect(broker.port, "127.0.0.1").setNoDelay().resume().on("error", () => {}));
  publisher.write(generate({ cmd: "connect", clientId: "load" }));
  const started = starting.move();
  return {
    server,
    publish: (packets) => void publisher.write(packets),
    async watch(sql, window, onFrame) {
      const socket = await openSocket(`ws://127.0.0.1:${server.port}/api/live`, { authorization: `Bearer ${token}` });
      socket.send(JSON.stringify({ type: "subscribe", id: "a", sql, window }));
      const reply = await new Promise((resolve) =>
        socket.once("message", (frame) => (socket.on("message", onFrame), resolve(frame)))
      );
      assert.match(String(reply), /^{"type":"subscribed"/);
    },
    [Symbol.asyncDispose]: () => started.disposeAsync(),
  };
}

/** It ends with its server. */
export async function openSocket(url: string, headers?: Record<string, string>): Promise<WebSocket> {
  const socket = new WebSocket(url, { headers, skipUTF8Validation: true });
  await once(socket, "open");
  return socket.on("error", () => {});
}
