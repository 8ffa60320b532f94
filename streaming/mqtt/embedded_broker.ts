import { createHash, timingSafeEqual } from "node:crypto";
import { once } from "node:events";
import { createServer, type Socket } from "node:net";
import { messageOf, SamovarError } from "../../engine/errors.ts";
import type { Log } from "../../engine/log.ts";

export interface EmbeddedBrokerSettings {
  readonly host: string;
  readonly port: number;
  /** Passwords by user name. Without them, anyone who can reach the port may connect. */
  readonly users?: Readonly<Record<string, string>>;
}

export interface EmbeddedBroker {
  close(): Promise<void>;
}

const digest = (secret: string | Uint8Array): Uint8Array => createHash("sha256").update(secret).digest();

/** An MQTT 3.1.1 broker in this process, for devices that have no other. */
export async function startBroker({ host, port, users }: EmbeddedBrokerSettings, log: Log): Promise<EmbeddedBroker> {
  const { Aedes } = await import("aedes");
  const passwords = new Map(Object.entries(users ?? {}).map(([name, password]) => [name, digest(password)]));
  const broker = await Aedes.createBroker({
    authenticate(_client, name, password, done) {
      const expected = passwords.get(name ?? ""), given = digest(password ?? "");
      done(null, passwords.size === 0 || (expected !== undefined && timingSafeEqual(given, expected)));
    },
  });
  const sockets = new Set<Socket>();
  const server = createServer({ noDelay: true }, (socket) => {
    sockets.add(socket.on("close", () => sockets.delete(socket)));
    broker.handle(socket);
  });
  const close = async (): Promise<void> => {
    server.close();
    await new Promise<void>((resolve) => broker.close(resolve));
    for (const socket of sockets) socket.destroy();
  };
  try {
    await once(server.listen(port, host), "listening");
  } catch (cause) {
    await close();
    const message = `The embedded MQTT broker cannot listen on ${host}:${port}: ${messageOf(cause)}`;
    throw new SamovarError("unavailable", `${message}. Set another broker.port in samovar.yaml`, { cause });
  }
  log("info", `MQTT broker listening on ${host}:${port}`);
  return { close };
}
