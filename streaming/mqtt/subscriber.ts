import { SamovarError } from "../../engine/errors.ts";
import type { Connector, Inbox } from "../intake/consumer.ts";
import { connect, type Session, type Wire } from "./connect.ts";
import { PublishReader } from "./publish_reader.ts";
import type { Broker } from "./settings.ts";
import { unshared, withoutCovered } from "./topics.ts";

/** How long a broker keeps messages for a server that is away. */
const SESSION_EXPIRY_SECONDS = 7 * 86_400;
const PINGRESP = Uint8Array.of(0xd0, 0);
/** After a read smaller than this, a short wait lets the next one carry many messages for the same fixed cost. */
const SMALL_READ_BYTES = 32 * 1024;

export interface Subscription {
  readonly broker: Broker;
  readonly topics: readonly string[];
  readonly qos: 0 | 1 | 2;
  readonly clientId?: string;
}

export function mqttSubscriber({ broker, topics, qos, clientId }: Subscription): Connector["start"] {
  return (inbox) => {
    const { id, lasting } = inbox.identity;
    // A passing reader must neither push the server off its client id nor take a share of its group's messages.
    const filters = withoutCovered(lasting ? topics : topics.map(unshared));
    const unreleased = new Set<number>();
    let subscribedBefore = false;
    const read = async (signal: AbortSignal): Promise<void> => {
      const safe = { all: Promise.resolve() };
      const session = await connect({
        broker,
        signal,
        client: {
          clientId: (lasting && clientId) || id,
          clean: !lasting,
          properties: { receiveMaximum: 65_535, sessionExpiryInterval: lasting ? SESSION_EXPIRY_SECONDS : 0 },
        },
        pump: (wire) =>
          pump(wire, new PublishReader({ version: wire.version, filters, unreleased }), inbox, signal, safe),
      });
      const stopped = Promise.withResolvers<void>();
      const stop = (): void => stopped.resolve();
      signal.addEventListener("abort", stop);
      if (signal.aborted) stop();
      const ended = Promise.race([stopped.promise, session.ended.then((reason) => Promise.reject(reason))]);
      try {
        // Subscribing again would bring the retained messages again.
        if (!(subscribedBefore && session.connack.sessionPresent)) {
          await Promise.race([ended, subscribe(session, filters, qos, broker, inbox)]);
        }
        subscribedBefore = true;
        inbox.subscribed();
        await ended;
      } finally {
        signal.removeEventListener("abort", stop);
        await safe.all;
        await session.close();
      }
    };
    return { read };
  };
}

async function subscribe(
  session: Session,
  filters: string[],
  qos: 0 | 1 | 2,
  broker: Broker,
  inbox: Inbox,
): Promise<void> {
  for (const filter of filters) {
    const [granted] = await session.client.subscribeAsync(filter, { qos }).catch((cause) => {
      if (!session.client.connected) return session.ended.then((reason) => Promise.reject(reason));
      throw new SamovarError("forbidden", `${broker.label} refused the subscription to ${filter}`, { cause });
    });
    if (granted.qos < qos) inbox.log("warn", `${broker.label} grants only QoS ${granted.qos} for ${filter}`);
  }
}

async function pump(
  wire: Wire,
  reader: PublishReader,
  inbox: Inbox,
  signal: AbortSignal,
  safe: { all: Promise<void> },
): Promise<void> {
  // The broker's answer to a ping waits behind its messages, so mqtt.js is answered from here: by any bytes that
  // come, and at once while we are the ones who are not reading.
  let pinged = false, holding = false;
  const answerPing = (): void => {
    if (pinged) wire.toClient(PINGRESP);
    pinged = false;
  };
  wire.onPing = () => {
    pinged = true;
    if (holding) setImmediate(answerPing);
  };
  for (let count; (count = await wire.read(reader.space())) !== null;) {
    // What is not acknowledged comes again, so after a stop it is only read away.
    if (signal.aborted) continue;
    answerPing();
    const { messages, acknowledgements, others } = reader.lift(count);
    if (messages.length || acknowledgements.length) {
      const stored = messages.length ? inbox.accept(messages) : undefined;
      safe.all = Promise.all([safe.all, stored]).then(() =>
        void (acknowledgements.length && wire.write(acknowledgements))
      );
      safe.all.catch(() => {});
    }
    for (const packet of others) wire.toClient(packet);
    const room = inbox.room();
    if (room) {
      holding = true;
      await room;
      holding = false;
    } else if (messages.length && count < SMALL_READ_BYTES && (wire.version === 5 || !acknowledgements.length)) {
      // Under 3.1.1 a broker sends only a few unacknowledged messages, so waiting would cap the rate.
      await new Promise((resolve) => setTimeout(resolve, inbox.gatherMs));
    }
  }
}
