/** A `Map` stops everything while it grows, for a time that follows its size. */
const MAX_UNSHARDED = 1 << 17;
const SHARDS = 256;
const ENTRY_BYTES = 64;

/** Shards are uneven on purpose, so that they do not all grow at the same moment. */
function shardOf(key: unknown): number {
  const text = String(key);
  let hash = 0;
  for (let i = 0; i < text.length; i++) hash = Math.imul(hash ^ text.charCodeAt(i), 0x9e3779b1);
  const place = (hash >>> 0) / 2 ** 32;
  return Math.floor(place * (1 + place) / 2 * SHARDS);
}

/** Ids by `Map` key, in maps that stay small enough to grow quickly. */
export class IdMap {
  bytes = 0;
  readonly #first = new Map<unknown, number>();
  #shards: Map<unknown, number>[] | undefined;

  /** The key's id, or -1. */
  find(key: unknown): number {
    return this.#first.get(key) ?? this.#shards?.[shardOf(key)].get(key) ?? -1;
  }

  /** The key must be new. */
  add(key: unknown, id: number): void {
    this.bytes += ENTRY_BYTES + (typeof key === "string" ? key.length : 0);
    if (this.#first.size < MAX_UNSHARDED) this.#first.set(key, id);
    else (this.#shards ??= Array.from({ length: SHARDS }, () => new Map()))[shardOf(key)].set(key, id);
  }
}
