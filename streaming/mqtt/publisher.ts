import { Buffer } from "node:buffer";
import type { IClientPublishOptions } from "mqtt";
import { messageOf, SamovarError } from "../../engine/errors.ts";
import { unlessAborted } from "../unless_aborted.ts";
import { connect, pumpAll, type Session } from "./connect.ts";
import type { Broker } from "./settings.ts";

const MAX_UNACKNOWLEDGED = 500;
/** Mosquitto's allowance for QoS 2, which a 3.1.1 broker has no way to announce. */
const MAX_UNRELEASED = 20;
/** The most that MQTT's length field can say. */
const MAX_PACKET_BYTES = 2 ** 28 - 1;
/** At least what a PUBLISH takes besides its topic, payload and user properties. */
const PACKET_OVERHEAD = 13;

export interface OutgoingMessage {
  readonly topic: string;
  readonly payload: string | Uint8Array;
  readonly headers: readonly (readonly [name: string, value: string])[];
}

export type Delivery = Pick<IClientPublishOptions, "qos" | "retain">;

/** A connection to publish on, made again when next needed if it was lost. */
export class Publisher implements AsyncDisposable {
  readonly #broker: Broker;
  readonly #closing = new AbortController();
  #session?: Promise<Session>;
  /** One batch at a time, so that concurrent runs together stay within the broker's allowance. */
  #turn: Promise<unknown> = Promise.resolve();

  constructor(broker: Broker) {
    this.#broker = broker;
  }

  /** Connects, and gives a check that throws for a message that this broker would hang up on for its size. */
  async sizeCheck(signal: AbortSignal): Promise<(message: OutgoingMessage) => void> {
    const { connack } = await unlessAborted(this.#connected(), signal);
    const limit = connack.properties?.maximumPacketSize ?? MAX_PACKET_BYTES;
    return ({ topic, payload, headers }) => {
      const properties = headers.reduce((sum, [name, value]) => sum + 5 + Buffer.byteLength(name + value), 0);
      if (PACKET_OVERHEAD + Buffer.byteLength(topic) + Buffer.byteLength(payload) + properties <= limit) return;
      throw new SamovarError(
        "invalid_value",
        `The message is over the ${limit} bytes that ${this.#broker.label} takes`,
      );
    };
  }

  /** Resolves when the broker has taken every message, in order. */
  publish(messages: readonly OutgoingMessage[], delivery: Delivery, signal: AbortSignal): Promise<void> {
    const sent = this.#turn.then(() => this.#send(messages, delivery, signal));
    this.#turn = sent.catch(() => {});
    return unlessAborted(sent, signal);
  }

  async #send(messages: readonly OutgoingMessage[], delivery: Delivery, signal: AbortSignal): Promise<void> {
    signal.throwIfAborted();
    const session = await this.#connected(), { client, connack, version } = session, { label } = this.#broker;
    if (version === 4 && messages.some(({ headers }) => headers.length)) {
      throw new SamovarError("not_supported", `${label} speaks only MQTT 3.1.1, which has no headers`);
    }
    const allowance = connack.properties?.receiveMaximum ?? (delivery.qos === 2 ? MAX_UNRELEASED : Infinity);
    let next = 0;
    // Each lane has one message in flight. They take messages in turn, so the order holds.
    const lane = async (): Promise<void> => {
      while (next < messages.length && !signal.aborted) {
        const { topic, payload, headers } = messages[next++];
        const properties = headers.length ? { userProperties: byName(headers) } : undefined;
        const bytes = typeof payload === "string" ? payload : Buffer.from(payload);
        await client.publishAsync(topic, bytes, { ...delivery, properties }).catch(async (error) => {
          next = messages.length;
          if (!client.connected) throw await session.ended;
          throw new SamovarError("unavailable", `${label} refused ${topic}: ${messageOf(error)}`);
        });
      }
    };
    // mqtt.js would keep what is in flight for a reconnection that never comes.
    const lost = Promise.withResolvers<never>(), onClose = (): void => void session.ended.then(lost.reject);
    client.on("close", onClose);
    const lanes = Array.from({ length: Math.min(messages.length, allowance, MAX_UNACKNOWLEDGED) }, lane);
    await Promise.race([Promise.all(lanes), lost.promise]).finally(() => client.off("close", onClose));
  }

  #connected(): Promise<Session> {
    if (this.#session) return this.#session;
    const client = { clientId: `samovar${crypto.randomUUID().replaceAll("-", "").slice(0, 16)}`, clean: true };
    const session = connect({ broker: this.#broker, client, signal: this.#closing.signal, pump: pumpAll });
    const forget = (): void => this.#session = undefined;
    session.then(({ ended }) => ended).then(forget, forget);
    return this.#session = session;
  }

  async [Symbol.asyncDispose](): Promise<void> {
    this.#closing.abort();
    await this.#session?.then((session) => session.close(), () => {});
  }
}

function byName(headers: OutgoingMessage["headers"]): Record<string, string[]> {
  const groups = Map.groupBy(headers, ([name]) => name);
  return Object.fromEntries(Array.from(groups, ([name, group]) => [name, group.map(([, value]) => value)]));
}
