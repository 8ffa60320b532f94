import { Buffer } from "node:buffer";
import { FrameImpl } from "@stomp/stompjs";
import { quoted, SamovarError } from "../../engine/errors.ts";
import { fromJavaText, toJavaText } from "./java_text.ts";
import type { Broker } from "./settings.ts";
import { type Frame, FrameReader } from "./stomp_frames.ts";
import type { Incoming, Outgoing, Session, Subscription, Transport } from "./transport.ts";
import type { Wire } from "./wire.ts";

type Headers = Record<string, string | undefined>;

/** ActiveMQ drops the connection for a header line over 10 KB. */
const MAX_HEADER_BYTES = 10_000;
/** Before 5.18.6 and 6.1.4 the broker stores text as it comes, and a Java client then fails on an emoji (AMQ-8398). */
const READS_JAVA_TEXT = /^ActiveMQ\/(5\.(\d|1[0-7])|5\.18\.[0-5]|6\.0|6\.1\.[0-3])\b/;
const STOMP_NAMES = new Map([["JMSCorrelationID", "correlation-id"], ["JMSType", "type"], ["JMSReplyTo", "reply-to"]]);
const JMS_NAMES = new Map([...STOMP_NAMES].map(([jms, stomp]) => [stomp, jms]));
/** Headers that steer the protocol or the broker, and so are no message's properties. */
const RESERVED = new Set([
  ...["ack", "content-length", "destination", "expires", "message-id", "persistent", "priority", "receipt"],
  ...["redelivered", "subscription", "timestamp", "transaction", "transformation", "amq-msg-type"],
]);

export const stomp: Transport = {
  async open(wire, broker, clientId): Promise<Session> {
    const session = new StompSession(wire);
    await session.logIn(broker, clientId);
    return session;
  },
  check({ body, headers }): void {
    if (typeof body === "string" && body.includes("\0")) {
      throw new SamovarError("invalid_value", "STOMP cannot send text with a NUL character; send it as binary");
    }
    for (const [name, value] of headers) {
      if (RESERVED.has(name.trim()) || JMS_NAMES.has(name.trim()) || `${name}${value}`.includes("\0")) {
        throw new SamovarError("invalid_value", `STOMP cannot send the header ${quoted(name)} as a property`);
      }
      if (Buffer.byteLength(`${name}${value}`.replace(/[\\:\r\n]/g, "..")) > MAX_HEADER_BYTES) {
        throw new SamovarError("invalid_value", `The header ${quoted(name)} is over ${MAX_HEADER_BYTES} bytes`);
      }
    }
  },
};

class StompSession implements Session {
  readonly #wire: Wire;
  readonly #connected = Promise.withResolvers<Frame>();
  readonly #receipts = new Map<string, () => void>();
  #receive?: (frame: Frame) => void;
  #requests = 0;
  #encode = (text: string): Buffer => Buffer.from(text);

  constructor(wire: Wire) {
    const reader = new FrameReader();
    this.#wire = wire;
    wire.listen((bytes) => {
      for (const frame of reader.read(bytes)) this.#take(frame);
    });
  }

  async logIn({ host, username, password, keepAliveMs }: Broker, clientId?: string): Promise<void> {
    this.#write("CONNECT", {
      "accept-version": "1.2",
      host,
      login: username,
      passcode: password,
      "client-id": clientId,
      "heart-beat": `${Math.round(keepAliveMs)},${Math.round(keepAliveMs / 2)}`,
    });
    const { headers } = await this.#connected.promise;
    if (READS_JAVA_TEXT.test(headers.get("server") ?? "")) this.#encode = toJavaText;
    const beatMs = parseInt(headers.get("heart-beat") ?? "0");
    if (beatMs > 0) this.#wire.limitSilence(2 * Math.max(keepAliveMs, beatMs));
    // ActiveMQ allows no lateness at all, so beats go far more often than promised.
    this.#wire.every(keepAliveMs / 4, () => this.#wire.write(Buffer.from("\n")));
  }

  subscribe(subscription: Subscription, receive: (message: Incoming) => void): Promise<void> {
    const { type, destination, selector, name, prefetch } = subscription;
    const owned = type === "queue" || name !== undefined;
    this.#receive = (frame) => {
      const message = messageOf(frame);
      // After a NACK the broker keeps the message, with the body that was not sent, in its dead-letter queue.
      const command = message.body === null && owned ? "NACK" : "ACK", id = frame.headers.get("ack");
      receive({ ...message, acknowledge: () => this.#write(command, { id }) });
    };
    return this.#request("SUBSCRIBE", {
      id: name ?? "samovar",
      destination: `/${type}/${destination}`,
      ack: "client-individual",
      selector,
      "activemq.prefetchSize": String(prefetch),
      "activemq.subscriptionName": name,
    });
  }

  /** In a transaction, which the broker syncs to disk once. Each SEND has a receipt, or its failure could come late. */
  async send(messages: readonly Outgoing[]): Promise<void> {
    const transaction = `t${this.#requests}`;
    this.#write("BEGIN", { transaction });
    await Promise.all(messages.map(({ type, destination, body, headers }) =>
      this.#request("SEND", {
        ...Object.fromEntries(headers.map(([name, value]) => [STOMP_NAMES.get(name) ?? name, String(value)])),
        destination: `/${type}/${destination}`,
        persistent: "true",
        transaction,
      }, body)
    ));
    await this.#request("COMMIT", { transaction });
  }

  goodbye(): Promise<void> {
    return this.#request("DISCONNECT", {});
  }

  #take(frame: Frame): void {
    const { command, headers } = frame;
    if (command === "MESSAGE") this.#receive?.(frame);
    else if (command === "CONNECTED") this.#connected.resolve(frame);
    else if (command === "ERROR") throw new Error((headers.get("message") ?? frame.body.toString()).slice(0, 500));
    else {
      const id = headers.get("receipt-id") ?? "";
      this.#receipts.get(id)?.();
      this.#receipts.delete(id);
    }
  }

  #request(command: string, headers: Headers, body?: Outgoing["body"]): Promise<void> {
    const receipt = String(this.#requests++);
    this.#write(command, { ...headers, receipt }, body);
    return new Promise((resolve) => this.#receipts.set(receipt, resolve));
  }

  /** A frame with a content-length becomes a BytesMessage, and one without a TextMessage. */
  #write(command: string, headers: Headers, body: Outgoing["body"] = ""): void {
    const frame = FrameImpl.marshall({
      command,
      headers: Object.fromEntries(
        Object.entries(headers).filter((entry): entry is [string, string] => entry[1] !== undefined),
      ),
      escapeHeaderValues: true,
      binaryBody: typeof body === "string" ? undefined : body,
    });
    if (typeof body !== "string") return this.#wire.write(new Uint8Array(frame as ArrayBuffer));
    // The text goes before the NUL that ends the frame.
    this.#wire.write(Buffer.from((frame as string).slice(0, -1)));
    this.#wire.write(body ? this.#encode(`${body}\0`) : Buffer.of(0));
  }
}

function messageOf({ headers, body }: Frame): Omit<Incoming, "acknowledge"> {
  const properties: [string, string][] = [];
  for (const [name, value] of headers) if (!RESERVED.has(name)) properties.push([JMS_NAMES.get(name) ?? name, value]);
  return {
    // ActiveMQ sends a MapMessage, ObjectMessage or StreamMessage just as it would an empty TextMessage.
    body: headers.has("content-length") ? body : body.length > 0 ? fromJavaText(body) : null,
    destination: (headers.get("destination") ?? "").replace(/^\/(queue|topic)\//, ""),
    id: headers.get("message-id") ?? null,
    timestamp: Number(headers.get("timestamp")) || null,
    redelivered: headers.get("redelivered") === "true",
    headers: properties,
  };
}
