import type { GetShardIteratorInput, Shard } from "@aws-sdk/client-kinesis";
import { sleep } from "../../engine/clock.ts";
import { quoted } from "../../engine/errors.ts";
import { backoffMs } from "../backoff.ts";
import type { Inbox } from "../intake/consumer.ts";
import { unlessAborted } from "../unless_aborted.ts";
import { Client, isKind, type Request, THROTTLED } from "./client.ts";
import { awaitsChildren, DRAINED, readableShards } from "./lineage.ts";
import { batchOfRecords } from "./records.ts";
import type { Account } from "./settings.ts";

/** Kinesis allows each shard five reads a second. */
export const MIN_POLL_MS = 200;
const LIST_EVERY_MS = 30_000;
const SEEK_TIMEOUT_MS = 3000;
const THROTTLES_BEFORE_DEGRADED = 3;
/** The position that holds the {@link Origin}. Every other is named after a shard. */
const ORIGIN = "origin.v1";

export interface Subscription {
  readonly account: Account;
  readonly stream: string;
  /** A number is milliseconds since the epoch. */
  readonly start: "trim-horizon" | "latest" | number;
  readonly prefetch: number;
  readonly pollInterval: number;
}

/** Which stream the shards' positions belong to. */
interface Origin {
  readonly arn: string;
  readonly createdAt: number;
  /** Where a shard without a position starts, if not at its oldest record. */
  readonly since?: number;
}

/** Reads every shard from its stored position, until one of them fails or the signal aborts. */
export async function readStream(subscription: Subscription, inbox: Inbox, signal: AbortSignal): Promise<void> {
  await using client = await Client.open(subscription.account);
  await new StreamReader(client, subscription, inbox).run(signal);
}

class StreamReader {
  readonly #client: Client;
  readonly #subscription: Subscription;
  readonly #inbox: Inbox;
  readonly #stop = new AbortController();
  readonly #readers = new Map<string, Promise<void>>();
  readonly #throttled = new Set<Request<unknown>>();
  #reported = false;
  /** Aborts when a shard is drained. */
  #stale = new AbortController();

  constructor(client: Client, subscription: Subscription, inbox: Inbox) {
    this.#client = client;
    this.#subscription = subscription;
    this.#inbox = inbox;
  }

  async run(signal: AbortSignal): Promise<void> {
    if (signal.aborted) return;
    const stop = (): void => this.#stop.abort();
    signal.addEventListener("abort", stop);
    try {
      await this.#followShards();
    } finally {
      stop();
      signal.removeEventListener("abort", stop);
      await Promise.all(this.#readers.values());
    }
  }

  async #followShards(): Promise<never> {
    const inbox = this.#inbox, { signal } = this.#stop;
    const origin = await this.#adopt(await this.#describe());
    while (true) {
      const shards = await this.#listShards();
      // After the list, so that a list from a successor of the same name is never acted on.
      if (!isSame(origin, await this.#describe())) throw new Error("The Kinesis stream was deleted and made again");
      await this.#forgetExpired(shards);
      this.#stale = new AbortController();
      const readable = readableShards(shards, inbox.position);
      inbox.reading(readable);
      if (this.#readers.size === 0 && readable.length === 0) this.#flowing();
      for (const id of readable) if (!this.#readers.has(id)) this.#readers.set(id, this.#startShard(id, origin));
      const wait = shards.length === 0 || awaitsChildren(shards, inbox.position) ? 1000 : LIST_EVERY_MS;
      await sleep(inbox.clock, wait, AbortSignal.any([signal, this.#stale.signal]));
    }
  }

  #startShard(id: string, { since }: Origin): Promise<void> {
    return this.#readShard(id, since).catch((error) => this.#stop.abort(error)).finally(() => {
      this.#readers.delete(id);
      this.#stale.abort();
    });
  }

  async #describe(): Promise<Origin> {
    const { StreamDescriptionSummary: summary } = await this.#call((api, options) =>
      api.describeStreamSummary({ StreamName: this.#subscription.stream }, options)
    );
    return { arn: summary!.StreamARN!, createdAt: Number(summary!.StreamCreationTimestamp) };
  }

  /** Keeps the stored positions if they are this stream's, and otherwise stores where to start. */
  async #adopt(found: Origin): Promise<Origin> {
    const inbox = this.#inbox, stored: Origin | null = JSON.parse(inbox.position.get(ORIGIN) ?? "null");
    if (stored && isSame(stored, found)) return stored;
    const recreated = stored?.arn === found.arn;
    if (recreated) {
      inbox.log("warn", `The Kinesis stream ${quoted(this.#subscription.stream)} was made again, and is read anew`);
    }
    const origin = { ...found, since: recreated ? undefined : this.#startTime() };
    const forgotten = Object.fromEntries(inbox.position.keys().map((key) => [key, null]));
    await inbox.accept(undefined, { ...forgotten, [ORIGIN]: JSON.stringify(origin) });
    return origin;
  }

  /** `latest` becomes a time, since a LATEST iterator cannot be stored and a new one would skip what came between. */
  #startTime(): number | undefined {
    const { start } = this.#subscription;
    if (start !== "latest") return start === "trim-horizon" ? undefined : start;
    const now = this.#inbox.clock.now(), { answeredAt } = this.#client;
    // Records are dated by the service, and this host's clock may be wrong.
    return now < answeredAt || now > answeredAt + 1000 ? answeredAt : now;
  }

  async #listShards(): Promise<Shard[]> {
    const shards: Shard[] = [];
    let NextToken: string | undefined;
    do {
      const input = NextToken ? { NextToken } : { StreamName: this.#subscription.stream };
      const page = await this.#call((api, options) => api.listShards(input, options));
      shards.push(...page.Shards ?? []);
      NextToken = page.NextToken;
    } while (NextToken);
    return shards;
  }

  async #forgetExpired(shards: readonly Shard[]): Promise<void> {
    const inbox = this.#inbox, listed = new Set(shards.map((shard) => shard.ShardId));
    const expired = [...inbox.position].filter(([id]) => id !== ORIGIN && !listed.has(id));
    for (const [id, position] of expired) {
      if (position === DRAINED) continue;
      inbox.log("warn", `${id} of ${quoted(this.#subscription.stream)} expired before it was read to its end`);
    }
    if (expired.length > 0) await inbox.accept(undefined, Object.fromEntries(expired.map(([id]) => [id, null])));
  }

  /** Returns when the shard is drained. */
  async #readShard(id: string, since: number | undefined): Promise<void> {
    const inbox = this.#inbox, { signal } = this.#stop, { prefetch: Limit, pollInterval } = this.#subscription;
    let iterator: string | undefined;
    while (true) {
      const room = inbox.room();
      if (room) {
        this.#flowing();
        await unlessAborted(room, signal);
      }
      const ShardIterator = iterator ?? await this.#iterator(id, since), askedAt = inbox.clock.elapsed();
      const page = await this.#call((api, options) => api.getRecords({ ShardIterator, Limit }, options))
        .catch((error) => isKind(error, /ExpiredIterator/) ? undefined : Promise.reject(error));
      iterator = page?.NextShardIterator;
      const all = page?.Records ?? [], drained = page && !iterator;
      const records = since === undefined || inbox.position.has(id)
        ? all
        : all.filter(({ ApproximateArrivalTimestamp: time }) => !time || +time >= since);
      if (page) this.#flowing();
      if (records.length > 0 || drained) {
        const position = drained ? DRAINED : records.at(-1)!.SequenceNumber!;
        await inbox.accept(records.length > 0 ? batchOfRecords(records, id) : undefined, { [id]: position });
      }
      if (drained) return;
      const behind = !page || all.length === Limit || !!page.MillisBehindLatest;
      await sleep(inbox.clock, askedAt + (behind ? MIN_POLL_MS : pollInterval) - inbox.clock.elapsed(), signal);
    }
  }

  async #iterator(ShardId: string, since: number | undefined): Promise<string> {
    const ask = async (from: Omit<GetShardIteratorInput, "ShardId">, timeoutMs?: number): Promise<string> => {
      const input = { StreamName: this.#subscription.stream, ShardId, ...from };
      return (await this.#call((api, options) => api.getShardIterator(input, options), timeoutMs)).ShardIterator!;
    };
    const last = this.#inbox.position.get(ShardId);
    if (last) return await ask({ ShardIteratorType: "AFTER_SEQUENCE_NUMBER", StartingSequenceNumber: last });
    try {
      if (since !== undefined) {
        return await ask({ ShardIteratorType: "AT_TIMESTAMP", Timestamp: new Date(since) }, SEEK_TIMEOUT_MS);
      }
    } catch (error) {
      // A time to come is refused, and kinesalite never answers for one that no record has reached. Reading from the
      // start is slower but gives the same rows, since the older records are skipped.
      if (!isKind(error, /InvalidArgument|Timeout/)) throw error;
    }
    return await ask({ ShardIteratorType: "TRIM_HORIZON" });
  }

  /** Waits out throttling, which concerns one shard and must not stop the others. */
  async #call<T>(request: Request<T>, timeoutMs?: number): Promise<T> {
    const { signal } = this.#stop;
    try {
      for (let throttles = 1;; throttles++) {
        try {
          return await this.#client.call(this.#subscription.stream, request, signal, timeoutMs);
        } catch (error) {
          if (!isKind(error, THROTTLED)) throw error;
          if (throttles >= THROTTLES_BEFORE_DEGRADED) {
            this.#throttled.add(request);
            this.#inbox.hindered(error.message);
          }
          await sleep(this.#inbox.clock, backoffMs(throttles + 1), signal);
        }
      }
    } finally {
      if (this.#throttled.delete(request)) this.#reported = false;
    }
  }

  /** Reported once a read has worked, so that a stream that can be listed but not read keeps backing off. */
  #flowing(): void {
    if (this.#reported || this.#throttled.size > 0) return;
    this.#reported = true;
    this.#inbox.subscribed();
  }
}

function isSame(a: Origin, b: Origin): boolean {
  return a.arn === b.arn && a.createdAt === b.createdAt;
}
