import { hash } from "node:crypto";
import { SamovarError } from "../../engine/errors.ts";
import { exactText } from "../../engine/expression.ts";
import { LINGER_MS } from "../log/service_log.ts";
import type { Start, Viewer } from "../viewer.ts";
import { Feed } from "./feed.ts";
import type { WindowQuery } from "../windows/query.ts";
import type { WindowResult } from "../windows/windows.ts";
import { WindowReader } from "./window_reader.ts";

export const MAX_FEEDS = 2000;

/** Equal for subscriptions that must give the same results, however their SQL is spelt. */
export function feedIdOf({ log, spec, plan, timeZone, terms }: WindowQuery): string {
  return hash("sha256", exactText([log.past.id, spec, plan, timeZone, terms])).slice(0, 20);
}

/** The feeds of one service: one for each distinct subscription. */
export class Feeds {
  readonly #feeds = new Map<string, Feed>();
  /** Feeds that nobody watches, oldest first, each with the way to call off its end. */
  readonly #lingering = new Map<Feed, () => void>();

  readonly #ended = new AbortController();

  /** Aborts when the service has changed or stopped. */
  get ended(): AbortSignal {
    return this.#ended.signal;
  }

  /** Returns a function that ends the subscription. */
  watch(query: WindowQuery, viewer: Viewer, start?: Start): () => void {
    const id = feedIdOf(query);
    const feed = this.#feeds.get(id) ?? this.#start(id, query);
    this.#stopLingering(feed);
    feed.watch(viewer, start);
    return () => {
      feed.leave(viewer);
      if (feed.viewerCount > 0 || this.#feeds.get(id) !== feed || this.#lingering.has(feed)) return;
      this.#lingering.set(feed, query.clock.after(LINGER_MS, () => feed.end(unwatched())));
    };
  }

  /** The latest closed window, as a subscriber would get it. It starts no feed. */
  async latest(query: WindowQuery, signal?: AbortSignal): Promise<WindowResult | undefined> {
    const feed = this.#feeds.get(feedIdOf(query));
    if (feed) return await feed.latest();
    using reader = new WindowReader(query);
    const cancel = (): void => reader[Symbol.dispose]();
    signal?.addEventListener("abort", cancel);
    try {
      let latest = await reader.poll();
      if (!query.spec.emit) return latest;
      for (let later = latest; later; later = await reader.poll()) latest = later;
      return await reader.peek() ?? latest;
    } finally {
      signal?.removeEventListener("abort", cancel);
    }
  }

  /** Throws unless there is room for this subscription's feed. */
  checkRoom(query: WindowQuery): void {
    if (this.#feeds.size - this.#lingering.size < MAX_FEEDS || this.#feeds.has(feedIdOf(query))) return;
    throw new SamovarError("limit_exceeded", `A service can have at most ${MAX_FEEDS} different subscriptions`);
  }

  /** With `suspend`, their open windows go on after a restart. */
  end(reason: SamovarError, { suspend = false } = {}): void {
    this.#ended.abort(reason);
    for (const feed of this.#feeds.values()) feed.end(reason, { suspend });
  }

  #start(id: string, query: WindowQuery): Feed {
    if (this.#feeds.size >= MAX_FEEDS) this.#lingering.keys().next().value?.end(unwatched());
    const feed: Feed = new Feed(id, query, () => {
      this.#feeds.delete(id);
      this.#stopLingering(feed);
    });
    this.#feeds.set(id, feed);
    return feed;
  }

  #stopLingering(feed: Feed): void {
    this.#lingering.get(feed)?.();
    this.#lingering.delete(feed);
  }
}

function unwatched(): SamovarError {
  return new SamovarError("cancelled", "Nobody watches this feed");
}
