import { on, once } from "node:events";
import type { IncomingMessage } from "node:http";
import { splitBatch } from "../engine/batch.ts";
import { SamovarError } from "../engine/errors.ts";
import type { SqlResponse } from "../wire/http.ts";
import type { ServerFrame, SubscribeFrame } from "../wire/live.ts";
import { call, errorFrom, refusal, type Remote, unreachable } from "./server_client.ts";
import { batchFromJson, type Following, type SqlSource } from "./sql_source.ts";

/** With this many frames unprinted the socket is paused, and the server in time sends a gap. */
const BACKLOG_FRAMES = 16;
const HANDSHAKE_MS = 30_000;

/** Queries a running server. */
export function openServer(remote: Remote): SqlSource {
  const { url, authorization, trust } = remote;
  const sockets = new AsyncDisposableStack();

  return {
    async query(request, signal) {
      const body = await call<SqlResponse>(remote, "api/sql", { request, signal, expects: ["columns", "rows"] });
      return { fields: body.columns, batches: splitBatch(batchFromJson(body.columns, body.rows)) };
    },

    async follow(request, signal): Promise<Following> {
      const { WebSocket } = await import("ws");
      const address = new URL("api/live", url).href.replace(/^http/, "ws");
      const socket = new WebSocket(address, { headers: { authorization }, handshakeTimeout: HANDSHAKE_MS, ...trust });
      sockets.defer(() => socket.on("error", () => {}).terminate());
      socket.on("unexpected-response", (_: unknown, response: IncomingMessage) => {
        socket.emit("error", refusal(url, response.statusCode));
      });
      await once(socket, "open", { signal }).catch(unreachable(url));

      const frames = serverFrames(on(socket, "message", { signal, close: ["close"], highWaterMark: BACKLOG_FRAMES }));
      socket.send(JSON.stringify({ type: "subscribe", id: 1, ...request } satisfies SubscribeFrame));
      const { value: reply } = await frames.next();
      if (reply.type !== "subscribed") throw new SamovarError("unavailable", `${url.origin} did not subscribe`);
      return { fields: reply.columns, frames: frames as Following["frames"] };
    },

    [Symbol.asyncDispose]: () => sockets.disposeAsync(),
  };
}

async function* serverFrames(messages: AsyncIterable<unknown[]>): AsyncGenerator<ServerFrame, never> {
  for await (const [data] of messages) {
    const frame: ServerFrame = JSON.parse(String(data));
    if (frame.type === "error") throw errorFrom(frame.error);
    yield frame;
  }
  throw new SamovarError("unavailable", "The server closed the connection");
}
