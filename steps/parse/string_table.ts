import type { JsonText } from "./json_text.ts";

const MAX_ENTRIES = 65_536;
const MAX_BYTES = 4 * 1024 * 1024;
/** Bounds the work for one value, even if values were chosen to collide. */
const MAX_PROBES = 128;
/** A bucket holds a spelling's hash, its start and length in the store, and its code. Length 0 marks an empty one. */
const BUCKET = 4;

/** Finds the dictionary code of a JSON value from its bytes, making a string only the first time that it sees them. */
export class StringTable {
  readonly dictionary: string[] = [];
  /** One string can have several spellings, such as "é" and "\u00e9". */
  readonly #codes = new Map<string, number>();
  #buckets = new Int32Array(64 * BUCKET);
  #entries = 0;
  #store = new Uint8Array(1024);
  #storeView = new DataView(this.#store.buffer);
  #stored = 0;

  /** -1 if the value is new and the table is full. */
  codeOf(text: JsonText, start: number, end: number): number {
    const { view } = text, buckets = this.#buckets, length = end - start;
    const hash = hashOf(view, start, end);
    for (let probe = 0; probe < MAX_PROBES; probe++) {
      const at = (hash + probe) * BUCKET & buckets.length - 1;
      if (buckets[at + 2] === 0) return this.#add(at, hash, text, start, end);
      if (
        buckets[at] === hash && buckets[at + 2] === length &&
        sameBytes(view, start, this.#storeView, buckets[at + 1], length)
      ) return buckets[at + 3];
    }
    return -1;
  }

  #add(bucket: number, hash: number, text: JsonText, start: number, end: number): number {
    const stored = this.#stored + end - start;
    if (this.#entries === MAX_ENTRIES || stored > MAX_BYTES) return -1;
    if (stored + 4 > this.#store.length) {
      const larger = new Uint8Array(2 * stored + 4);
      larger.set(this.#store);
      this.#store = larger;
      this.#storeView = new DataView(this.#store.buffer);
    }
    this.#store.set(text.bytes.subarray(start, end), this.#stored);
    const value = text.decode(start, end);
    const code = this.#codes.get(value) ?? this.dictionary.push(value) - 1;
    this.#codes.set(value, code);
    this.#buckets.set([hash, this.#stored, end - start, code], bucket);
    this.#stored = stored;
    if (++this.#entries * 2 * BUCKET > this.#buckets.length) this.#grow();
    return code;
  }

  #grow(): void {
    const old = this.#buckets, buckets = this.#buckets = new Int32Array(old.length * 2);
    for (let from = 0; from < old.length; from += BUCKET) {
      if (old[from + 2] === 0) continue;
      let to = old[from] * BUCKET & buckets.length - 1;
      while (buckets[to + 2] !== 0) to = to + BUCKET & buckets.length - 1;
      for (let i = 0; i < BUCKET; i++) buckets[to + i] = old[from + i];
    }
  }
}

/** Short enough to stay a small integer when it is scaled to a bucket. */
function hashOf(view: DataView, start: number, end: number): number {
  let hash = 0, at = start;
  for (; end - at > 4; at += 4) hash = mixed(hash ^ view.getInt32(at, true));
  return mixed(mixed(hash ^ view.getInt32(at, true) << 8 * (4 - end + at))) >>> 4;
}

function mixed(word: number): number {
  const product = Math.imul(word, 0x9e3779b1 | 0);
  return product ^ product >>> 15;
}

/** Whether two ranges hold the same bytes. It may read, and ignores, three bytes past each. */
function sameBytes(a: DataView, aStart: number, b: DataView, bStart: number, length: number): boolean {
  let i = 0;
  for (; length - i > 4; i += 4) if (a.getInt32(aStart + i, true) !== b.getInt32(bStart + i, true)) return false;
  return (a.getInt32(aStart + i, true) ^ b.getInt32(bStart + i, true)) << 8 * (4 - length + i) === 0;
}
