import type { Value } from "../types.ts";

/** A value, or for an ordered aggregate a row of them. */
export type Item = Value | readonly Value[];

/**
 * The values of one group, for an aggregate that needs them all. It only ever grows, so it and a length are a snapshot
 * that later rows do not change.
 */
export class Collection {
  readonly items: Item[] = [];
  /** An estimate of the memory that the items take. */
  bytes = 64;

  /** Returns the bytes that the item adds. */
  add(item: Item): number {
    const bytes = bytesOf(item);
    this.items.push(item);
    this.bytes += bytes;
    return bytes;
  }

  addFirst(length: number, other: Collection): void {
    for (let i = 0; i < length; i++) this.add(other.items[i]);
  }
}

function bytesOf(item: Item): number {
  if (typeof item === "string") return 24 + 2 * item.length;
  if (item === null || typeof item !== "object") return 12;
  if (Array.isArray(item)) return item.reduce((total, value) => total + bytesOf(value), 40);
  return item instanceof Uint8Array ? 96 + item.length : 72;
}
