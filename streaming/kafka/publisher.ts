import type { Buffer } from "node:buffer";
import * as kafka from "@platformatic/kafka";
import { sleep, systemClock } from "../../engine/clock.ts";
import { SamovarError } from "../../engine/errors.ts";
import { backoffMs } from "../backoff.ts";
import { Cluster, Refusal, type Topic } from "./cluster.ts";
import type { Address, ClusterSettings } from "./settings.ts";

const ALL_REPLICAS = -1, REPLICATION_MS = 15_000;
/** Half of what a topic takes by default. */
const REQUEST_BYTES = 512 * 1024;
const RECORD_OVERHEAD = 20;
const LAYOUT_KEPT_MS = 30_000;
/** For a leader that moves, or a topic that is being created. */
const ATTEMPTS = 6;
const NEVER_TAKEN = ["MESSAGE_TOO_LARGE", "RECORD_LIST_TOO_LARGE", "INVALID_RECORD", "INVALID_TOPIC_EXCEPTION"];

export interface OutgoingRecord {
  readonly topic: string;
  readonly key: Buffer | null;
  readonly value: Buffer | null;
  readonly headers: readonly (readonly [Buffer, Buffer | null])[];
}

export function sizeOf({ key, value, headers }: OutgoingRecord): number {
  const headerBytes = headers.reduce((sum, [name, text]) => sum + name.length + (text?.length ?? 0), 0);
  return (key?.length ?? 0) + (value?.length ?? 0) + headerBytes + RECORD_OVERHEAD;
}

/** The hash by which Kafka's Java client picks a key's partition. The library's takes quadratic time. */
export function hashOf(key: Buffer): number {
  const mix = (word: number): number => Math.imul(word, 0x5bd1e995), rest = key.length % 4, whole = key.length - rest;
  let hash = 0x9747b28c ^ key.length;
  for (let at = 0; at < whole; at += 4) {
    const word = mix(key.readInt32LE(at));
    hash = mix(hash) ^ mix(word ^ (word >>> 24));
  }
  if (rest) hash = mix(hash ^ key.readUIntLE(whole, rest));
  hash = mix(hash ^ (hash >>> 13));
  return (hash ^ (hash >>> 15)) & 0x7fffffff;
}

interface Route {
  readonly topic: string;
  readonly partition: number;
  readonly signal: AbortSignal;
  /** Why Kafka will never take these. */
  readonly refused: Map<OutgoingRecord, string>;
}

/** Sends records in order. A partition has one request under way at a time, so a retry cannot overtake. */
export class Publisher implements AsyncDisposable {
  readonly #cluster: Cluster;
  readonly #compression: kafka.CompressionAlgorithmValue;
  readonly #topics = new Map<string, Topic>();
  #lookedAt = 0;
  #queue: Promise<unknown> = Promise.resolve();
  /** Picks the partition of a batch's records that have no key. */
  #turn = Math.floor(Math.random() * 2 ** 20);

  constructor(settings: ClusterSettings, compression: kafka.CompressionAlgorithmValue) {
    this.#cluster = new Cluster(settings);
    this.#compression = compression;
  }

  /** Resolves once all replicas in sync have the records, with the reasons for those that can never be taken. */
  publish(records: readonly OutgoingRecord[], signal: AbortSignal): Promise<Map<OutgoingRecord, string>> {
    const published = this.#queue.then(() => this.#publish(records, signal));
    this.#queue = published.catch(() => this.#topics.clear());
    return published;
  }

  [Symbol.asyncDispose](): Promise<void> {
    return Promise.resolve(this.#cluster[Symbol.dispose]());
  }

  async #publish(records: readonly OutgoingRecord[], signal: AbortSignal): Promise<Map<OutgoingRecord, string>> {
    if (systemClock.elapsed() - this.#lookedAt > LAYOUT_KEPT_MS) {
      this.#topics.clear();
      this.#lookedAt = systemClock.elapsed();
    }
    const refused = new Map<OutgoingRecord, string>(), turn = this.#turn++, shares: [Route, OutgoingRecord[]][] = [];
    // Every topic is found before anything is sent, so that a missing one causes no repeats.
    for (const [topic, some] of Map.groupBy(records, (record) => record.topic)) {
      const { length } = (await this.#topic(topic, signal)).leaders;
      for (const [partition, share] of Map.groupBy(some, ({ key }) => (key ? hashOf(key) : turn) % length)) {
        shares.push([{ topic, partition, signal, refused }, share]);
      }
    }
    const outcomes = await Promise.allSettled(shares.map(async ([route, share]) => {
      for (const chunk of chunksOf(share)) await this.#send(route, chunk);
    }));
    for (const outcome of outcomes) if (outcome.status === "rejected") throw outcome.reason;
    return refused;
  }

  async #send(route: Route, records: readonly OutgoingRecord[]): Promise<void> {
    const { topic, partition, signal, refused } = route;
    for (let attempt = 1;; attempt++) {
      try {
        const leader = (await this.#topic(topic, signal)).leaders[partition];
        if (leader) return await this.#produce(leader, route, records);
        throw new Refusal(`Cannot send to ${topic}/${partition}`, kafka.protocolErrors.LEADER_NOT_AVAILABLE.code);
      } catch (error) {
        if (!(error instanceof Refusal)) throw error;
        if (NEVER_TAKEN.includes(error.id)) {
          if (records.length === 1) return void refused.set(records[0], error.message);
          // Kafka takes all of a request or none of it.
          await this.#send(route, records.slice(0, records.length >> 1));
          return await this.#send(route, records.slice(records.length >> 1));
        }
        if (!error.passing || attempt === ATTEMPTS) throw error;
        this.#topics.delete(topic);
        await sleep(systemClock, backoffMs(attempt), signal);
      }
    }
  }

  async #produce(
    leader: Address,
    { topic, partition, signal }: Route,
    records: readonly OutgoingRecord[],
  ): Promise<void> {
    // The library writes null as Kafka's null, though its types do not say so.
    const messages = records.map(({ key, value, headers }) =>
      ({ topic, partition, key, value, headers: new Map(headers) }) as kafka.MessageRecord
    );
    await this.#cluster.call(
      `Cannot send to ${topic}/${partition}`,
      leader,
      { signal },
      (connection) =>
        kafka.produceV8.api.async(connection, ALL_REPLICAS, REPLICATION_MS, messages, {
          compression: this.#compression,
        }),
    );
  }

  async #topic(name: string, signal: AbortSignal): Promise<Topic> {
    for (let attempt = 1;; attempt++) {
      const topic = this.#topics.get(name) ?? (await this.#cluster.layout([name], signal, true)).topics[0];
      if (topic.leaders.length) {
        this.#topics.set(name, topic);
        return topic;
      }
      if (attempt === ATTEMPTS) {
        throw new SamovarError("unavailable", topic.problem ?? `Topic "${name}" has no partitions`);
      }
      await sleep(systemClock, backoffMs(attempt), signal);
    }
  }
}

function* chunksOf(records: readonly OutgoingRecord[]): Generator<OutgoingRecord[]> {
  for (let start = 0, end = 0; start < records.length; start = end) {
    let bytes = sizeOf(records[end++]);
    while (end < records.length && (bytes += sizeOf(records[end])) <= REQUEST_BYTES) end++;
    yield records.slice(start, end);
  }
}
