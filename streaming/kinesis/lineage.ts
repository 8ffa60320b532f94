import type { Shard } from "@aws-sdk/client-kinesis";

/** A shard's position once it is closed and read to its end. Before that, it is the last sequence number read. */
export const DRAINED = "drained";

type Positions = ReadonlyMap<string, string>;

function parentsOf({ ParentShardId, AdjacentParentShardId }: Shard): string[] {
  return [ParentShardId, AdjacentParentShardId].filter((id) => id !== undefined);
}

/** The shards to read now: those not drained, whose parents are drained or have expired from the list. */
export function readableShards(shards: readonly Shard[], positions: Positions): string[] {
  const unread = new Set(shards.map((shard) => shard.ShardId!).filter((id) => positions.get(id) !== DRAINED));
  return shards.filter((shard) => unread.has(shard.ShardId!) && !parentsOf(shard).some((id) => unread.has(id)))
    .map((shard) => shard.ShardId!);
}

/** Whether some drained shard's children are not listed yet, as happens while a stream is being resharded. */
export function awaitsChildren(shards: readonly Shard[], positions: Positions): boolean {
  const parents = new Set(shards.flatMap(parentsOf));
  return shards.some(({ ShardId: id }) => positions.get(id!) === DRAINED && !parents.has(id!));
}
