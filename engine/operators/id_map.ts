import { NumberTable } from "./number_table.ts";

/** A `Map` stops everything while it grows, and a large one is slow to find that a key is new. */
const MAX_MAPPED = 1 << 16;
const PAGE_BITS = 12;
const ENTRY_BYTES = 48;

/** Unknown to whoever writes the data, who then cannot make keys collide. */
const SEED = Math.random() * 2 ** 32 | 0;

function fingerprint(key: unknown): number {
  const text = String(key);
  let high = SEED, low = ~SEED;
  for (let i = 0; i < text.length; i++) {
    const unit = text.charCodeAt(i);
    high = Math.imul(high ^ high >>> 15 ^ unit, 0x9e3779b1);
    low = Math.imul(low ^ low >>> 13 ^ unit, 0x85ebca6b);
  }
  return (high >>> 12) * 2 ** 32 + (low >>> 0);
}

/** Ids by `Map` key. Once there are many, further keys are found by their fingerprints. */
export class IdMap {
  readonly #first = new Map<unknown, number>();
  /** A key whose fingerprint is taken has the next free one. */
  #rest: NumberTable | undefined;
  /** The further keys, by id. */
  readonly #pages: unknown[][] = [];
  #keyBytes = 0;

  get bytes(): number {
    return this.#keyBytes + (this.#rest?.bytes ?? 0);
  }

  /** The key's id, or -1. */
  find(key: unknown): number {
    const mapped = this.#first.get(key);
    if (mapped !== undefined || !this.#rest) return mapped ?? -1;
    for (let print = fingerprint(key);; print++) {
      const id = this.#rest.find(print);
      if (id < 0 || Object.is(this.#pages[id >> PAGE_BITS][id % 2 ** PAGE_BITS], key)) return id;
    }
  }

  /** Both must be new. */
  add(key: unknown, id: number): void {
    this.#keyBytes += ENTRY_BYTES + (typeof key === "string" ? key.length : 0);
    if (this.#first.size < MAX_MAPPED) return void this.#first.set(key, id);
    const rest = this.#rest ??= new NumberTable();
    for (let print = fingerprint(key); rest.idOf(print, id) !== id; print++);
    (this.#pages[id >> PAGE_BITS] ??= new Array(2 ** PAGE_BITS))[id % 2 ** PAGE_BITS] = key;
  }
}
