import type { Batch } from "../../engine/batch.ts";
import { sleep } from "../../engine/clock.ts";
import { messageOf } from "../../engine/errors.ts";
import type { Position } from "../../engine/endless_step.ts";
import type { Inbox } from "../intake/consumer.ts";
import { type Cluster, labelOf, type Layout, Refusal } from "./cluster.ts";
import type { Positions } from "./positions.ts";
import { readRecords } from "./records.ts";
import { type Cursor, type FetchedPartition, fetchRecords, nameOf } from "./requests.ts";
import type { Address } from "./settings.ts";

/** Once it has caught up, it lets records gather for this long: a fetch costs as much as a thousand of them. */
const GATHER_MS = 10;

export interface FetcherOptions {
  readonly cluster: Cluster;
  readonly inbox: Pick<Inbox, "clock" | "room">;
  readonly positions: Positions;
  readonly cursors: readonly Cursor[];
  readonly prefetch: number;
  readonly keyType: "text" | "binary";
  deliver(messages: Batch | undefined, position: Position): void;
  /** The partition no longer has the cursor's offset. */
  outOfRange(cursor: Cursor, signal: AbortSignal): Promise<void>;
}

/** Reads a set of partitions into the inbox, with a loop for each leader. One partition's trouble stops no other. */
export class Fetcher {
  readonly #options: FetcherOptions;
  readonly #loops = new Map<string, Promise<void>>();
  readonly #stop = new AbortController();
  #wake: (() => void)[] = [];

  constructor(options: FetcherOptions) {
    this.#options = options;
  }

  /** Reads each partition from its present leader, also those that had failed. */
  follow({ topics }: Layout): void {
    const leaders = new Map(topics.map(({ name, leaders }) => [name, leaders]));
    for (const cursor of this.#options.cursors) {
      const leader = cursor.leader = leaders.get(cursor.topic)?.[cursor.partition];
      if (!leader) cursor.problem = `Partition ${nameOf(cursor)} has no leader`;
      else if (!this.#loops.has(labelOf(leader))) {
        this.#loops.set(labelOf(leader), this.#readFrom(leader).finally(() => this.#loops.delete(labelOf(leader))));
      }
    }
  }

  async stop(): Promise<void> {
    this.#stop.abort();
    for (const wake of this.#wake) wake();
    await Promise.all(this.#loops.values());
  }

  async #readFrom(leader: Address): Promise<void> {
    const { cluster, inbox, cursors, prefetch } = this.#options, { signal } = this.#stop, label = labelOf(leader);
    for (let turn = 0; !signal.aborted; turn++) {
      await this.#room();
      const led = cursors.filter((cursor) => cursor.leader && labelOf(cursor.leader) === label);
      if (led.length === 0) return;
      // A broker fills its answer in the order asked, so each partition is first in turn.
      led.push(...led.splice(0, turn % led.length));
      const asked = new Map(led.map((cursor) => [cursor, cursor.next]));
      try {
        const parts = await fetchRecords(cluster, leader, led, { maxBytes: prefetch, signal });
        for (const part of parts) {
          // The loop of a new leader may have got there first.
          if (part.cursor.next !== asked.get(part.cursor)) continue;
          await this.#deliver(part).catch((error) => this.#fail(part.cursor, error));
        }
        if (parts.every(({ cursor, end }) => cursor.next >= end || cursor.next === asked.get(cursor))) {
          await sleep(inbox.clock, GATHER_MS, signal);
        }
      } catch (error) {
        for (const cursor of led) this.#fail(cursor, error);
      }
    }
  }

  async #deliver(part: FetchedPartition): Promise<void> {
    const { deliver, positions, keyType, outOfRange } = this.#options, { cursor } = part;
    if (part.errorCode) {
      const refusal = new Refusal("Cannot fetch", part.errorCode);
      if (refusal.id === "OFFSET_OUT_OF_RANGE") return await outOfRange(cursor, this.#stop.signal);
      throw refusal;
    }
    const { messages, next } = readRecords(part, cursor, keyType);
    cursor.problem = undefined;
    if (next === cursor.next) return;
    cursor.next = next;
    deliver(messages, positions.of(cursor));
  }

  #fail(cursor: Cursor, error: unknown): void {
    cursor.leader = undefined;
    cursor.problem = `Partition ${nameOf(cursor)}: ${messageOf(error)}`;
  }

  async #room(): Promise<void> {
    for (let room; !this.#stop.signal.aborted && (room = this.#options.inbox.room());) {
      const { promise, resolve } = Promise.withResolvers<void>();
      this.#wake.push(resolve);
      await Promise.race([room, promise]);
      this.#wake = this.#wake.filter((wake) => wake !== resolve);
    }
  }
}
