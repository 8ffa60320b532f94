import * as kafka from "@platformatic/kafka";
import { type Cluster, Refusal, type Topic } from "./cluster.ts";
import { type Cursor, nameOf } from "./requests.ts";
import type { Address } from "./settings.ts";

const REBALANCE_MS = 60_000;
const ASSIGNOR = "roundrobin";
const REJOIN = ["MEMBER_ID_REQUIRED", "REBALANCE_IN_PROGRESS", "ILLEGAL_GENERATION", "UNKNOWN_MEMBER_ID"];

export type Share = readonly { readonly topic: string; readonly partitions: readonly number[] }[];

export interface GroupSettings {
  readonly name: string;
  /** With it, a member that was killed takes its own place again without waiting for its session to end. */
  readonly instanceId: string;
  readonly topics: readonly string[];
  readonly sessionMs: number;
}

export function callsForRejoin(error: unknown): error is Refusal {
  return error instanceof Refusal && REJOIN.includes(error.id);
}

/** Deals the partitions to the members that subscribe to them, in turn. */
export function deal(topics: readonly Topic[], subscriptions: readonly (readonly string[])[]): Share[] {
  const hands = subscriptions.map((): { topic: string; partition: number }[] => []);
  let turn = 0;
  for (const { name: topic, leaders } of topics) {
    const takers = hands.filter((_, member) => subscriptions[member].includes(topic));
    leaders.forEach((_, partition) => takers[turn++ % takers.length].push({ topic, partition }));
  }
  return hands.map((hand) =>
    [...Map.groupBy(hand, ({ topic }) => topic)]
      .map(([topic, some]) => ({ topic, partitions: some.map(({ partition }) => partition) }))
  );
}

/** One member of a consumer group, by the classic protocol. */
export class Group {
  readonly #cluster: Cluster;
  readonly #settings: GroupSettings;
  #coordinator?: Address;
  #memberId = "";
  #generation = -1;

  constructor(cluster: Cluster, settings: GroupSettings) {
    this.#cluster = cluster;
    this.#settings = settings;
  }

  /** Has the partitions dealt afresh, and gives this member's. */
  async join(signal: AbortSignal): Promise<Share> {
    const { name } = this.#settings;
    this.#coordinator ??= (await this.#cluster.callAny(
      `Group "${name}"`,
      signal,
      (connection) => kafka.findCoordinatorV2.api.async(connection, 0, [name]),
    )).coordinators[0];
    while (true) {
      try {
        const share = await this.#tryJoin(signal);
        if (share) return share;
      } catch (error) {
        if (!callsForRejoin(error)) throw error;
        if (error.id === "UNKNOWN_MEMBER_ID") this.#memberId = "";
        if (error.id === "MEMBER_ID_REQUIRED") this.#memberId = (error.response as { memberId: string }).memberId;
      }
    }
  }

  async heartbeat(signal: AbortSignal): Promise<void> {
    await this.#call(signal, (connection) => kafka.heartbeatV3.api.async(connection, ...this.#member()));
  }

  /** The group's offsets by partition name, except those that were committed for an earlier topic of the same name. */
  async committed(cursors: readonly Cursor[], signal: AbortSignal): Promise<Map<string, number>> {
    const asked = Map.groupBy(cursors, ({ topic }) => topic);
    const topics = [...asked].map(([name, some]) => ({ name, partitionIndexes: some.map((each) => each.partition) }));
    const answer = await this.#call(
      signal,
      (connection) => kafka.offsetFetchV5.api.async(connection, [{ groupId: this.#settings.name, topics }], false),
    );
    return new Map(answer.topics.flatMap(({ name: topic, partitions }) =>
      partitions
        .filter(({ committedOffset, metadata }) =>
          committedOffset >= 0 && (!metadata?.startsWith(note("")) || metadata === note(asked.get(topic)![0].topicId))
        )
        .map((each) => [nameOf({ topic, partition: each.partitionIndex }), Number(each.committedOffset)] as const)
    ));
  }

  /** Commits each cursor's `next`. */
  async commit(cursors: readonly Cursor[], signal: AbortSignal): Promise<void> {
    if (cursors.length === 0) return;
    const topics = [...Map.groupBy(cursors, ({ topic }) => topic)].map(([name, some]) => ({
      name,
      partitions: some.map(({ partition, next, topicId }) => ({
        partitionIndex: partition,
        committedOffset: BigInt(next),
        committedLeaderEpoch: -1,
        committedMetadata: note(topicId),
      })),
    }));
    await this.#call(signal, (connection) => kafka.offsetCommitV7.api.async(connection, ...this.#member(), topics));
  }

  /** Lets the others take over at once. */
  async leave(signal: AbortSignal): Promise<void> {
    if (!this.#coordinator) return;
    const [name, , memberId, groupInstanceId] = this.#member();
    await this.#call(
      signal,
      (connection) => kafka.leaveGroupV3.api.async(connection, name, [{ memberId, groupInstanceId }]),
    );
  }

  async #tryJoin(signal: AbortSignal): Promise<Share | undefined> {
    const { name, instanceId, topics, sessionMs } = this.#settings, first = this.#memberId === "";
    // The coordinator starts a rebalance for a follower only if its subscription has changed.
    const metadata = kafka.encodeConsumerProtocolSubscription({
      version: 0,
      topics: [...topics],
      userData: crypto.randomUUID(),
    });
    const joined = await this.#call(
      signal,
      (connection) =>
        kafka.joinGroupV5.api.async(connection, name, sessionMs, REBALANCE_MS, this.#memberId, instanceId, "consumer", [
          { name: ASSIGNOR, metadata },
        ]),
      true,
    );
    this.#memberId = joined.memberId;
    this.#generation = joined.generationId;
    // A returning instance is handed its old share, though its topics or their partitions may have changed meanwhile.
    if (first && joined.leader !== joined.memberId) return undefined;
    const assignments = await this.#assign(joined.members, signal);
    const { assignment } = await this.#call(
      signal,
      (connection) => kafka.syncGroupV3.api.async(connection, ...this.#member(), null, null, assignments),
      true,
    );
    return kafka.decodeConsumerProtocolAssignment(assignment).assignedPartitions;
  }

  /** Only the leader is told who the members are. */
  async #assign(
    members: readonly kafka.joinGroupV5.JoinGroupResponseMember[],
    signal: AbortSignal,
  ): Promise<kafka.syncGroupV3.SyncGroupRequestAssignment[]> {
    if (members.length === 0) return [];
    // In a steady order, so that the same members get the same shares.
    const sorted = members.toSorted((a, b) =>
      (a.groupInstanceId ?? a.memberId) < (b.groupInstanceId ?? b.memberId) ? -1 : 1
    );
    const subscriptions = sorted.map(({ metadata }) => kafka.decodeConsumerProtocolSubscription(metadata).topics);
    const { topics } = await this.#cluster.layout([...new Set(subscriptions.flat())], signal);
    return deal(topics, subscriptions).map((share, i) => ({
      memberId: sorted[i].memberId,
      assignment: kafka.encodeConsumerProtocolAssignment({
        version: 0,
        assignedPartitions: share.map(({ topic, partitions }) => ({ topic, partitions: [...partitions] })),
      }),
    }));
  }

  #member(): [group: string, generation: number, memberId: string, instanceId: string] {
    return [this.#settings.name, this.#generation, this.#memberId, this.#settings.instanceId];
  }

  #call<Response>(
    signal: AbortSignal,
    request: (connection: kafka.Connection) => Promise<Response>,
    patient = false,
  ): Promise<Response> {
    const what = `Group "${this.#settings.name}"`;
    return this.#cluster.call(what, this.#coordinator!, { signal, lane: "group", patient }, request);
  }
}

/** What is written beside a committed offset. */
function note(topicId: string): string {
  return `samovar 1 ${topicId}`;
}
