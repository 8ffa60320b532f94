import { Buffer } from "node:buffer";
import type { IClientPublishOptions } from "mqtt";
import { messageOf, SamovarError } from "../../engine/errors.ts";
import { connect, pumpAll, type Session } from "./connect.ts";
import type { Broker } from "./settings.ts";

const MAX_UNACKNOWLEDGED = 500;
/** Mosquitto's allowance for QoS 2, which a 3.1.1 broker has no way to announce. */
const MAX_UNRELEASED = 20;

export interface OutgoingMessage {
  readonly topic: string;
  readonly payload: string | Uint8Array;
}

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

  /** Resolves when the broker has taken every message, in order. */
  publish(messages: readonly OutgoingMessage[], options: IClientPublishOptions, signal: AbortSignal): Promise<void> {
    const done = Promise.withResolvers<void>();
    const abort = (): void => done.reject(signal.reason);
    signal.addEventListener("abort", abort);
    this.#turn = this.#turn.then(() => this.#send(messages, options, signal)).then(done.resolve, done.reject);
    return done.promise.finally(() => signal.removeEventListener("abort", abort));
  }

  async #send(
    messages: readonly OutgoingMessage[],
    options: IClientPublishOptions,
    signal: AbortSignal,
  ): Promise<void> {
    signal.throwIfAborted();
    const { client, connack, ended } = await this.#connected();
    const allowance = connack.properties?.receiveMaximum ?? (options.qos === 2 ? MAX_UNRELEASED : Infinity);
    const { promise, resolve, reject } = Promise.withResolvers<void>();
    const lost = (): void => void ended.then(reject);
    let sent = 0, taken = 0;
    const sendNext = (): void => {
      const { topic, payload } = messages[sent++];
      client.publish(topic, typeof payload === "string" ? payload : Buffer.from(payload), options, (error) => {
        if (error && !client.connected) return lost();
        if (error) {
          sent = messages.length;
          return reject(new SamovarError("unavailable", `${this.#broker.label} refused ${topic}: ${messageOf(error)}`));
        }
        if (++taken === messages.length) resolve();
        // Not from within this callback, which QoS 0 calls at once.
        else queueMicrotask(() => sent < messages.length && !signal.aborted ? sendNext() : signal.aborted && resolve());
      });
    };
    client.on("close", lost);
    while (sent < Math.min(messages.length, allowance, MAX_UNACKNOWLEDGED)) sendNext();
    await promise.finally(() => client.off("close", lost));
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
