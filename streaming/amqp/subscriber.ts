import { setImmediate as nextTurn } from "node:timers/promises";
import type { Channel, Message } from "amqplib";
import { quoted, SamovarError } from "../../engine/errors.ts";
import type { Inbox, Reader } from "../intake/consumer.ts";
import { unlessAborted } from "../unless_aborted.ts";
import { batchOfDeliveries } from "./deliveries.ts";
import { Session } from "./session.ts";
import type { Broker } from "./settings.ts";

/** The position that lists the bindings made, because a client cannot ask the broker for them. */
const BINDINGS = "bindings.v1";

export interface Binding {
  readonly exchange: string;
  readonly key: string;
  readonly match?: Readonly<Record<string, unknown>>;
}

export interface Subscription {
  readonly broker: Broker;
  readonly queue?: string;
  readonly exchange?: { readonly name: string; readonly type: string };
  readonly bindings: readonly Binding[];
  readonly prefetch: number;
}

export function amqpSubscriber(subscription: Subscription, inbox: Inbox): Reader {
  if (!inbox.identity.lasting && !subscription.exchange) {
    throw new SamovarError(
      "not_supported",
      `Reading the queue ${quoted(subscription.queue!)} would take its messages away, so only a served stream may. ` +
        'With "exchange", a temporary queue is read instead',
    );
  }
  return {
    async read(signal) {
      await using session = await Session.open(subscription.broker, signal);
      const over = AbortSignal.any([signal, session.ended]);
      try {
        const { channel, queue } = await unlessAborted(declare(session, subscription, inbox), over);
        await consume({ session, channel, queue, inbox, over });
      } catch (error) {
        throw session.fail(error);
      }
    },
  };
}

async function declare(
  session: Session,
  { queue: named, exchange, bindings, prefetch }: Subscription,
  inbox: Inbox,
): Promise<{ channel: Channel; queue: string }> {
  const channel = await session.channel((model) => model.createChannel());
  const { id, lasting } = inbox.identity;
  let queue = named ?? id;
  if (lasting) {
    if (exchange) await session.ensureExchange(exchange.name, exchange.type);
    await session.ensureQueue(queue);
  } else ({ queue } = await channel.assertQueue("", { exclusive: true, durable: false }));
  for (const { exchange, key, match } of bindings) await channel.bindQueue(queue, exchange, key, match);
  if (lasting) await dropStaleBindings(channel, { queue, bindings }, inbox);
  await channel.prefetch(prefetch);
  return { channel, queue };
}

/** Removes what an earlier version of the step bound to the same queue, and this one does not. */
async function dropStaleBindings(
  channel: Channel,
  wanted: { queue: string; bindings: readonly Binding[] },
  inbox: Inbox,
): Promise<void> {
  const stored = inbox.position.get(BINDINGS), current = JSON.stringify(wanted);
  if (stored === current) return;
  const before: typeof wanted = JSON.parse(stored ?? current);
  // The broker ignores the order of a binding's headers.
  const nameOf = ({ exchange, key, match = {} }: Binding): string =>
    JSON.stringify([exchange, key, Object.entries(match).sort()]);
  const kept = new Set(wanted.bindings.map(nameOf));
  for (const binding of before.queue === wanted.queue ? before.bindings : []) {
    if (!kept.has(nameOf(binding))) {
      await channel.unbindQueue(wanted.queue, binding.exchange, binding.key, binding.match);
    }
  }
  await inbox.accept(undefined, { [BINDINGS]: current });
}

/** Reads until `over` aborts, and throws its reason once all that was delivered is acknowledged. */
async function consume(
  { session, channel, queue, inbox, over }: {
    session: Session;
    channel: Channel;
    queue: string;
    inbox: Inbox;
    over: AbortSignal;
  },
): Promise<never> {
  // `prefetch` bounds these, since the broker sends no more until some are acknowledged.
  const waiting: Message[] = [];
  let arrival = Promise.withResolvers<void>(), acknowledged: Promise<unknown> = Promise.resolve();
  const onMessage = (message: Message | null): void => {
    if (!message) return void session.fail(`the broker cancelled the consumer of the queue ${quoted(queue)}`);
    if (waiting.push(message) === 1) arrival.resolve();
  };
  await unlessAborted(channel.consume(queue, onMessage), over);
  inbox.subscribed();
  try {
    while (true) {
      // One turn lets the rest of a socket read arrive.
      await unlessAborted(arrival.promise.then(() => nextTurn()).then(inbox.room), over);
      arrival = Promise.withResolvers();
      const messages = waiting.splice(0), last = messages.at(-1)!;
      acknowledged = inbox.accept(batchOfDeliveries(messages, queue))
        .then(() => channel.ack(last, true)).catch((error) => session.fail(error));
    }
  } finally {
    await acknowledged;
  }
}
