import { SamovarError } from "../../engine/errors.ts";
import { columnsJson } from "../../engine/values/json_rows.ts";
import type { Subscription } from "../../services/api.ts";
import type { Start, Viewer } from "../../streaming/viewer.ts";
import type { ServerFrame, SubscriptionId } from "../../wire/live.ts";
import { LIMITS } from "../limits.ts";

export interface Outlet {
  offer: Viewer["offer"];
  send(frame: ServerFrame): void;
  sendError(error: unknown, id?: SubscriptionId): void;
}

interface Watch {
  /** The cursor that it began from. */
  readonly after?: string;
  lastSent?: Uint8Array;
  stop?: () => void;
}

/** One socket's subscriptions. A window names only its feed, so each feed is watched once, however many ids share it. */
export class Subscriptions {
  readonly #feedOf = new Map<SubscriptionId, string>();
  readonly #watches = new Map<string, Watch>();

  constructor(private readonly outlet: Outlet) {}

  get isEmpty(): boolean {
    return this.#feedOf.size === 0;
  }

  /** Throws if a subscription with this id cannot be added. */
  requireRoom(id: SubscriptionId): void {
    if (this.#feedOf.has(id)) {
      throw new SamovarError("invalid_request", `The id ${JSON.stringify(id)} is in use; unsubscribe it first`);
    }
    if (this.#feedOf.size >= LIMITS.subscriptionsPerSocket) {
      throw new SamovarError(
        "limit_exceeded",
        `A socket may have at most ${LIMITS.subscriptionsPerSocket} subscriptions`,
      );
    }
  }

  add(id: SubscriptionId, subscription: Subscription, { after, backfill }: Start): void {
    const { feed, fields } = subscription;
    const shared = this.#watches.get(feed);
    if (shared && (after === undefined ? backfill : after !== shared.after)) {
      const message = "This socket already follows that feed from another point; resume it on a socket of its own";
      throw new SamovarError("invalid_request", message);
    }
    this.outlet.send({ type: "subscribed", id, feed, columns: columnsJson(fields) });
    this.#feedOf.set(id, feed);
    try {
      if (!shared) this.#watch(subscription, after);
      else if (after === undefined) this.#repeatLatest(subscription, shared);
    } catch (error) {
      this.remove(id);
      throw error;
    }
  }

  /** An unknown id is no error, since its feed may just have failed. */
  remove(id: SubscriptionId): void {
    const feed = this.#feedOf.get(id);
    this.#feedOf.delete(id);
    if (feed === undefined || this.#idsOf(feed).length > 0) return;
    this.#watches.get(feed)?.stop?.();
    this.#watches.delete(feed);
  }

  clear(): void {
    for (const id of this.#feedOf.keys()) this.remove(id);
  }

  #watch(subscription: Subscription, after: string | undefined): void {
    const { feed } = subscription;
    const watch: Watch = { after };
    this.#watches.set(feed, watch);
    watch.stop = subscription.watch({
      offer: (frame) => {
        const isTaken = this.outlet.offer(frame);
        if (isTaken) watch.lastSent = frame;
        return isTaken;
      },
      fail: (error) => this.#fail(feed, error),
    });
    // The feed failed at once.
    if (!this.#watches.has(feed)) watch.stop();
  }

  /** Unless the socket has yet to get the latest window, in which case the shared watch will bring it. */
  #repeatLatest(subscription: Subscription, shared: Watch): void {
    const stop = subscription.watch({
      offer: (frame) => frame !== shared.lastSent || this.outlet.offer(frame),
      fail: (error) => this.#fail(subscription.feed, error),
    });
    stop();
  }

  #fail(feed: string, error: SamovarError): void {
    for (const id of this.#idsOf(feed)) {
      this.remove(id);
      this.outlet.sendError(error, id);
    }
  }

  #idsOf(feed: string): SubscriptionId[] {
    return [...this.#feedOf].filter(([, its]) => its === feed).map(([id]) => id);
  }
}
