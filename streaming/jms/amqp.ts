import { EventEmitter } from "node:events";
import rhea, {
  type AmqpError,
  type Connection,
  type ConnectionOptions,
  type EventContext,
  type Receiver,
  type Sender,
} from "rhea";
import { incomingOf, outgoingOf } from "./amqp_messages.ts";
import type { Broker } from "./settings.ts";
import type { Incoming, Outgoing, Session, Subscription, Transport } from "./transport.ts";
import type { Wire } from "./wire.ts";

/** Room for the largest prefetch, and for the frames of a large message besides. */
const SESSION_WINDOW = 16_384;
const MAX_SENDERS = 256;
/** The terminus durability `unsettled-state`. */
const DURABLE = 2;

export const amqp: Transport = {
  async open(wire, broker, clientId): Promise<Session> {
    const connection = connect(wire, broker, clientId);
    await new Promise((resolve) => connection.once("connection_open", resolve));
    wire.limitSilence(2 * broker.keepAliveMs);
    return new AmqpSession(connection, wire);
  },
};

function connect(wire: Wire, { host, port, username, password, keepAliveMs }: Broker, clientId?: string): Connection {
  const socket = Object.assign(new EventEmitter(), {
    write: (bytes: Uint8Array) => wire.write(bytes),
    end: () => wire.end("the broker closed the connection"),
  });
  const container = rhea.create_container({ id: clientId ?? crypto.randomUUID() });
  const fail = (error?: AmqpError | Error): void => wire.end(reasonOf(error));
  container.on("error", fail).on("protocol_error", fail).on("disconnected", ({ error }) => fail(error))
    .on("connection_close", ({ error }) => fail(error))
    .on("session_close", ({ session }) => fail(session.error));
  const dial = (_port: number, _host: string, _options: unknown, connected: () => void): EventEmitter => {
    queueMicrotask(connected);
    return socket;
  };
  const connection = container.connect({
    host,
    port,
    hostname: host,
    // With no password this is SASL ANONYMOUS; with no user, rhea would skip SASL, which brokers may insist on.
    username: username ?? "anonymous",
    password,
    reconnect: false,
    idle_time_out: Math.round(keepAliveMs),
    session_buffer_size: SESSION_WINDOW,
    connection_details: () => ({ host, port, connect: dial }),
  } as unknown as ConnectionOptions);
  wire.listen((bytes) => socket.emit("data", bytes));
  // This clears rhea's timers, so it must come after whatever rhea is in the middle of.
  wire.ended.addEventListener("abort", () => setImmediate(() => socket.emit("end")));
  return connection;
}

function reasonOf(error?: AmqpError | Error): string {
  const { description, message, condition } = (error ?? {}) as AmqpError & Partial<Error>;
  return (description ?? message ?? condition ?? "the broker closed it").slice(0, 500);
}

class AmqpSession implements Session {
  readonly #connection: Connection;
  readonly #wire: Wire;
  readonly #senders = new Map<string, Sender>();
  #receiver?: Receiver;
  #accepted?: () => void;

  constructor(connection: Connection, wire: Wire) {
    this.#connection = connection;
    this.#wire = wire;
    connection.on("accepted", () => this.#accepted?.());
    for (const outcome of ["rejected", "released"]) {
      connection.on(outcome, ({ delivery }: EventContext) => {
        const error = delivery!.remote_state?.error;
        wire.end(`it ${outcome} a message${error ? `: ${reasonOf(error)}` : ""}`);
      });
    }
  }

  subscribe(subscription: Subscription, receive: (message: Incoming) => void): Promise<void> {
    const { type, destination, selector, name } = subscription;
    const receiver = this.#receiver = this.#connection.open_receiver({
      name,
      autoaccept: false,
      credit_window: 0,
      source: {
        address: destination,
        capabilities: [type],
        filter: selector === undefined ? undefined : rhea.filter.selector(selector),
        ...name !== undefined && { durable: DURABLE, expiry_policy: "never" },
      },
    });
    receiver.on("message", ({ message, delivery }: EventContext) => {
      receive({ ...incomingOf(message!, destination), acknowledge: () => delivery!.accept() });
    });
    receiver.on("receiver_close", () => this.#wire.end(`${type} ${destination}: ${reasonOf(receiver.error)}`));
    // A refusal is an attach without a source, and then a detach with the reason.
    return new Promise((resolve) => receiver.once("receiver_open", () => receiver.source?.address && resolve()));
  }

  grant(count: number): void {
    this.#receiver!.add_credit(count);
  }

  send(messages: readonly Outgoing[]): Promise<void> {
    if (this.#senders.size > MAX_SENDERS) {
      const senders = [...this.#senders.values()];
      this.#senders.clear();
      for (const sender of senders) sender.close();
    }
    return new Promise((resolve) => {
      let left = messages.length;
      this.#accepted = () => --left === 0 && resolve();
      // rhea holds each back until its link has credit, and keeps their order.
      for (const message of messages) this.#senderFor(message).send(outgoingOf(message));
    });
  }

  /** The link is left as it is: closing it would delete a durable subscription. */
  goodbye(): Promise<void> {
    // After a turn, in which rhea writes the last acknowledgements.
    setImmediate(() => this.#connection.close());
    return new Promise((resolve) => this.#connection.once("connection_close", resolve));
  }

  #senderFor({ type, destination }: Outgoing): Sender {
    const key = `${type} ${destination}`;
    let sender = this.#senders.get(key);
    if (!sender) {
      sender = this.#connection.open_sender({ target: { address: destination, capabilities: [type] } });
      sender.on(
        "sender_close",
        () => this.#senders.get(key) === sender && this.#wire.end(`${key}: ${reasonOf(sender!.error)}`),
      );
      this.#senders.set(key, sender);
    }
    return sender;
  }
}
