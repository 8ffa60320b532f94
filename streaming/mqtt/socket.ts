import { once } from "node:events";
import { type Duplex, duplexPair } from "node:stream";
import type { LocalBroker } from "../intake/doors.ts";
import { type TlsFiles, tlsSettings } from "../tls.ts";
import type { Broker } from "./settings.ts";

export interface Socket extends Disposable {
  /** Fills part of the buffer, or gives `null` at the end. */
  read(buffer: Uint8Array): Promise<number | null>;
  writeAll(bytes: Uint8Array): Promise<void>;
}

export interface OwnBroker extends Pick<LocalBroker, "isAt"> {
  accept(stream: Duplex): void;
}

/** This process's brokers whose ports take only TLS. Its own steps reach them in memory, with no change of URL. */
export const ownBrokers: Set<OwnBroker> = new Set();

export function dial(broker: Broker, signal: AbortSignal): Promise<Socket> {
  const { hostname, port, tls } = broker, own = ownBrokers.values().find(({ isAt }) => isAt(broker));
  if (own) return Promise.resolve(dialOwn(own));
  return tls ? dialSecure(hostname, port, tls, signal) : dialPlain(hostname, port, signal);
}

function dialOwn(broker: OwnBroker): Socket {
  const [near, far] = duplexPair();
  near.on("error", () => {}).on("close", () => far.destroy());
  far.on("close", () => near.destroy());
  broker.accept(far);
  return socketOver(near);
}

/** Deno's own socket reads straight into the caller's buffer. */
async function dialPlain(hostname: string, port: number, signal: AbortSignal): Promise<Socket> {
  const socket = await Deno.connect({ hostname, port, signal });
  socket.setNoDelay(true);
  return {
    read: (buffer) => socket.read(buffer),
    async writeAll(bytes) {
      for (let sent = 0; sent < bytes.length;) sent += await socket.write(bytes.subarray(sent));
    },
    [Symbol.dispose]: () => socket[Symbol.dispose](),
  };
}

/** `Deno.startTls` takes no client certificate, and can only add to the public authorities. */
async function dialSecure(host: string, port: number, files: TlsFiles, signal: AbortSignal): Promise<Socket> {
  const { connect } = await import("node:tls");
  const socket = connect({ host, port, ...tlsSettings(files, host) }).setNoDelay(true);
  // Reads and writes report what goes wrong.
  socket.on("error", () => {});
  await once(socket, "secureConnect", { signal }).catch((error) => {
    socket.destroy();
    throw signal.aborted ? signal.reason : error;
  });
  return socketOver(socket);
}

function socketOver(socket: Duplex): Socket {
  const chunks: AsyncIterator<Uint8Array> = socket[Symbol.asyncIterator]();
  let rest: Uint8Array | undefined;
  return {
    async read(buffer) {
      if (!rest?.length) rest = (await chunks.next()).value;
      if (!rest) return null;
      const part = rest.subarray(0, buffer.length);
      buffer.set(part);
      rest = rest.subarray(part.length);
      return part.length;
    },
    writeAll: (bytes) =>
      new Promise((resolve, reject) => socket.write(bytes, (error) => error ? reject(error) : resolve())),
    [Symbol.dispose]: () => void socket.destroy(),
  };
}
