import { createServer, type Socket } from "node:net";
import { createSecureContext, type SecureContext } from "node:tls";
import type { ServerContext } from "../context.ts";
import { shuttingDown } from "../errors.ts";
import { listen } from "../listen.ts";
import { Channel } from "./channel.ts";
import type { Connection } from "./connection.ts";
import { PostgresError, postgresErrorOf, violation } from "./errors.ts";
import { POSTGRES_LIMITS } from "./limits.ts";
import { signIn } from "./sign_in.ts";
import { readStartup, type Startup } from "./startup.ts";

/** The port that speaks PostgreSQL's protocol. */
export class PostgresListener {
  readonly #server = createServer((socket) => this.#accept(socket));
  readonly #tls?: SecureContext;
  /** Each with the end of its work and its socket. */
  readonly #channels = new Map<Channel, Promise<unknown>>();
  /** Those that have not signed in, oldest first. */
  readonly #starting = new Set<Channel>();
  /** By their keys for cancelling. */
  readonly #connections = new Map<string, Connection>();

  constructor(private readonly context: ServerContext) {
    this.#tls = context.tls && createSecureContext(context.tls);
  }

  get count(): number {
    return this.#channels.size;
  }

  /** Gives the port, which is any free one for 0. */
  listen(host: string, port: number): Promise<number> {
    return listen(this.#server, { host, port, flag: "--pg-port", log: this.context.log });
  }

  /** Stops every query, and tells each client why. */
  async close(): Promise<void> {
    this.#server.close();
    for (const channel of this.#channels.keys()) {
      channel.end(new PostgresError("admin_shutdown", shuttingDown().message));
    }
    await Promise.all(this.#channels.values());
  }

  #accept(socket: Socket): void {
    const channel = new Channel(socket, this.context.clock);
    // A real client starts within moments, so the oldest gives way and idle strangers keep nobody out.
    if (this.#starting.add(channel).size > POSTGRES_LIMITS.startingConnections) {
      const [oldest] = this.#starting;
      this.#starting.delete(oldest);
      oldest.destroy();
    }
    const done = Promise.all([this.#serve(channel), channel.closed]);
    this.#channels.set(channel, done);
    done.then(() => (this.#channels.delete(channel), this.#starting.delete(channel)));
  }

  async #serve(channel: Channel): Promise<void> {
    const { clock, log } = this.context, { startupMs } = POSTGRES_LIMITS;
    const endDeadline = clock.after(
      startupMs,
      () => channel.end(violation(`Start-up may take at most ${startupMs} ms`)),
    );
    try {
      const startup = await readStartup(channel, this.#tls);
      if ("cancelKey" in startup) this.#connections.get(startup.cancelKey)?.cancel();
      else await this.#serveUser(channel, startup, endDeadline);
      channel.end();
    } catch (error) {
      channel.end(postgresErrorOf(error, log));
    } finally {
      endDeadline();
    }
  }

  async #serveUser(channel: Channel, { user, database, settings: given }: Startup, onStart: () => void): Promise<void> {
    const { context } = this, { accounts, services } = context, { connections } = POSTGRES_LIMITS;
    // Many servers never meet such a client.
    const { Connection } = await import("./connection.ts"), { Settings } = await import("./settings.ts");
    const identity = await signIn(channel, user, context), { caller } = identity;
    if (this.#connections.size >= connections) {
      throw new PostgresError("too_many_connections", `The server already has its limit of ${connections} connections`);
    }
    const settings = Settings.start(caller.name, database, given, () => services.sessionDefaults(caller));
    const connection = new Connection(channel, context, caller, settings);
    const unwatch = accounts.watch(identity, () => {
      channel.end(new PostgresError("admin_shutdown", "The account has changed or been removed; connect again"));
    });
    onStart();
    this.#starting.delete(channel);
    this.#connections.set(connection.cancelKey, connection);
    try {
      await connection.serve();
    } finally {
      this.#connections.delete(connection.cancelKey);
      unwatch();
    }
  }
}
