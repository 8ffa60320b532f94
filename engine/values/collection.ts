import type { Work } from "../pacer.ts";
import type { Value } from "../types.ts";

/** A value, or for an ordered aggregate a row of them. */
export type Item = Value | readonly Value[];

/** Another collection as it was when it had that many entries. */
class Prefix {
  constructor(readonly collection: Collection, readonly length: number) {}
}

const ENTRIES_PER_TURN = 8192;

let retained = 0;

/** Notes that an aggregate's state has grown outside its slots. */
export function retain(bytes: number): void {
  retained += bytes;
}

/** All that has been noted so far. The difference across synchronous work is what that work retained. */
export function retainedBytes(): number {
  return retained;
}

/**
 * The values of one group, for an aggregate that needs them all. It only ever grows, so it and a length are a snapshot
 * that later rows do not change, and that another collection can take in without copying.
 */
export class Collection {
  readonly #entries: (Item | Prefix)[] = [];
  /** An estimate of the memory that the items take. */
  bytes = 0;

  constructor() {
    this.#grow(192);
  }

  /** Returns the new length. */
  add(item: Item): number {
    this.#grow(bytesOf(item));
    return this.#entries.push(item);
  }

  /** Returns the new length. */
  include(other: Collection, length: number): number {
    this.bytes += other.bytes;
    return this.#entries.push(new Prefix(other, length));
  }

  /** A copy of the items that it had at that length, in order. */
  *items(length: number): Work<Item[]> {
    const items: Item[] = [], open = [{ entries: this.#entries, next: 0, length }];
    for (let steps = 0; open.length > 0; steps++) {
      if (steps % ENTRIES_PER_TURN === 0) yield;
      const reading = open[open.length - 1];
      if (reading.next === reading.length) {
        open.pop();
        continue;
      }
      const entry = reading.entries[reading.next++];
      if (entry instanceof Prefix) open.push({ entries: entry.collection.#entries, next: 0, length: entry.length });
      else items.push(entry);
    }
    return items;
  }

  #grow(bytes: number): void {
    this.bytes += bytes;
    retain(bytes);
  }
}

function bytesOf(item: Item): number {
  if (typeof item === "string") return 24 + 2 * item.length;
  if (item === null || typeof item !== "object") return 24;
  if (Array.isArray(item)) return item.reduce((total, value) => total + bytesOf(value), 40);
  return item instanceof Uint8Array ? 96 + item.length : 72;
}
