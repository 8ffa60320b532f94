import type { Buffer } from "node:buffer";
import type { ConfirmChannel } from "amqplib";
import { quoted, SamovarError } from "../../engine/errors.ts";
import type { Refusals } from "../send_rows.ts";
import { unlessAborted } from "../unless_aborted.ts";
import { Session } from "./session.ts";
import type { Broker } from "./settings.ts";

const MAX_UNCONFIRMED = 2000;
/** RabbitMQ tells its limit only by closing the channel. */
const TOO_LARGE = /message size \d+ is larger than (?:configured )?max size (\d+)/;

export interface OutgoingMessage {
  readonly exchange: string;
  readonly routingKey: string;
  readonly payload: Buffer;
  readonly headers: Readonly<Record<string, unknown>>;
}

export interface Destination {
  readonly broker: Broker;
  /** To be made if it is missing. */
  readonly queue?: string;
  /** The type of the exchanges to make. Without it they must exist. */
  readonly exchangeType?: string;
  /** A missing exchange is then one row's fault, and not the step's. */
  readonly exchangeVaries: boolean;
  readonly persistent: boolean;
  readonly contentType?: string;
}

interface Link {
  readonly session: Session;
  readonly channel: ConfirmChannel;
  /** Those known to exist. */
  readonly exchanges: Set<string>;
  /** Aborts when the broker stops reading, and is replaced when it reads again. */
  flowing: AbortController;
}

/** A connection to publish on, made again when next needed if it was lost. */
export class Publisher implements AsyncDisposable {
  readonly #destination: Destination;
  readonly #closing = new AbortController();
  #link?: Link;
  #maxBytes = Infinity;
  /** One batch at a time, so that concurrent runs share one connection and do not interleave. */
  #turn: Promise<unknown> = Promise.resolve();

  constructor(destination: Destination) {
    this.#destination = destination;
  }

  /** Resolves when the broker has confirmed every message that it did not refuse for good. */
  publish(messages: readonly OutgoingMessage[], signal: AbortSignal): Promise<Refusals> {
    const sending = this.#turn.then(() => this.#send(messages, signal));
    this.#turn = sending.catch(() => {});
    return unlessAborted(sending, signal);
  }

  async #send(messages: readonly OutgoingMessage[], signal: AbortSignal): Promise<Refusals> {
    const refusals: Refusals = new Map(), left = new Map(messages.entries());
    while (left.size > 0) {
      signal.throwIfAborted();
      const link = await this.#connected(), { session } = link;
      const over = AbortSignal.any([signal, session.ended, link.flowing.signal]);
      over.throwIfAborted();
      try {
        await unlessAborted(this.#refuseHopeless(link, left, refusals), over);
        if (left.size > 0) await unlessAborted(this.#sendSome(link, left, refusals), over);
      } catch (error) {
        // A blocked connection is kept: the broker tells it when to go on, and a new one would be blocked too.
        if (over.aborted && !session.ended.aborted) throw over.reason;
        const failure = session.fail(error), limit = Number(TOO_LARGE.exec(failure.message)?.[1] ?? Infinity);
        if (limit >= this.#maxBytes) throw failure;
        this.#maxBytes = limit;
      }
    }
    return refusals;
  }

  /** Sets aside the messages that would make the broker close the channel. */
  async #refuseHopeless(
    { session, exchanges }: Link,
    left: Map<number, OutgoingMessage>,
    refusals: Refusals,
  ): Promise<void> {
    const { exchangeType, exchangeVaries } = this.#destination, missing = new Set<string>();
    for (const [index, { exchange, payload }] of left) {
      if (!exchanges.has(exchange) && !missing.has(exchange)) {
        if (exchangeType) await session.ensureExchange(exchange, exchangeType);
        (exchangeType || await session.hasExchange(exchange) ? exchanges : missing).add(exchange);
      }
      if (missing.has(exchange)) {
        const reason = `There is no exchange ${quoted(exchange)}`;
        if (!exchangeVaries) throw new Error(`${reason}; with "exchangeType" it would be made`);
        refusals.set(index, reason);
      } else if (payload.length > this.#maxBytes) {
        refusals.set(index, `The message is over the broker's limit of ${this.#maxBytes} bytes`);
      } else continue;
      left.delete(index);
    }
  }

  /** Sends the first of the messages left, and removes each as it is confirmed. */
  async #sendSome({ channel }: Link, left: Map<number, OutgoingMessage>, refusals: Refusals): Promise<void> {
    const { persistent, contentType } = this.#destination, prefix = crypto.randomUUID(), returned = new Set<string>();
    // A message that reaches no queue is returned before it is confirmed, and only its id tells which it was.
    channel.removeAllListeners("return").on("return", ({ properties }) => returned.add(properties.messageId));
    for (const [index, { exchange, routingKey, payload, headers }] of left.entries().take(MAX_UNCONFIRMED)) {
      const messageId = `${prefix}-${index}`,
        options = { mandatory: true, persistent, contentType, headers, messageId };
      channel.publish(exchange, routingKey, payload, options, (error) => {
        if (error) return;
        left.delete(index);
        if (!returned.has(messageId)) return;
        const from = exchange ? `the exchange ${quoted(exchange)}` : "the default exchange";
        refusals.set(index, `No queue takes this message from ${from}, with the routing key ${quoted(routingKey)}`);
      });
    }
    await channel.waitForConfirms().catch((cause) => {
      if (cause.message !== "message nacked") throw cause;
      throw new Error("the broker did not take a message; a queue may be full", { cause });
    });
    // A queue that was deleted is made again by the next connection.
    const { queue } = this.#destination;
    if (queue !== undefined && returned.size > 0) throw new Error(`the queue ${quoted(queue)} is gone`);
  }

  async #connected(): Promise<Link> {
    if (this.#link && !this.#link.session.ended.aborted) return this.#link;
    const { broker, queue } = this.#destination;
    await this.#disconnect();
    const session = await Session.open(broker, this.#closing.signal);
    const open = async (): Promise<ConfirmChannel> => {
      if (queue !== undefined) await session.ensureQueue(queue);
      return await session.channel((model) => model.createConfirmChannel());
    };
    const channel = await unlessAborted(open(), AbortSignal.any([this.#closing.signal, session.ended]))
      .catch(async (error) => {
        const failure = session.fail(error);
        await session[Symbol.asyncDispose]();
        throw failure;
      });
    const link: Link = { session, channel, exchanges: new Set([""]), flowing: new AbortController() };
    session.onBlocked((reason) => {
      if (reason === undefined) link.flowing = new AbortController();
      else link.flowing.abort(new SamovarError("unavailable", `${broker.label} has blocked publishing: ${reason}`));
    });
    return this.#link = link;
  }

  async #disconnect(): Promise<void> {
    const link = this.#link;
    this.#link = undefined;
    await link?.session[Symbol.asyncDispose]();
  }

  async [Symbol.asyncDispose](): Promise<void> {
    this.#closing.abort();
    await this.#disconnect();
  }
}
