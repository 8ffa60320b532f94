import { Buffer } from "node:buffer";
import { Duplex } from "node:stream";
import type { IClientOptions, IConnackPacket, MqttClient } from "mqtt";
import { messageOf, SamovarError } from "../../engine/errors.ts";
import type { Broker } from "./settings.ts";
import { dial, type Socket } from "./socket.ts";

const CONNECT_TIMEOUT_MS = 10_000;
/** What 3.1.1 and 5 answer to a version that they do not speak. */
const VERSION_REFUSALS = [1, 132];

export type ProtocolVersion = 4 | 5;

/** One network connection. mqtt.js speaks through it, but the caller reads it and decides what mqtt.js sees. */
export interface Wire {
  readonly version: ProtocolVersion;
  read(buffer: Uint8Array): Promise<number | null>;
  /** Sends bytes, in order with those of mqtt.js. */
  write(bytes: Uint8Array): void;
  toClient(bytes: Uint8Array): void;
  /** Called as mqtt.js tests the connection. */
  onPing?: () => void;
}

export interface Session {
  readonly client: MqttClient;
  readonly version: ProtocolVersion;
  readonly connack: IConnackPacket;
  /** Resolves with the reason when the connection is gone. */
  readonly ended: Promise<SamovarError>;
  /** Sends what is waiting and says goodbye. */
  close(): Promise<void>;
}

export interface ConnectOptions {
  readonly broker: Broker;
  readonly client: IClientOptions;
  readonly signal: AbortSignal;
  /** Awaited once the broker has been reached, and before anything is said to it. */
  readonly beforeConnect?: (version: ProtocolVersion) => Promise<void> | undefined;
  /** Reads the connection until it ends. */
  readonly pump: (wire: Wire) => Promise<void>;
}

/** Hands mqtt.js everything that comes. */
export async function pumpAll(wire: Wire): Promise<void> {
  const buffer = new Uint8Array(16_384);
  for (let count; (count = await wire.read(buffer)) !== null;) wire.toClient(buffer.slice(0, count));
}

/** Connects once, with MQTT 5 unless the broker or the settings say otherwise. Reconnecting is the caller's job. */
export async function connect(options: ConnectOptions): Promise<Session> {
  const { broker, signal } = options;
  const attempt = async (version: ProtocolVersion): Promise<Session> => {
    const socket = await dial(broker, AbortSignal.any([signal, AbortSignal.timeout(CONNECT_TIMEOUT_MS)]));
    await options.beforeConnect?.(version)?.catch((error) => {
      socket[Symbol.dispose]();
      throw error;
    });
    return await handshake(socket, version, options).catch((error) => {
      // An older broker may simply hang up, where a newer one gives a code.
      const mayBeVersion = typeof error.code !== "number" || VERSION_REFUSALS.includes(error.code);
      if (version === 5 && !broker.version && mayBeVersion && !signal.aborted) return attempt(4);
      throw error;
    });
  };
  return await attempt(broker.version ?? 5).catch((cause) => {
    throw new SamovarError("unavailable", `Cannot connect to ${broker.label}: ${messageOf(cause)}`, { cause });
  });
}

async function handshake(socket: Socket, version: ProtocolVersion, options: ConnectOptions): Promise<Session> {
  const { broker, signal } = options;
  const { MqttClient } = await import("mqtt");
  const stream = duplexOver(socket);
  const wire: Wire = {
    version,
    read: (buffer) => socket.read(buffer),
    write: (bytes) => void (stream.writable && stream.write(bytes)),
    toClient: (bytes) => void stream.push(bytes),
  };
  const client = new MqttClient(() => stream, {
    ...options.client,
    properties: version === 5 ? options.client.properties : undefined,
    protocolVersion: version,
    username: broker.username,
    password: broker.password,
    keepalive: broker.keepAliveSeconds,
    connectTimeout: CONNECT_TIMEOUT_MS,
    reconnectPeriod: 0,
    resubscribe: false,
    // Its cache of 65,536 tiny buffers costs more memory than all the rest.
    writeCache: false,
  });
  const accepted = Promise.withResolvers<IConnackPacket>();
  const gone = Promise.withResolvers<unknown>();
  const end = (cause: unknown): void => {
    gone.resolve(cause);
    accepted.reject(cause);
    stream.destroy();
  };
  client.on("connect", accepted.resolve).on("error", end)
    .on("disconnect", ({ reasonCode }) => end(new Error(`the broker ended it with reason code ${reasonCode}`)))
    .on("packetsend", ({ cmd }) => cmd === "pingreq" && wire.onPing?.())
    .on("close", () => end(new Error("the connection was closed")));
  stream.on("error", end);
  // After a turn, so that mqtt.js first reads a refusal that came just before the end.
  const pumping = options.pump(wire).then(() => new Error("the broker closed it"), (error) => error)
    .then((cause) => setImmediate(end, cause));
  const abort = (): void => end(signal.reason);
  signal.addEventListener("abort", abort);
  if (signal.aborted) abort();
  const connack = await accepted.promise.finally(() => signal.removeEventListener("abort", abort));
  return {
    client,
    version,
    connack,
    ended: gone.promise.then((cause) =>
      new SamovarError("unavailable", `Lost the connection to ${broker.label}: ${messageOf(cause)}`, { cause })
    ),
    async close() {
      const timer = setTimeout(() => stream.destroy(), 1000);
      // The broker hangs up on DISCONNECT. Closing first, with input unread, could reset our last acknowledgements.
      wire.write(Uint8Array.of(0xe0, 0));
      await Promise.race([pumping, gone.promise]);
      clearTimeout(timer);
      stream.destroy();
    },
  };
}

function duplexOver(socket: Socket): Duplex {
  return new Duplex({
    read() {},
    writev(chunks, done) {
      const bytes = chunks.length === 1 ? chunks[0].chunk : Buffer.concat(chunks.map(({ chunk }) => chunk));
      socket.writeAll(bytes).then(() => done(), done);
    },
    destroy(error, done) {
      socket[Symbol.dispose]();
      done(error);
    },
  });
}
