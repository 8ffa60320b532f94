import { Buffer } from "node:buffer";
import { on, once } from "node:events";
import type { IncomingMessage } from "node:http";
import { splitBatch } from "../engine/batch.ts";
import { type ErrorCode, messageOf, SamovarError } from "../engine/errors.ts";
import type { Log } from "../engine/log.ts";
import { isLoopback } from "../services/project/loopback.ts";
import type { ErrorResponse, SqlResponse } from "../wire/http.ts";
import type { ServerFrame, SubscribeFrame } from "../wire/live.ts";
import type { ErrorJson } from "../wire/values.ts";
import { UsageError } from "./arguments.ts";
import { batchFromJson, type Following, type SqlSource } from "./sql_source.ts";

/** With this many frames unprinted the socket is paused, and the server in time sends a gap. */
const BACKLOG_FRAMES = 16;
const HANDSHAKE_MS = 30_000;

/** Queries a running server, with credentials from the environment. */
export function openServer(url: URL, user: string | undefined, log: Log): SqlSource {
  const authorization = authorizationFor(user);
  if (url.protocol === "http:" && !isLoopback(url.hostname)) {
    log("warn", `Credentials and data cross the network to ${url.host} unencrypted; prefer https`);
  }
  const sockets = new AsyncDisposableStack();
  const unreachable = (error: unknown): never => {
    if (error instanceof SamovarError) throw error;
    const reason = messageOf((error as Error).cause ?? error);
    throw new SamovarError("unavailable", `Cannot reach ${url.origin}: ${reason}`, { cause: error });
  };

  return {
    async query(request, signal) {
      const response = await fetch(new URL("api/sql", url), {
        method: "POST",
        headers: { authorization, "content-type": "application/json" },
        body: JSON.stringify(request),
        redirect: "manual",
        signal,
      }).catch(unreachable);
      const body: Partial<SqlResponse & ErrorResponse> | undefined = await response.json().catch(() => undefined);
      signal.throwIfAborted();
      if (body?.error?.message) throw errorFrom(body.error);
      if (!response.ok) throw refusal(url, response.status);
      if (!body?.columns || !body.rows) {
        throw new SamovarError("unavailable", `${url.origin} did not send a whole result; see its log`);
      }
      return { fields: body.columns, batches: splitBatch(batchFromJson(body.columns, body.rows)) };
    },

    async follow(request, signal): Promise<Following> {
      const { WebSocket } = await import("ws");
      const address = new URL("api/live", url).href.replace(/^http/, "ws");
      const socket = new WebSocket(address, { headers: { authorization }, handshakeTimeout: HANDSHAKE_MS });
      sockets.defer(() => socket.on("error", () => {}).terminate());
      socket.on("unexpected-response", (_: unknown, response: IncomingMessage) => {
        socket.emit("error", refusal(url, response.statusCode));
      });
      await once(socket, "open", { signal }).catch(unreachable);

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

function authorizationFor(user: string | undefined): string {
  const token = Deno.env.get("SAMOVAR_TOKEN")?.trim();
  if (token && user === undefined) {
    // The HTTP client's own refusal of a header could repeat it.
    if (!/^[!-~]+$/.test(token)) throw new UsageError("SAMOVAR_TOKEN holds characters that no token has");
    return `Bearer ${token}`;
  }
  const name = user ?? "admin";
  const password = Deno.env.get("SAMOVAR_PASSWORD") || (name === "admin" && Deno.env.get("SAMOVAR_ADMIN_PASSWORD"));
  if (!password) throw new UsageError(`--url needs credentials: set SAMOVAR_PASSWORD for ${name}, or SAMOVAR_TOKEN`);
  return `Basic ${Buffer.from(`${name}:${password}`).toString("base64")}`;
}

function errorFrom({ code, message, line, column }: ErrorJson): SamovarError {
  return new SamovarError(code as ErrorCode, message, { place: line && column ? { line, column } : undefined });
}

function refusal(url: URL, status: number | undefined): SamovarError {
  return status === 401
    ? new SamovarError("unauthenticated", `${url.origin} refused the credentials`)
    : new SamovarError("unavailable", `${url.href} answered with HTTP status ${status}; check --url`);
}
