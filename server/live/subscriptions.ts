import { SamovarError } from "../../engine/errors.ts";
import { columnsJson } from "../../engine/values/json_rows.ts";
import type { Subscription } from "../../services/api.ts";
import type { Viewer } from "../../streaming/viewer.ts";
import type { ServerFrame, SubscriptionId } from "../../wire/live.ts";
import { LIMITS } from "../limits.ts";

export interface Outlet {
  offer: Viewer["offer"];
  send(frame: ServerFrame): void;
  sendError(error: unknown, id?: SubscriptionId): void;
}

/** One socket's subscriptions. A window names only its feed, so each feed is watched once, however many ids share it. */
export class Subscriptions {
  readonly #feedOf = new Map<SubscriptionId, string>();
  readonly #stopOf = new Map<string, () => void>();

  constructor(private readonly outlet: Outlet) {}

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

  add(id: SubscriptionId, subscription: Subscription): void {
    const { feed, fields } = subscription;
    this.outlet.send({ type: "subscribed", id, feed, columns: columnsJson(fields) });
    this.#feedOf.set(id, feed);
    let stop: () => void;
    try {
      stop = subscription.watch({
        offer: (frame) => this.outlet.offer(frame),
        fail: (error) => this.#fail(feed, error),
      });
    } catch (error) {
      this.remove(id);
      throw error;
    }
    // A second watch of a feed has done its job once it has sent the latest window. A feed can also fail at once.
    if (this.#stopOf.has(feed) || !this.#feedOf.has(id)) stop();
    else this.#stopOf.set(feed, stop);
  }

  /** An unknown id is no error, since its feed may just have failed. */
  remove(id: SubscriptionId): void {
    const feed = this.#feedOf.get(id);
    this.#feedOf.delete(id);
    if (feed === undefined || this.#idsOf(feed).length > 0) return;
    this.#stopOf.get(feed)?.();
    this.#stopOf.delete(feed);
  }

  clear(): void {
    for (const id of this.#feedOf.keys()) this.remove(id);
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
