// Lets another program do a consumer's reading. Its results come back through a topic of their own.
import { createPrivateKey } from "node:crypto";
import * as kafka from "@platformatic/kafka";
import { rowsOf } from "../../engine/batch.ts";
import { sleep } from "../../engine/clock.ts";
import type { Intake } from "../../engine/endless_step.ts";
import { messageOf, SamovarError } from "../../engine/errors.ts";
import type { Offsets, Relay } from "../../engine/portable.ts";
import { backoffMs } from "../backoff.ts";
import { tlsSettings } from "../tls.ts";
import { unlessAborted } from "../unless_aborted.ts";
import { Cluster, labelOf, type Layout, Refusal } from "./cluster.ts";
import type { FetcherOptions } from "./fetcher.ts";
import { readRecords } from "./records.ts";
import { type Cursor, EARLIEST, fetchRecords, LATEST, offsetAt } from "./requests.ts";
import type { ClusterSettings } from "./settings.ts";

const FETCH_BYTES = 8 * 2 ** 20, ADMIN_MS = 10_000, LOOKS = 50, LOOK_MS = 100;
/** Whatever is not read in time is worked out again, so little need be kept. */
const RETENTION = { "retention.ms": 3_600_000, "segment.ms": 600_000, "retention.bytes": 2 ** 30 };

type Work = (relay: Relay, signal: AbortSignal) => Promise<void>;

/** Stands in for a subscriber's fetcher. */
export class RelayFetcher {
  readonly #stop = new AbortController();
  readonly #topic: string;
  #running?: Promise<void>;
  #failures = 0;

  constructor(
    readonly options: FetcherOptions,
    readonly settings: ClusterSettings,
    readonly intake: Intake,
    readonly work: Work,
  ) {
    this.#topic = `${intake.identity.id}-spark`;
  }

  follow({ topics }: Layout): void {
    const { cursors } = this.options;
    for (const each of cursors) each.leader = topics.find(({ name }) => name === each.topic)?.leaders[each.partition];
    if (cursors.length > 0) this.#running ??= this.#keepWorking();
  }

  async stop(): Promise<void> {
    this.#stop.abort();
    await this.#running;
    if (!this.#running || this.intake.identity.lasting) return;
    await this.options.cluster.callAny(
      `Cannot delete the topic "${this.#topic}"`,
      AbortSignal.timeout(ADMIN_MS),
      (connection) => kafka.deleteTopicsV6.api.async(connection, [{ name: this.#topic }], ADMIN_MS),
    ).catch((error) => this.intake.log("warn", messageOf(error)));
  }

  #hinder(problem?: string): void {
    for (const cursor of this.options.cursors) cursor.problem = problem;
  }

  async #keepWorking(): Promise<void> {
    const { signal } = this.#stop, { clock, log } = this.intake;
    this.#hinder("Spark is starting");
    while (!signal.aborted) {
      try {
        using cluster = new Cluster(this.settings);
        await this.work(await this.#relay(cluster), signal);
      } catch (error) {
        if (signal.aborted) return;
        this.#hinder(messageOf(error));
        log("debug", messageOf(error));
        await sleep(clock, backoffMs(++this.#failures), signal);
      }
    }
  }

  async #relay(cluster: Cluster): Promise<Relay> {
    const { cursors, positions, outOfRange } = this.options, { signal } = this.#stop;
    for (const cursor of cursors) {
      const [first, end] = await Promise.all([EARLIEST, LATEST].map((time) => offsetAt(cluster, cursor, time, signal)));
      if (cursor.next < first || cursor.next > end) await outOfRange(cursor, signal);
    }
    const returns = await this.#returnCursor(cluster);
    const offsets = [...Map.groupBy(cursors, ({ topic }) => topic)]
      .map(([topic, some]) => [topic, Object.fromEntries(some.map(({ partition, next }) => [partition, next]))]);
    return {
      properties: javaProperties(this.settings),
      offsets: Object.fromEntries(offsets),
      returnTopic: this.#topic,
      returned: (signal) => recordsOf(cluster, returns, signal),
      working: () => this.#hinder(),
      deliver: async (delivery, reached: Offsets) => {
        for (const cursor of cursors) cursor.next = reached[cursor.topic][cursor.partition];
        this.#failures = 0;
        await this.intake.accept({ ...delivery, position: positions.of(...cursors) });
        await unlessAborted(this.intake.room() ?? Promise.resolve(), signal);
      },
    };
  }

  /** At the end of the return topic, which is made if need be. */
  async #returnCursor(cluster: Cluster): Promise<Cursor> {
    const name = this.#topic, { signal } = this.#stop;
    for (let look = 0;; look++) {
      const [{ id, leaders: [leader], problem }] = (await cluster.layout([name], signal)).topics;
      const cursor = { topic: name, topicId: id, partition: 0, next: -1, leader };
      try {
        if (leader) return { ...cursor, next: await offsetAt(cluster, cursor, LATEST, signal) };
      } catch (error) {
        if (!(error instanceof Refusal && error.passing)) throw error;
      }
      if (look === LOOKS) throw new SamovarError("unavailable", problem ?? `The topic "${name}" has no leader`);
      if (look === 0 && problem) await createTopic(cluster, name, signal);
      await sleep(this.intake.clock, LOOK_MS, signal);
    }
  }
}

async function createTopic(cluster: Cluster, name: string, signal: AbortSignal): Promise<void> {
  const configs = Object.entries(RETENTION).map(([name, value]) => ({ name, value: String(value) }));
  const topic = { name, numPartitions: 1, replicationFactor: -1, assignments: [], configs };
  await cluster.callAny(
    `Cannot create the topic "${name}", through which Spark's results return`,
    signal,
    (connection) => kafka.createTopicsV7.api.async(connection, [topic], ADMIN_MS, false),
  );
}

async function* recordsOf(cluster: Cluster, cursor: Cursor, signal: AbortSignal): ReturnType<Relay["returned"]> {
  while (true) {
    const [part] = await fetchRecords(cluster, cursor.leader!, [cursor], { maxBytes: FETCH_BYTES, signal });
    if (!part) continue;
    if (part.errorCode) throw new Refusal(`Cannot read the topic "${cursor.topic}"`, part.errorCode);
    const { messages, next } = readRecords(part, cursor, "text");
    cursor.next = next;
    for (const [key, value] of messages ? rowsOf(messages) : []) yield { key: String(key), value: value as Uint8Array };
  }
}

function javaProperties({ brokers, sasl, tls }: ClusterSettings): Record<string, string> {
  const { ca, cert, key } = tls ? tlsSettings(tls, "") : {};
  const inQuotes = (text: string): string => `"${text.replace(/[\\"]/g, "\\$&").replaceAll("\n", "\\n")}"`;
  const module = sasl?.mechanism === "PLAIN" ? "plain.PlainLoginModule" : "scram.ScramLoginModule";
  return {
    "bootstrap.servers": brokers.map((each) =>
      labelOf(each.host.includes(":") ? { ...each, host: `[${each.host}]` } : each)
    )
      .join(),
    "security.protocol": `${sasl ? "SASL_" : ""}${tls ? "SSL" : "PLAINTEXT"}`,
    ...sasl && {
      "sasl.mechanism": sasl.mechanism,
      "sasl.jaas.config": `org.apache.kafka.common.security.${module} required ` +
        `username=${inQuotes(sasl.username)} password=${inQuotes(sasl.password)};`,
    },
    ...ca && { "ssl.truststore.type": "PEM", "ssl.truststore.certificates": ca },
    ...cert && key && {
      "ssl.keystore.type": "PEM",
      "ssl.keystore.certificate.chain": cert,
      "ssl.keystore.key": String(createPrivateKey(key).export({ type: "pkcs8", format: "pem" })),
    },
  };
}
