import type { Channel, ChannelModel } from "amqplib";
import { messageOf, SamovarError } from "../../engine/errors.ts";
import { tlsSettings } from "../tls.ts";
import { unlessAborted } from "../unless_aborted.ts";
import type { Broker } from "./settings.ts";

const CONNECT_TIMEOUT_MS = 10_000;
const CLOSE_TIMEOUT_MS = 3000;
const NOT_FOUND = 404;

/** One connection. It is never reopened, so nothing of it can reach the next. */
export class Session implements AsyncDisposable {
  readonly #model: ChannelModel;
  readonly #socket: AbortController;
  readonly #ended = new AbortController();
  readonly #label: string;
  #channel?: Channel;

  /** @throws `unavailable`, with the cause. */
  static async open(broker: Broker, signal: AbortSignal): Promise<Session> {
    const { connect, credentials } = await import("amqplib");
    const { hostname, port, vhost, tls, username, password, heartbeatSeconds: heartbeat, label } = broker;
    const socket = new AbortController(), deadline = AbortSignal.timeout(CONNECT_TIMEOUT_MS);
    try {
      const options = {
        ...tls && tlsSettings(tls, hostname),
        ...tls?.cert && !username && { credentials: credentials.external() },
        noDelay: true,
        signal: socket.signal,
        clientProperties: { connection_name: "samovar" },
      };
      const address = { protocol: tls ? "amqps" : "amqp", hostname, port, vhost, username, password, heartbeat };
      const opening = connect(address, options).then((model) => new Session(model, socket, label));
      return await unlessAborted(opening, AbortSignal.any([signal, deadline]));
    } catch (cause) {
      socket.abort();
      const reason = deadline.aborted ? `no answer in ${CONNECT_TIMEOUT_MS / 1000}s` : messageOf(cause);
      // This is how the library reports a refusal to open the virtual host.
      const hint = reason.startsWith("Expected ConnectionOpenOk") &&
        "the virtual host is missing or closed to this user";
      throw new SamovarError("unavailable", `Cannot connect to ${label}: ${hint || reason}`, { cause });
    }
  }

  private constructor(model: ChannelModel, socket: AbortController, label: string) {
    this.#model = model;
    this.#socket = socket;
    this.#label = label;
    model.on("error", (error) => this.fail(error)).on("close", (error) => this.fail(error ?? "connection closed"));
  }

  /** Aborts when the session is of no more use, with an `unavailable` error that says why. */
  get ended(): AbortSignal {
    return this.#ended.signal;
  }

  /** Ends the session, and gives the first reason that it had to. */
  fail(cause: unknown): SamovarError {
    this.#ended.abort(new SamovarError("unavailable", `${this.#label}: ${messageOf(cause)}`, { cause }));
    return this.ended.reason;
  }

  /** Calls back when the broker stops reading from this connection, and with no reason when it reads again. */
  onBlocked(listener: (reason?: string) => void): void {
    this.#model.on("blocked", listener).on("unblocked", () => listener());
  }

  /** Opens the channel that the session lives by. */
  async channel<C extends Channel>(open: (model: ChannelModel) => Promise<C>): Promise<C> {
    const channel = await open(this.#model);
    channel.on("error", (error) => this.fail(error));
    return this.#channel = channel;
  }

  /** Makes a durable queue unless one of that name exists, whatever its settings. */
  async ensureQueue(name: string): Promise<void> {
    if (await this.#found((channel) => channel.checkQueue(name))) return;
    await this.#found((channel) => channel.assertQueue(name, { durable: true }));
  }

  /** Likewise for an exchange. */
  async ensureExchange(name: string, type: string): Promise<void> {
    if (await this.hasExchange(name)) return;
    await this.#found((channel) => channel.assertExchange(name, type, { durable: true }));
  }

  hasExchange(name: string): Promise<boolean> {
    return this.#found((channel) => channel.checkExchange(name));
  }

  /** A refusal closes the channel that asked, so each question has its own. */
  async #found(ask: (channel: Channel) => Promise<unknown>): Promise<boolean> {
    const channel = await this.#model.createChannel();
    channel.on("error", () => {});
    try {
      await ask(channel);
    } catch (error) {
      if ((error as { code?: unknown }).code === NOT_FOUND) return false;
      throw error;
    }
    await channel.close();
    return true;
  }

  async [Symbol.asyncDispose](): Promise<void> {
    const close = async (): Promise<void> => {
      // The connection's close would overtake acknowledgements that are still queued in the channel.
      await this.#channel?.close().catch(() => {});
      await this.#model.close();
    };
    await unlessAborted(close(), AbortSignal.timeout(CLOSE_TIMEOUT_MS)).catch(() => {});
    this.#socket.abort();
  }
}
