import { Buffer } from "node:buffer";
import { type IncomingMessage, STATUS_CODES } from "node:http";
import type { Duplex } from "node:stream";
// @ts-types="@types/ws"
import { WebSocketServer } from "ws";
import { SamovarError } from "../../engine/errors.ts";
import { requireAccess } from "../access.ts";
import { identify } from "../authentication.ts";
import type { ServerContext } from "../context.ts";
import { type Failure, failureOf, shuttingDown } from "../errors.ts";
import { LIMITS } from "../limits.ts";
import { Broadcast } from "./broadcast.ts";
import { Connection } from "./connection.ts";
import { Turnstile } from "./turnstile.ts";

/** Every socket of `/api/live`. They run on `ws` because Deno's own WebSocket cannot evict a stalled client. */
export class LiveSockets {
  readonly #server = new WebSocketServer({ noServer: true, clientTracking: false, maxPayload: LIMITS.requestBytes });
  readonly #connections = new Set<Connection>();
  readonly #broadcast = new Broadcast();
  /** After a restart every viewer subscribes at once, and would be refused as too many queries. */
  readonly #planning = new Turnstile(LIMITS.subscribingAtOnce);
  #isClosing = false;

  constructor(private readonly context: ServerContext) {}

  get count(): number {
    return this.#connections.size;
  }

  async upgrade(request: IncomingMessage, socket: Duplex, head: Buffer): Promise<void> {
    socket.on("error", () => socket.destroy());
    try {
      const identity = await identify(request, this.context);
      if (identity) requireAccess("reader", identity.caller);
      this.#requireRoom(!identity);
      this.#server.handleUpgrade(request, socket, head, (webSocket) => {
        const outbox = this.#broadcast.outbox(webSocket, socket);
        const connection = new Connection(webSocket, outbox, this.#planning, identity, this.context);
        this.#connections.add(connection);
        connection.closed.then(() => this.#connections.delete(connection));
      });
    } catch (error) {
      refuse(socket, failureOf(error, this.context.log));
    }
  }

  async close(): Promise<void> {
    this.#isClosing = true;
    for (const connection of this.#connections) connection.goAway();
    await Promise.all([...this.#connections].map(({ closed }) => closed));
  }

  #requireRoom(isAnonymous: boolean): void {
    if (this.#isClosing) throw shuttingDown();
    if (this.#connections.size >= LIMITS.sockets) {
      throw new SamovarError("unavailable", `The server already has its limit of ${LIMITS.sockets} sockets`);
    }
    if (isAnonymous && [...this.#connections].filter((each) => each.isAnonymous).length >= LIMITS.anonymousSockets) {
      throw new SamovarError("unavailable", `${LIMITS.anonymousSockets} sockets are already waiting to authenticate`);
    }
  }
}

export function isLiveUpgrade({ url, headers }: IncomingMessage): boolean {
  return url?.split("?")[0] === "/api/live" && headers.upgrade?.toLowerCase() === "websocket";
}

function refuse(socket: Duplex, { status, body }: Failure): void {
  const text = JSON.stringify(body);
  const head = [
    `HTTP/1.1 ${status} ${STATUS_CODES[status]}`,
    "Connection: close",
    "Content-Type: application/json",
    `Content-Length: ${Buffer.byteLength(text)}`,
  ];
  socket.end(`${head.join("\r\n")}\r\n\r\n${text}`, () => socket.destroy());
}
