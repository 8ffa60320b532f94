// What a consumer asks of a partition's leader.
import { Buffer } from "node:buffer";
import * as kafka from "@platformatic/kafka";
import { SamovarError } from "../../engine/errors.ts";
import type { Cluster } from "./cluster.ts";
import type { Fetched, Origin } from "./records.ts";
import type { Address } from "./settings.ts";

export const EARLIEST = -2, LATEST = -1;
const READ_COMMITTED = 1, ANY_EPOCH = -1, NO_SESSION = -1, LONGEST_WAIT_MS = 500;

/** A partition that is being read. */
export interface Cursor extends Origin {
  readonly topicId: string;
  next: number;
  /** There is none from a failure until the next look at the cluster. */
  leader?: Address;
  problem?: string;
}

export interface FetchedPartition extends Fetched {
  readonly cursor: Cursor;
  readonly errorCode: number;
  /** The offset after the last record that can be read yet. */
  readonly end: number;
}

export function nameOf({ topic, partition }: Pick<Cursor, "topic" | "partition">): string {
  return `${topic}/${partition}`;
}

/** Waits a moment for records. Topics are named by id where they have one, so that a namesake is never read instead. */
export function fetchRecords(
  cluster: Cluster,
  leader: Address,
  cursors: readonly Cursor[],
  { maxBytes, signal }: { maxBytes: number; signal: AbortSignal },
): Promise<FetchedPartition[]> {
  const byId = cursors.every(({ topicId }) => topicId), { api, createRequest } = byId ? kafka.fetchV13 : kafka.fetchV11;
  const topics = Map.groupBy(cursors, (cursor) => byId ? cursor.topicId : cursor.topic);
  const asked = [...topics].map(([topicId, some]) => ({
    topicId,
    partitions: some.map(({ partition, next }) => ({
      partition,
      currentLeaderEpoch: ANY_EPOCH,
      fetchOffset: BigInt(next),
      lastFetchedEpoch: ANY_EPOCH,
      partitionMaxBytes: Math.ceil(maxBytes / Math.min(cursors.length, 16)),
    })),
  }));
  // Unlike the library's parser, this leaves the records as bytes.
  const parse = (_id: number, _key: number, _version: number, reader: kafka.Reader): FetchedPartition[] => {
    const list = <T>(read: () => T): T[] => reader.readArray(read, byId, byId);
    const failure = reader.skip(4).readInt16();
    if (failure) throw new kafka.ResponseError(api.key, api.version, { "/": [failure, null] }, undefined);
    reader.skip(4);
    return list(() => {
      const some = topics.get(byId ? reader.readUUID() : reader.readString(false))!;
      const byPartition = new Map(some.map((cursor) => [cursor.partition, cursor]));
      return list(() => {
        const cursor = byPartition.get(reader.readInt32())!, errorCode = reader.readInt16();
        const end = Number(reader.skip(8).readInt64());
        reader.skip(8);
        const aborted = list(() => ({ producerId: reader.readInt64(), firstOffset: reader.readInt64() }));
        return { cursor, errorCode, end, aborted, records: reader.skip(4).readNullableBytes(byId) ?? Buffer.alloc(0) };
      });
    }).flat();
  };
  const fetch = kafka.createAPI<Parameters<typeof createRequest>, FetchedPartition[]>(
    api.key,
    api.version,
    createRequest,
    parse,
    byId,
    byId,
  );
  return cluster.call(
    "Cannot fetch",
    leader,
    { signal, lane: "fetch" },
    (connection) => fetch.async(connection, LONGEST_WAIT_MS, 1, maxBytes, READ_COMMITTED, 0, NO_SESSION, asked, [], ""),
  );
}

/** The offset at {@link EARLIEST}, at {@link LATEST}, or of the first record that is dated `time` or later. */
export async function offsetAt(cluster: Cluster, cursor: Cursor, time: number, signal: AbortSignal): Promise<number> {
  const { leader, topic, partition } = cursor;
  if (!leader) throw new SamovarError("unavailable", `Partition ${nameOf(cursor)} has no leader`);
  // The end is asked for first, so that nothing that comes between the two questions is passed over.
  const end = time >= 0 ? await offsetAt(cluster, cursor, LATEST, signal) : 0;
  const partitions = [{ partitionIndex: partition, currentLeaderEpoch: ANY_EPOCH, timestamp: BigInt(time) }];
  const { topics } = await cluster.call(
    `Cannot find where to start in ${nameOf(cursor)}`,
    leader,
    { signal },
    (connection) => kafka.listOffsetsV5.api.async(connection, -1, READ_COMMITTED, [{ name: topic, partitions }]),
  );
  const { offset } = topics[0].partitions[0];
  return offset < 0 ? end : Number(offset);
}
