// The library gives the connections, SASL, the requests and the codecs. Its own consumer is not used: it makes several
// objects and bigints for each record, and decides by itself where a partition resumes.
import * as kafka from "@platformatic/kafka";
import { SamovarError } from "../../engine/errors.ts";
import { tlsSettings } from "../tls.ts";
import type { Address, ClusterSettings } from "./settings.ts";

const CONNECT_MS = 10_000;
const ANSWER_MS = 20_000;
const LONGEST_ANSWER_MS = 600_000;
const NO_TOPIC_ID = /^[0-]*$/;

export interface Topic {
  readonly name: string;
  /** It differs once the topic is deleted and made again. Empty before Kafka 3.1. */
  readonly id: string;
  /** By partition; a partition may have no leader for a while. */
  readonly leaders: readonly (Address | undefined)[];
  /** Why it has no partitions. */
  readonly problem?: string;
  /** It may well have some, but they cannot be seen. */
  readonly unreadable: boolean;
}

export interface Layout {
  readonly clusterId: string;
  readonly topics: readonly Topic[];
}

export interface CallOptions {
  readonly signal: AbortSignal;
  /** A broker answers a connection's requests in turn, so those that it holds back need a connection of their own. */
  readonly lane?: string;
  /** The answer may take minutes. */
  readonly patient?: boolean;
}

/** The broker answered, with an error. */
export class Refusal extends SamovarError {
  /** Kafka's name for it, such as `NOT_COORDINATOR`. */
  readonly id: string;
  /** It may pass by itself. */
  readonly passing: boolean;
  readonly response: unknown;

  constructor(what: string, errorCode: number, response?: unknown) {
    const error = kafka.protocolErrors[kafka.protocolErrorsCodesById[errorCode]];
    super("unavailable", `${what}: ${error ? `${error.message} (${error.id})` : `Kafka error ${errorCode}`}`);
    this.id = error?.id ?? "";
    this.passing = error?.canRetry ?? false;
    this.response = response;
  }
}

/** The answer of a refused request, for one whose parts each have their own error code. */
export function despiteRefusal<Response>(error: unknown): Response {
  if (error instanceof Refusal) return error.response as Response;
  throw error;
}

export function labelOf({ host, port }: Address): string {
  return `${host}:${port}`;
}

/** Connections to the brokers of one cluster, each opened when it is first needed and again once it is lost. */
export class Cluster implements Disposable {
  readonly #settings: ClusterSettings;
  readonly #links = new Map<string, { connection: kafka.Connection; ready: Promise<void> }>();
  /** Whom to ask for the layout, the last one that answered first. */
  #known: readonly Address[];
  #hasTopicIds?: boolean;

  constructor(settings: ClusterSettings) {
    this.#settings = settings;
    this.#known = settings.brokers;
  }

  /** Makes one request. `what` starts the message of a {@link Refusal}. */
  async call<Response>(
    what: string,
    address: Address,
    { signal, lane = "", patient }: CallOptions,
    request: (connection: kafka.Connection) => Promise<Response>,
  ): Promise<Response> {
    signal.throwIfAborted();
    const key = `${lane} ${labelOf(address)}`, link = this.#links.get(key) ?? this.#connect(key, address);
    const { promise: givenUp, reject } = Promise.withResolvers<never>(), abort = (): void => reject(signal.reason);
    const timer = setTimeout(() => reject(new Error("It does not answer")), patient ? LONGEST_ANSWER_MS : ANSWER_MS);
    signal.addEventListener("abort", abort);
    try {
      return await Promise.race([link.ready.then(() => request(link.connection)), givenUp]);
    } catch (error) {
      if (error instanceof kafka.ResponseError) throw new Refusal(what, error.errors.at(-1).apiCode, error.response);
      // An answer that is still owed would hold up the next request.
      this.#drop(key, link.connection);
      signal.throwIfAborted();
      throw new SamovarError("unavailable", `Cannot reach Kafka at ${labelOf(address)}: ${this.#explain(error)}`);
    } finally {
      clearTimeout(timer);
      signal.removeEventListener("abort", abort);
    }
  }

  /** Makes a request that any broker can answer. */
  async callAny<Response>(
    what: string,
    signal: AbortSignal,
    request: (connection: kafka.Connection) => Promise<Response>,
  ): Promise<Response> {
    let failure: unknown;
    for (const address of this.#known) {
      try {
        return await this.call(what, address, { signal }, request);
      } catch (error) {
        if (error instanceof Refusal || signal.aborted) throw error;
        failure ??= error;
        this.#known = [...this.#known.filter((other) => other !== address), address];
      }
    }
    throw failure;
  }

  /** These topics as they are now. With `create`, a cluster that is set to do so creates the missing ones. */
  async layout(names: readonly string[], signal: AbortSignal, create = false): Promise<Layout> {
    const { brokers, clusterId, topics } = await this.callAny("Cannot list topics", signal, async (connection) => {
      this.#hasTopicIds ??= (await kafka.apiVersionsV1.api.async(connection, "", "")).apiKeys
        .some(({ apiKey, maxVersion }) => apiKey === kafka.fetchV13.api.key && maxVersion >= 13);
      return (this.#hasTopicIds ? kafka.metadataV12 : kafka.metadataV9).api.async(
        connection,
        [...names],
        create,
        false,
      );
    }).catch(despiteRefusal<kafka.metadataV12.MetadataResponse>);
    const nodes = new Map(brokers.map(({ nodeId, host, port }) => [nodeId, { host, port }]));
    const known = [this.#known[0], ...this.#settings.brokers, ...nodes.values()];
    this.#known = [...new Map(known.map((address) => [labelOf(address), address])).values()];
    return {
      clusterId: clusterId ?? "",
      topics: topics.map(({ name, topicId, partitions, errorCode }): Topic => ({
        name: name!,
        id: NO_TOPIC_ID.test(topicId) ? "" : topicId,
        leaders: partitions.toSorted((a, b) => a.partitionIndex - b.partitionIndex)
          .map(({ leaderId }) => nodes.get(leaderId)),
        problem: errorCode ? new Refusal(`Topic "${name}"`, errorCode).message : undefined,
        unreadable: errorCode !== 0 && errorCode !== kafka.protocolErrors.UNKNOWN_TOPIC_OR_PARTITION.code,
      })).sort((a, b) => a.name < b.name ? -1 : 1),
    };
  }

  [Symbol.dispose](): void {
    for (const [key, { connection }] of this.#links) this.#drop(key, connection);
  }

  #connect(key: string, { host, port }: Address): { connection: kafka.Connection; ready: Promise<void> } {
    const { tls, sasl } = this.#settings;
    const connection = new kafka.Connection("samovar", {
      tls: tls && tlsSettings(tls, host),
      sasl,
      connectTimeout: CONNECT_MS,
      requestTimeout: LONGEST_ANSWER_MS,
    });
    // Not at once, so that the library's own listeners hear the true cause first.
    const drop = (): void => queueMicrotask(() => this.#drop(key, connection));
    connection.on("error", drop).on("close", drop);
    const link = { connection, ready: connection.connect(host, port) as Promise<void> };
    this.#links.set(key, link);
    return link;
  }

  #drop(key: string, connection: kafka.Connection): void {
    if (this.#links.get(key)?.connection !== connection) return;
    this.#links.delete(key);
    // `close` stops the library's timers, but would wait for a silent peer. The error ends an attempt to connect.
    connection.emit("error", new Error("Connection closed"));
    connection.close(() => {});
    connection.socket?.on("error", () => {}).destroy();
  }

  #explain(error: unknown): string {
    const chain: Error[] = [];
    for (let link = error; link instanceof Error; link = link.cause ?? (link as AggregateError).errors?.[0]) {
      chain.push(link);
    }
    const reason = chain.at(-1)?.message ?? String(error), { sasl, tls } = this.#settings;
    if (chain.some((link) => link instanceof kafka.AuthenticationError)) {
      return `It refused the login by ${sasl?.mechanism}: ${reason}`;
    }
    return /closed|reset/i.test(reason) && !(sasl && tls) ? `${reason} (it is down, or needs a login or TLS)` : reason;
  }
}
