import { SamovarError } from "../../engine/errors.ts";
import type { Inbox } from "../intake/consumer.ts";
import type { Session } from "./connect.ts";

/** MQTT 5's retain handling: retained messages come only if the subscription is new. */
const ONLY_IF_NEW = 1;

export interface Wanted {
  readonly filters: readonly string[];
  readonly qos: 0 | 1 | 2;
  /** The broker and client id, which between them name a session. */
  readonly session: string;
  readonly label: string;
}

/** The filters that the broker's session may hold. */
export function storedFilters({ position }: Inbox): string[] {
  return JSON.parse(position.get("filters") ?? "[]");
}

/**
 * Brings a session's subscriptions into line with a step, and brings no retained message a second time.
 *
 * MQTT 5 can subscribe again without them. Under 3.1.1 a stored filter is left alone, which is right only if the
 * session is the one that it was made in. The position's `confirmed` says so. It is withdrawn while a connection is
 * being made, because that may begin a new session, which a later connection would take for the old one.
 */
export class Subscriptions {
  readonly #inbox: Inbox;
  readonly #wanted: Wanted;
  readonly #stamp: string;
  #wasConfirmed = false;

  constructor(inbox: Inbox, wanted: Wanted) {
    this.#inbox = inbox;
    this.#wanted = wanted;
    this.#stamp = JSON.stringify([wanted.session, wanted.qos]);
  }

  /** To be awaited before each CONNECT under 3.1.1. */
  async withdraw(): Promise<void> {
    const confirmed = this.#inbox.position.get("confirmed");
    this.#wasConfirmed = confirmed === this.#stamp;
    if (confirmed) await this.#inbox.accept(undefined, { confirmed: null });
  }

  async apply(session: Session): Promise<void> {
    const inbox = this.#inbox, { filters } = this.#wanted;
    const held = session.connack.sessionPresent ? storedFilters(inbox) : [];
    const standing = session.version === 4 && this.#wasConfirmed ? held : [];
    await inbox.accept(undefined, { filters: JSON.stringify([...new Set([...held, ...filters])]), confirmed: null });
    // New filters first, so that a topic that moves from one to another is never without.
    for (const filter of filters) if (!standing.includes(filter)) await this.#subscribe(session, filter);
    const dropped = held.filter((filter) => !filters.includes(filter));
    if (dropped.length) await session.client.unsubscribeAsync(dropped).catch(() => lossOf(session));
    await inbox.accept(undefined, { filters: JSON.stringify(filters), confirmed: this.#stamp });
  }

  async #subscribe(session: Session, filter: string): Promise<void> {
    const { qos, label } = this.#wanted;
    const [granted] = await session.client.subscribeAsync(filter, { qos, rh: ONLY_IF_NEW }).catch((cause) => {
      if (!session.client.connected) return lossOf(session);
      throw new SamovarError("forbidden", `${label} refused the subscription to ${filter}`, { cause });
    });
    if (granted.qos < qos) this.#inbox.log("warn", `${label} grants only QoS ${granted.qos} for ${filter}`);
  }
}

async function lossOf(session: Session): Promise<never> {
  throw await session.ended;
}
