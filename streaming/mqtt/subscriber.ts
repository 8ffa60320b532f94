import { Buffer } from "node:buffer";
import type { Inbox, Reader } from "../intake/consumer.ts";
import { type Claim, type Doors, doorsOf, type LocalBroker } from "../intake/doors.ts";
import { connect, type Wire } from "./connect.ts";
import { InFlight } from "./in_flight.ts";
import { PublishReader } from "./publish_reader.ts";
import type { Broker } from "./settings.ts";
import { storedFilters, Subscriptions } from "./subscriptions.ts";
import { unshared, withoutCovered } from "./topics.ts";

/** How long a broker keeps messages for a server that is away. */
const SESSION_EXPIRY_SECONDS = 7 * 86_400;
const PINGRESP = Uint8Array.of(0xd0, 0);
/** After a read smaller than this, a short wait lets the next one carry many messages for the same fixed cost. */
const SMALL_READ_BYTES = 32 * 1024;
/** Where a broker sends fewer unacknowledged messages than this, as under 3.1.1, that wait would cap the rate. */
const GATHER_PREFETCH = 1000;
export const MAX_PREFETCH = 65_535;

export interface Subscription {
  readonly broker: Broker;
  readonly topics: readonly string[];
  readonly qos: 0 | 1 | 2;
  readonly clientId?: string;
  readonly cleanSession: boolean;
  readonly prefetch: number;
}

export function claimOf({ broker: { hostname, port }, topics }: Subscription): Claim {
  return { kind: "mqtt", hostname, port, filters: topics };
}

export function mqttReader(subscription: Subscription, inbox: Inbox): Reader {
  const doors = doorsOf(inbox);
  return {
    read: (signal) =>
      doors?.broker?.isAt(subscription.broker)
        ? readEmbedded(subscription, inbox, { doors, broker: doors.broker, signal })
        : readRemote(subscription, inbox, signal),
  };
}

/** The server's own broker hands its messages over directly, so that it knows when they are stored. */
async function readEmbedded(
  subscription: Subscription,
  inbox: Inbox,
  { doors, broker, signal }: { doors: Doors; broker: LocalBroker; signal: AbortSignal },
): Promise<void> {
  const { topics, cleanSession } = subscription, held = cleanSession ? [] : storedFilters(inbox);
  const retained = await broker.retained(topics.filter((filter) => !held.includes(filter)));
  await inbox.accept(retained, { filters: JSON.stringify(topics), confirmed: null });
  inbox.subscribed();
  await doors.holdOpen(inbox, claimOf(subscription), signal);
}

async function readRemote(subscription: Subscription, inbox: Inbox, signal: AbortSignal): Promise<void> {
  const { broker, topics, qos, prefetch } = subscription, { id, lasting } = inbox.identity;
  // A passing reader must neither push the server off its client id nor take a share of its group's messages.
  const clientId = (lasting && subscription.clientId) || id;
  const filters = withoutCovered(lasting ? topics : topics.map(unshared));
  const clean = !lasting || subscription.cleanSession, { label } = broker;
  const subscriptions = new Subscriptions(inbox, { filters, qos, label, session: `${label} ${clientId}` });
  const pump = new Pump(inbox, { filters, prefetch, signal });
  const session = await connect({
    broker,
    signal,
    client: {
      clientId,
      clean,
      properties: { receiveMaximum: prefetch, sessionExpiryInterval: clean ? 0 : SESSION_EXPIRY_SECONDS },
    },
    beforeConnect: (version) => version === 4 ? subscriptions.withdraw() : undefined,
    pump: (wire) => pump.run(wire),
  });
  const over = Promise.withResolvers<void>(), stop = (): void => over.resolve();
  signal.addEventListener("abort", stop);
  if (signal.aborted) stop();
  session.ended.then(over.reject);
  try {
    await Promise.race([over.promise, subscriptions.apply(session)]);
    inbox.subscribed();
    await over.promise;
  } finally {
    signal.removeEventListener("abort", stop);
    await pump.acknowledged();
    await session.close();
  }
}

interface PumpOptions {
  readonly filters: readonly string[];
  readonly prefetch: number;
  readonly signal: AbortSignal;
}

/** The answers to the messages that one sync stores. */
interface Answers {
  readonly stored?: Promise<void>;
  readonly packets: Uint8Array[];
  messages: number;
}

/** Takes one connection's messages to the inbox, and acknowledges them in order as they are stored. */
class Pump {
  readonly #inbox: Inbox;
  readonly #options: PumpOptions;
  readonly #inFlight = new InFlight();
  #answers?: Answers;
  #acknowledged = Promise.resolve();

  constructor(inbox: Inbox, options: PumpOptions) {
    this.#inbox = inbox;
    this.#options = options;
  }

  /** Resolves once all that was delivered is acknowledged, or given up. */
  acknowledged(): Promise<void> {
    return this.#acknowledged.catch(() => {});
  }

  async run(wire: Wire): Promise<void> {
    const inbox = this.#inbox,
      inFlight = this.#inFlight,
      { filters, prefetch, signal } = this.#options,
      { version } = wire;
    const unreleased = new Set<number>(JSON.parse(inbox.position.get("unreleased") ?? "[]"));
    const reader = new PublishReader({ version, filters, unreleased }), pings = new Pings(wire);
    const mayGather = version === 5 && prefetch >= GATHER_PREFETCH;
    for (let count; (count = await wire.read(reader.space())) !== null;) {
      // What is not acknowledged comes again, so after a stop it is only read away.
      if (signal.aborted) continue;
      pings.answer();
      const { messages, acknowledgements, others, unreleasedChanged } = reader.lift(count);
      const position = unreleasedChanged ? { unreleased: JSON.stringify([...unreleased]) } : undefined;
      const mayWait = inFlight.received(messages.length);
      const stored = messages.length || position ? inbox.accept(messages, position, mayWait) : undefined;
      const answers = this.#answersAfter(stored, wire);
      answers.packets.push(acknowledgements);
      answers.messages += messages.length;
      for (const packet of others) wire.toClient(packet);
      const room = inbox.room(), sendsOn = (mayGather && !inFlight.isLimited) || !acknowledgements.length;
      if (room) await pings.answerUntil(room);
      else if (messages.length && count < SMALL_READ_BYTES && sendsOn) {
        await new Promise((resolve) => setTimeout(resolve, inbox.gatherMs));
      }
    }
  }

  /** What will be sent in one write, once this is stored and all before it are answered. */
  #answersAfter(stored: Promise<void> | undefined, wire: Wire): Answers {
    if (this.#answers && this.#answers.stored === stored) return this.#answers;
    const answers: Answers = this.#answers = { stored, packets: [], messages: 0 };
    this.#acknowledged = Promise.all([this.#acknowledged, stored]).then(() => {
      if (this.#answers === answers) this.#answers = undefined;
      if (answers.messages) this.#inFlight.acknowledged(answers.messages);
      const bytes = Buffer.concat(answers.packets);
      if (bytes.length) wire.write(bytes);
    });
    this.#acknowledged.catch(() => {});
    return answers;
  }
}

/**
 * The broker's answer to a ping waits behind its messages, so mqtt.js is answered from here: by any bytes that come,
 * and at once while we are the ones who are not reading.
 */
class Pings {
  readonly #wire: Wire;
  #owed = false;
  #holding = false;

  constructor(wire: Wire) {
    this.#wire = wire;
    wire.onPing = () => {
      this.#owed = true;
      if (this.#holding) setImmediate(() => this.answer());
    };
  }

  answer(): void {
    if (this.#owed) this.#wire.toClient(PINGRESP);
    this.#owed = false;
  }

  async answerUntil(room: Promise<void>): Promise<void> {
    this.#holding = true;
    await room;
    this.#holding = false;
  }
}
