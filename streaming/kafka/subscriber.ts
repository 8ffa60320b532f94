import type { Batch } from "../../engine/batch.ts";
import { sleep } from "../../engine/clock.ts";
import { messageOf } from "../../engine/errors.ts";
import type { Position } from "../../engine/endless_step.ts";
import type { Inbox, Reader } from "../intake/consumer.ts";
import { Cluster, type Layout } from "./cluster.ts";
import { Fetcher, type FetcherOptions } from "./fetcher.ts";
import { callsForRejoin, deal, Group, type Share } from "./group.ts";
import { Positions } from "./positions.ts";
import { type Cursor, EARLIEST, LATEST, nameOf, offsetAt } from "./requests.ts";
import type { ClusterSettings } from "./settings.ts";

const BEAT_MS = 1000;
const BEATS_BETWEEN_LOOKS = 5;
const FAREWELL_MS = 3000;
/** How long a stream reads `degraded` after it met a gap. */
const GAP_SHOWN_MS = 15 * 60_000;

export interface Subscription {
  readonly cluster: ClusterSettings;
  readonly topics: readonly string[];
  readonly group?: string;
  /** A time is in milliseconds. */
  readonly start: "earliest" | "latest" | number;
  readonly sessionMs: number;
  readonly prefetch: number;
  readonly keyType: "text" | "binary";
  /** Does the reading in place of a fetcher. What it delivers is not safe until it is finished. */
  relay?(options: FetcherOptions): Pick<Fetcher, "follow" | "stop">;
}

/** The time from one rebalance to the next. */
interface Term {
  readonly cluster: Cluster;
  /** A passing reader has none: it reads every partition from its end, and commits nothing. */
  readonly group?: Group;
  readonly layout: Layout;
  readonly positions: Positions;
  readonly cursors: readonly Cursor[];
  /** The group's offsets, by partition name. */
  readonly committed: Map<string, number>;
}

export class Subscriber implements Reader {
  readonly #subscription: Subscription;
  readonly #inbox: Inbox;
  readonly #finished = new Map<string, string>();
  /** Whether all that was delivered is safe. */
  #delivered = Promise.resolve(true);
  #gap?: { reason: string; at: number };

  constructor(subscription: Subscription, inbox: Inbox) {
    this.#subscription = subscription;
    this.#inbox = inbox;
  }

  finished(position: Position): void {
    for (const [key, value] of Object.entries(position)) this.#finished.set(key, value!);
  }

  async read(signal: AbortSignal): Promise<void> {
    const { identity, log } = this.#inbox, { topics, sessionMs, group: name = identity.id } = this.#subscription;
    using cluster = new Cluster(this.#subscription.cluster);
    const group = identity.lasting
      ? new Group(cluster, { name, instanceId: identity.id, topics, sessionMs })
      : undefined;
    let term: Term | undefined;
    try {
      while (true) {
        try {
          await this.#serve(term = await this.#begin(cluster, group, signal), signal);
        } catch (error) {
          if (!callsForRejoin(error)) throw error;
        }
        term = undefined;
      }
    } catch (error) {
      if (!signal.aborted) throw error;
    }
    const safe = await this.#delivered, farewell = AbortSignal.timeout(FAREWELL_MS);
    try {
      const reached = this.#subscription.relay ? this.#finished : this.#inbox.position;
      if (term && safe) await this.#commit(term, reached, farewell);
      await group?.leave(farewell);
    } catch (error) {
      log("warn", `Could not take leave of the group "${name}": ${messageOf(error)}`);
    }
  }

  async #begin(cluster: Cluster, group: Group | undefined, signal: AbortSignal): Promise<Term> {
    const { topics } = this.#subscription;
    // Taken before joining, so that any change that the share may have missed shows as a change later.
    const layout = await cluster.layout(topics, signal), positions = new Positions(layout.clusterId);
    const cursors = cursorsOf(group ? await group.join(signal) : deal(layout.topics, [topics])[0], layout);
    const committed = await group?.committed(cursors, signal) ?? new Map<string, number>();
    const term = { cluster, group, layout, positions, cursors, committed }, stored = this.#inbox.position;
    const fresh: Cursor[] = [];
    for (const cursor of cursors) {
      cursor.next = Math.max(positions.offsetIn(stored, cursor) ?? -1, committed.get(nameOf(cursor)) ?? -1);
      if (cursor.next < 0) fresh.push(cursor);
    }
    const start = group ? this.#subscription.start : "latest";
    await Promise.all(fresh.map(async (cursor) => {
      const time = start === "earliest" || positions.isNew(stored, cursor)
        ? EARLIEST
        : start === "latest"
        ? LATEST
        : start;
      cursor.next = await offsetAt(cluster, cursor, time, signal);
    }));
    await this.#pin(term, fresh, signal);
    // The offsets come back through `finished`, which brings a group that a crash left behind up to date.
    this.#deliver(undefined, { ...positions.of(...cursors), ...positions.firstSight(stored, layout.topics) });
    await this.#delivered;
    this.#inbox.reading(cursors.map(nameOf));
    return term;
  }

  /** Reads until the topics change. Heartbeats do not wait for the reading, which may be held up for any time. */
  async #serve(term: Term, signal: AbortSignal): Promise<void> {
    const inbox = this.#inbox, { topics, prefetch, keyType } = this.#subscription, { cluster, group, cursors } = term;
    const options: FetcherOptions = {
      ...term,
      inbox,
      prefetch,
      keyType,
      deliver: (messages, position) => this.#deliver(messages, position),
      outOfRange: (cursor, signal) => this.#restart(term, cursor, signal),
    };
    const fetcher = this.#subscription.relay?.(options) ?? new Fetcher(options);
    let { layout } = term;
    fetcher.follow(layout);
    let shown = this.#hindrance(layout, cursors);
    inbox.subscribed();
    if (shown) inbox.hindered(shown);
    try {
      for (let beat = 1;; beat++) {
        await sleep(inbox.clock, BEAT_MS, signal);
        signal.throwIfAborted();
        // Before the heartbeat, which may tell of a rebalance: the next owner starts from here.
        await this.#commit(term, this.#finished, signal);
        await group?.heartbeat(signal);
        if (shown || beat % BEATS_BETWEEN_LOOKS === 0 || cursors.some(({ leader }) => !leader)) {
          layout = await cluster.layout(topics, signal);
          if (shapeOf(layout) !== shapeOf(term.layout)) return;
          fetcher.follow(layout);
        }
        const reason = this.#hindrance(layout, cursors);
        if (reason !== shown) inbox.hindered(shown = reason);
      }
    } finally {
      await fetcher.stop();
    }
  }

  #hindrance({ topics }: Layout, cursors: readonly Cursor[]): string | undefined {
    if (this.#gap && this.#inbox.clock.elapsed() - this.#gap.at > GAP_SHOWN_MS) this.#gap = undefined;
    return [...topics, ...cursors].find(({ problem }) => problem)?.problem ?? this.#gap?.reason;
  }

  /** Goes on from the earliest record that is left, as waiting would only lose more. */
  async #restart(term: Term, cursor: Cursor, signal: AbortSignal): Promise<void> {
    const wanted = cursor.next, first = await offsetAt(term.cluster, cursor, EARLIEST, signal);
    const reason = `Offset ${wanted} of ${nameOf(cursor)} is out of range: ` +
      (first > wanted
        ? `Kafka deleted offsets ${wanted} to ${first - 1} before they were read`
        : `the partition was cut short, so it is read again from ${first}`);
    this.#inbox.log("error", reason);
    this.#gap = { reason, at: this.#inbox.clock.elapsed() };
    await this.#pin(term, [{ ...cursor, next: first }], signal);
    cursor.next = first;
  }

  /** Fixes where partitions start, here and in the group, so that neither a restart nor another host starts later. */
  async #pin({ group, positions, committed }: Term, cursors: readonly Cursor[], signal: AbortSignal): Promise<void> {
    const position = positions.of(...cursors);
    for (const key of Object.keys(position)) this.#finished.delete(key);
    await group?.commit(cursors, signal);
    for (const cursor of cursors) committed.set(nameOf(cursor), cursor.next);
    this.#deliver(undefined, position);
  }

  /** Moves the group's offsets forward, never back, for the partitions of this term. */
  async #commit(term: Term, reached: ReadonlyMap<string, string>, signal: AbortSignal): Promise<void> {
    const { group, positions, cursors, committed } = term;
    const moved = cursors.flatMap((cursor) => {
      const next = positions.offsetIn(reached, cursor) ?? -1;
      return next > (committed.get(nameOf(cursor)) ?? -1) && next <= cursor.next ? [{ ...cursor, next }] : [];
    });
    await group?.commit(moved, signal);
    for (const cursor of moved) committed.set(nameOf(cursor), cursor.next);
  }

  #deliver(messages: Batch | undefined, position: Position): void {
    if (Object.keys(position).length === 0) return;
    this.#delivered = this.#inbox.accept(messages, position).then(() => true, () => false);
  }
}

/** A partition that the layout lacks is newer than it, and is taken up at the next look. */
function cursorsOf(share: Share, { topics }: Layout): Cursor[] {
  return share.flatMap(({ topic, partitions }) => {
    const { id: topicId = "", leaders = [] } = topics.find(({ name }) => name === topic) ?? {};
    return partitions.filter((partition) => partition < leaders.length)
      .map((partition) => ({ topic, topicId, partition, next: -1, leader: leaders[partition] }));
  });
}

function shapeOf({ clusterId, topics }: Layout): string {
  return JSON.stringify([clusterId, topics.map(({ id, leaders }) => [id, leaders.length])]);
}
