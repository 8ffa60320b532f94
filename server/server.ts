import { createServer, type IncomingMessage, type ServerResponse } from "node:http";
import { createServer as createTlsServer } from "node:https";
import { isIPv6, type Socket } from "node:net";
import { getRequestListener } from "@hono/node-server";
import { type Clock, systemClock } from "../engine/clock.ts";
import { SignIns } from "./accounts/sign_ins.ts";
import { ADMIN } from "./accounts/users.ts";
import { createApp } from "./app.ts";
import type { ServerContext } from "./context.ts";
import { applyCors } from "./cors.ts";
import { failureOf, shuttingDown } from "./errors.ts";
import { LIMITS } from "./limits.ts";
import { listen } from "./listen.ts";
import { isLiveUpgrade, LiveSockets } from "./live/live_sockets.ts";
import { PostgresListener } from "./postgres/listener.ts";
import { allRoutes } from "./routes.ts";

export interface ServerOptions extends Omit<ServerContext, "clock" | "signIns" | "openSockets" | "postgresPort"> {
  host: string;
  /** 0 takes any free port. */
  port: number;
  /** For PostgreSQL's protocol, which is off without it. */
  pgPort?: number;
  clock?: Clock;
}

export interface RunningServer {
  readonly url: string;
  readonly pgPort?: number;
  /** A fresh link that signs `admin` in to the console, once. */
  signInLink(): string;
  /** Refuses new work, closes sockets, and gives running requests a few seconds to finish. */
  close(): Promise<void>;
}

/** Set on the Node response, so that streamed results have them too. */
const SECURITY_HEADERS = Object.entries({
  "content-security-policy": "default-src 'none'; script-src 'self'; style-src 'self'; img-src 'self'; " +
    "connect-src 'self'; base-uri 'none'; form-action 'self'; frame-ancestors 'none'",
  "cache-control": "no-store",
  "cross-origin-opener-policy": "same-origin",
  "cross-origin-resource-policy": "same-origin",
  "referrer-policy": "same-origin",
  "x-content-type-options": "nosniff",
  "x-frame-options": "DENY",
});

/** An address that stands for every interface is not one that a browser can open. */
const LOOPBACK_FOR = new Map([["0.0.0.0", "127.0.0.1"], ["::", "::1"]]);

export async function startServer(options: ServerOptions): Promise<RunningServer> {
  const { accounts, host, port, log, tls, corsOrigins = [], clock = systemClock } = options;
  const openSockets = (): Record<string, number> => ({ websocket: sockets.count, postgresql: postgres.count });
  const context: ServerContext = {
    ...options,
    clock,
    openSockets,
    signIns: new SignIns(accounts, clock, log),
    postgresPort: () => pgPort,
  };
  const sockets = new LiveSockets(context);
  const postgres = new PostgresListener(context);
  const route = getRequestListener(createApp(context, allRoutes()).fetch, { overrideGlobalObjects: false });
  const running = new Set<Promise<unknown>>();
  let closing: Promise<void> | undefined;

  // Clients offer other upgrades unasked, as Java's does with h2c; those requests are ordinary ones.
  const settings = { shouldUpgradeCallback: isLiveUpgrade };
  const server = tls ? createTlsServer({ ...settings, ...tls }, answer) : createServer(settings, answer);
  // The server's own list lacks those that are still in their TLS handshake.
  const connections = new Set<Socket>();
  server.on("connection", (socket: Socket) => connections.add(socket.on("close", () => connections.delete(socket))));
  server.on("upgrade", (request, socket, head) => void sockets.upgrade(request, socket, head));

  function answer(request: IncomingMessage, response: ServerResponse): void {
    for (const [name, value] of SECURITY_HEADERS) response.setHeader(name, value);
    if (applyCors(request, response, corsOrigins)) return;
    if (closing) return turnAway(response);
    const sent = new Promise((resolve) => response.once("close", resolve));
    running.add(sent);
    sent.then(() => running.delete(sent));
    void route(request, response);
  }

  function turnAway(response: ServerResponse): void {
    const { status, body } = failureOf(shuttingDown(), log);
    response.setHeader("retry-after", LIMITS.retryAfterSeconds);
    response.writeHead(status, { "content-type": "application/json", connection: "close" }).end(JSON.stringify(body));
  }

  async function drain(): Promise<void> {
    const stopped = new Promise((resolve) => server.close(resolve));
    const cancel = clock.after(LIMITS.drainMs, () => server.closeAllConnections());
    await Promise.all([sockets.close(), postgres.close(), ...running]);
    cancel();
    for (const socket of connections) socket.destroy();
    await stopped;
  }

  // The HTTP port opens last, so that whoever waits for it finds both.
  const pgPort = options.pgPort === undefined ? undefined : await postgres.listen(host, options.pgPort);
  const httpPort = await listen(server, { host, port, flag: "--port", log }).catch(async (error) => {
    await postgres.close();
    throw error;
  });
  if (accounts.passwordWasReset) {
    log("warn", `The password of ${ADMIN} was changed to SAMOVAR_ADMIN_PASSWORD, and its sessions were ended`);
  }

  const address = LOOPBACK_FOR.get(host) ?? host;
  const url = `${tls ? "https" : "http"}://${isIPv6(address) ? `[${address}]` : address}:${httpPort}`;
  return {
    url,
    pgPort,
    // A fragment reaches no log, and a prefetcher that follows the link does not use it up.
    signInLink: () => `${url}/#link=${context.signIns.issueLink()}`,
    close: () => closing ??= drain(),
  };
}
