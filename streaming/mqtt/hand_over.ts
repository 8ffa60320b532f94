import type { Inbox } from "../intake/consumer.ts";
import type { Door, Doors, LocalBroker } from "../intake/doors.ts";
import { type Message, messageBatch } from "./messages.ts";
import { covers } from "./topics.ts";

/** A device is not read from while this much of its messages is not yet stored. */
const DEVICE_BYTES = 2 ** 20;
/** With this much held for all devices together, one that must wait is disconnected, and sends again later. */
const TOTAL_BYTES = 128 * 2 ** 20;
/** What a message costs in memory besides its topic and payload. */
const MESSAGE_BYTES = 400;
const MAX_ROUTES = 16_384;

export interface Offer extends Message {
  /** The device sends it again if its connection ends before the acknowledgement. */
  readonly resent: boolean;
  /** Whether it has been handed over before; undefined while that is being found out. */
  repeat?: boolean;
  /** Called in the order of a device's offers: once it is stored, or with the reason why it will not be. */
  done(error?: Error): void;
}

/** One connection's messages on their way to the consumers. */
export class Device {
  waiting: Offer[] = [];
  /** Of those that are waiting or being stored. */
  bytes = 0;
  settled: Promise<void> = Promise.resolve();
  gone = false;
  onRoom?: () => void;

  get full(): boolean {
    return this.bytes >= DEVICE_BYTES;
  }
}

const sizeOf = ({ topic, payload }: Offer): number => topic.length + payload.length + MESSAGE_BYTES;

/**
 * Takes the embedded broker's messages to the server's own consumers. A message waits, with its device's later ones,
 * until every consumer that wants it can take it, so that none of them has it twice if the device must send it again.
 */
export class HandOver implements Disposable {
  readonly #doors: Doors;
  readonly #broker: Pick<LocalBroker, "isAt">;
  readonly #watching: Disposable;
  readonly #devices = new Set<Device>();
  readonly #routes = new Map<string, Door[]>();
  readonly #awaitedRooms = new WeakSet<Promise<void>>();
  #bytes = 0;
  #scheduled = false;
  #ended = false;

  constructor(doors: Doors, broker: Pick<LocalBroker, "isAt">) {
    this.#doors = doors;
    this.#broker = broker;
    this.#watching = doors.watch(() => (this.#routes.clear(), this.schedule()));
  }

  offer(device: Device, offer: Offer): void {
    device.waiting.push(offer);
    this.#count(device, sizeOf(offer));
    this.#devices.add(device);
    this.schedule();
  }

  /** After this turn, so that all that the sockets have brought goes in one delivery. */
  schedule(): void {
    if (this.#scheduled) return;
    this.#scheduled = true;
    setImmediate(() => this.#flush());
  }

  /** Refuses whatever has to wait, from now on. */
  [Symbol.dispose](): void {
    this.#watching[Symbol.dispose]();
    this.#ended = true;
    this.schedule();
  }

  #flush(): void {
    this.#scheduled = false;
    const deliveries = new Map<Inbox, Offer[]>(), readiness = new Map<Door, boolean>();
    const isReady = (door: Door): boolean => readiness.getOrInsertComputed(door, () => this.#isReady(door));
    const taken = Array.from(this.#devices, (device) => {
      const inboxes = new Set<Inbox>();
      let count = 0;
      for (const offer of device.waiting) {
        const doors = offer.repeat ? [] : this.#route(offer.topic);
        if (offer.repeat === undefined || !doors.every(isReady)) break;
        for (const { open } of doors) {
          deliveries.getOrInsertComputed(open!.inbox, () => []).push(offer);
          inboxes.add(open!.inbox);
        }
        count++;
      }
      return { device, inboxes, offers: device.waiting.splice(0, count) };
    });
    const stored = new Map(
      Array.from(deliveries, ([inbox, offers]) => [inbox, inbox.accept(messageBatch(offers, { retained: false }))]),
    );
    for (const { device, inboxes, offers } of taken) {
      this.#settle(device, offers, Promise.all(Array.from(inboxes, (inbox) => stored.get(inbox))));
      this.#shed(device);
      if (device.waiting.length === 0) this.#devices.delete(device);
    }
  }

  /** Lets go of waiting messages that there is no sense or no room in holding. None of them has been acknowledged. */
  #shed(device: Device): void {
    const all = this.#ended || this.#bytes > TOTAL_BYTES;
    if (!all && !device.gone) return;
    const { shed = [], kept = [] } = Object.groupBy(device.waiting, ({ resent }) => all || resent ? "shed" : "kept");
    device.waiting = kept;
    if (shed.length) this.#settle(device, shed, Promise.reject(new Error("A consumer cannot take the message now")));
  }

  #settle(device: Device, offers: readonly Offer[], stored: Promise<unknown>): void {
    if (offers.length === 0) return;
    const outcome = stored.then(() => undefined, (error: Error) => error);
    device.settled = device.settled.then(() => outcome).then((error) => {
      this.#count(device, -offers.reduce((sum, offer) => sum + sizeOf(offer), 0));
      for (const offer of offers) offer.done(error);
      device.onRoom?.();
    });
  }

  #count(device: Device, bytes: number): void {
    device.bytes += bytes;
    this.#bytes += bytes;
  }

  #route(topic: string): Door[] {
    if (this.#routes.size >= MAX_ROUTES) this.#routes.clear();
    return this.#routes.getOrInsertComputed(topic, () =>
      [...this.#doors.all.values()].filter((door) => {
        const { claim } = door.open ?? door;
        return claim.kind === "mqtt" && this.#broker.isAt(claim) &&
          claim.filters.some((filter) => covers(filter, topic));
      }));
  }

  #isReady({ open }: Door): boolean {
    if (!open || this.#ended) return false;
    const room = open.inbox.room();
    if (room && !this.#awaitedRooms.has(room)) {
      this.#awaitedRooms.add(room);
      room.then(() => this.schedule());
    }
    return !room;
  }
}
