import { createHash, timingSafeEqual } from "node:crypto";
import { once } from "node:events";
import { createServer } from "node:net";
import { hostname, networkInterfaces } from "node:os";
import type { Duplex, Readable } from "node:stream";
import { createServer as createTlsServer } from "node:tls";
import type { Aedes, Client, PublishPacket } from "aedes";
import { messageOf, SamovarError } from "../../engine/errors.ts";
import type { Log } from "../../engine/log.ts";
import type { Doors, LocalBroker } from "../intake/doors.ts";
import { MAX_MESSAGE_BYTES } from "../intake/payloads.ts";
import { SignInThrottle } from "../sign_in_throttle.ts";
import { deviceStream } from "./device_stream.ts";
import { Device, HandOver, type Offer } from "./hand_over.ts";
import { type Message, messageBatch } from "./messages.ts";
import { ownBrokers } from "./socket.ts";
import { covers } from "./topics.ts";

const MAX_CONNECTIONS = 10_000;
/** A CONNACK code, after which a device tries again. */
const SERVER_UNAVAILABLE = 3;
const WILDCARD_HOSTS = ["0.0.0.0", "::"];

export interface EmbeddedBrokerSettings {
  readonly host: string;
  readonly port: number;
  /** Passwords by user name. Without them, anyone who can reach the port may connect. */
  readonly users?: Readonly<Record<string, string>>;
  /** PEM text. With it, the port takes only TLS. */
  readonly tls?: { readonly cert: string; readonly key: string };
  /** Where to listen, if not at `host`, by which consumers still know it. */
  readonly listenOn?: string;
}

export interface EmbeddedBroker extends LocalBroker {
  close(): Promise<void>;
}

/** The part of aedes's store that is used here, which its types leave out. */
interface Persistence {
  incomingGetPacket(client: Client, packet: PublishPacket): Promise<unknown>;
  createRetainedStream(filter: string): Readable;
}

const digest = (secret: string | Uint8Array): Uint8Array => createHash("sha256").update(secret).digest();

/** An MQTT 3.1.1 broker in this process, for devices that have no other. */
export async function startBroker(settings: EmbeddedBrokerSettings, doors: Doors, log: Log): Promise<EmbeddedBroker> {
  const { Aedes } = await import("aedes");
  const { host, port, users, tls, listenOn = host } = settings, names = namesOf(host);
  const isAt: LocalBroker["isAt"] = (address) => address.port === port && names.has(address.hostname.toLowerCase());
  const passwords = new Map(Object.entries(users ?? {}).map(([name, password]) => [name, digest(password)]));
  const handOver = new HandOver(doors, { isAt }), devices = new WeakMap<object, Device>();
  const throttle = new SignInThrottle(doors.clock, log), addresses = new WeakMap<object, string>();
  const broker = await Aedes.createBroker({
    authenticate(client, name = "", password, done) {
      if (passwords.size === 0) return done(null, true);
      const expected = passwords.get(name), given = digest(password ?? "");
      const check = (): Promise<true | undefined> =>
        Promise.resolve((expected && timingSafeEqual(given, expected)) || undefined);
      throttle.attempt(addresses.get(client.conn)!, name, check).then(
        (isRight) => done(null, isRight ?? false),
        (error) => done(Object.assign(error, { returnCode: SERVER_UNAVAILABLE }), false),
      );
    },
    // aedes acknowledges a message, and passes it to other subscribers, only once this is done with it.
    authorizePublish(client, packet, done) {
      const { topic, qos } = packet, payload = packet.payload as Uint8Array;
      if (topic.startsWith("$SYS/")) return done(new Error("$SYS topics are the broker's own"));
      // A will has no `cmd`, and nobody to send it again.
      const resent = qos > 0 && packet.cmd === "publish", mayRepeat = resent && qos === 2 && packet.dup;
      const offer: Offer = { topic, payload, resent, repeat: mayRepeat ? undefined : false, done };
      handOver.offer((client && devices.get(client.conn)) ?? new Device(), offer);
      if (!mayRepeat) return;
      persistence.incomingGetPacket(client!, packet).then(() => true, () => false).then((repeat) => {
        offer.repeat = repeat;
        handOver.schedule();
      });
    },
  });
  const { persistence } = broker as Aedes & { persistence: Persistence };
  const sockets = new Set<Duplex>();
  const accept = (socket: Duplex & { remoteAddress?: string }): void => {
    const device = new Device();
    const stream = deviceStream(socket, device, () => {
      const most = `${MAX_MESSAGE_BYTES / 2 ** 20} MB`;
      log(
        "warn",
        `Disconnected the MQTT client at ${
          socket.remoteAddress ?? host
        }: a packet is too large (a message may be ${most})`,
      );
    });
    sockets.add(socket);
    socket.on("close", () => {
      sockets.delete(socket);
      device.gone = true;
      handOver.schedule();
    });
    devices.set(stream, device);
    addresses.set(stream, socket.remoteAddress ?? "this process");
    broker.handle(stream);
  };
  const own = { isAt, accept };
  const server = tls ? createTlsServer({ noDelay: true, ...tls }, accept) : createServer({ noDelay: true }, accept);
  // Those too that never finish a handshake.
  server.on("connection", (socket) => sockets.add(socket.on("close", () => sockets.delete(socket))));
  server.maxConnections = MAX_CONNECTIONS;
  const close = async (): Promise<void> => {
    ownBrokers.delete(own);
    server.close();
    handOver[Symbol.dispose]();
    await new Promise<void>((resolve) => broker.close(resolve));
    for (const socket of sockets) socket.destroy();
  };
  try {
    await once(server.listen(port, listenOn), "listening");
  } catch (cause) {
    await close();
    const message = `The embedded MQTT broker cannot listen on ${listenOn}:${port}: ${messageOf(cause)}`;
    throw new SamovarError("unavailable", `${message}. Set another broker.port in samovar.yaml`, { cause });
  }
  if (tls) ownBrokers.add(own);
  log("info", `MQTT broker listening on ${listenOn}:${port}${tls ? ", with TLS" : ""}`);
  return {
    isAt,
    close,
    async retained(filters) {
      const all: Message[] = filters.length ? await persistence.createRetainedStream("#").toArray() : [];
      const wanted = all.filter(({ topic }) => filters.some((filter) => covers(filter, topic)));
      return messageBatch(wanted, { retained: true });
    },
  };
}

/** The host names by which a consumer's URL can mean a listener on this address. */
function namesOf(host: string): Set<string> {
  const loopback = ["localhost", "127.0.0.1", "::1"], own = host.toLowerCase();
  if (!WILDCARD_HOSTS.includes(host)) return new Set(loopback.includes(own) ? loopback : [own]);
  const addresses = Object.values(networkInterfaces()).flatMap((all = []) => all.map(({ address }) => address));
  return new Set([own, ...loopback, hostname().toLowerCase(), ...addresses]);
}
