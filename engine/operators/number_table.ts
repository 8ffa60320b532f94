const double = new Float64Array(1);
const words = new Int32Array(double.buffer);

function hash(key: number): number {
  double[0] = key + 0;
  const mixed = Math.imul(words[1] ^ (words[1] >>> 13) ^ Math.imul(words[0], 0x85ebca6b), 0x9e3779b1);
  return Math.imul(mixed ^ (mixed >>> 15), 0xc2b2ae35);
}

/** Where the key is, or else the empty slot where it belongs. */
function slotOf(slots: Float64Array, key: number): number {
  const mask = slots.length - 1;
  let at = (hash(key) >>> (Math.clz32(mask) + 1)) << 1;
  while (slots[at + 1] !== 0 && slots[at] !== key) at = (at + 2) & mask;
  return at;
}

/** Enough that the old slots are empty long before the table grows again. */
const SLOTS_MOVED_PER_KEY = 16;

/** An open-addressing map from doubles, NaN excepted, to ids. It grows a little with each new key, never all at once. */
export class NumberTable {
  size = 0;
  /** Each slot is a key and then its id plus 1, side by side so that a probe touches memory once. */
  #slots: Float64Array = new Float64Array(8);
  /** The slots before the last growth, until all have been moved. */
  #old: Float64Array | undefined;
  #moved = 0;
  #larger: Float64Array | undefined;

  get bytes(): number {
    return this.#slots.byteLength + ((this.#old ?? this.#larger)?.byteLength ?? 0);
  }

  /** The key's id, or -1. */
  find(key: number): number {
    const id = (this.#slots[slotOf(this.#slots, key) + 1] - 1) | 0;
    return id < 0 ? this.#findOld(key) : id;
  }

  /** The key's id, which becomes `next` if it has none. */
  idOf(key: number, next: number): number {
    const slots = this.#slots, at = slotOf(slots, key);
    const id = slots[at + 1] !== 0 ? (slots[at + 1] - 1) | 0 : this.#findOld(key);
    if (id >= 0) return id;
    slots[at] = key;
    slots[at + 1] = next + 1;
    if (this.#old) this.#moveSome(this.#old);
    const room = slots.length / 4 - ++this.size;
    if (room < slots.length / 64) this.#prepareGrowth(room);
    return next;
  }

  /** Each key and its id, some perhaps twice. */
  *entries(): Generator<[key: number, id: number]> {
    for (const slots of [this.#slots, this.#old ?? []]) {
      for (let at = 0; at < slots.length; at += 2) if (slots[at + 1] !== 0) yield [slots[at], slots[at + 1] - 1];
    }
  }

  /** Writes to each page of the larger slots in good time, because the first write to a page is slow. */
  #prepareGrowth(room: number): void {
    const { length } = this.#slots;
    const larger = this.#larger ??= new Float64Array(length * (length < 1 << 16 ? 4 : 2));
    larger[room * 128] = 0;
    if (room > 0) return;
    [this.#old, this.#slots, this.#larger] = [this.#slots, larger, undefined];
    this.#moved = 0;
  }

  #findOld(key: number): number {
    return this.#old ? (this.#old[slotOf(this.#old, key) + 1] - 1) | 0 : -1;
  }

  #moveSome(old: Float64Array): void {
    const slots = this.#slots, end = Math.min(this.#moved + 2 * SLOTS_MOVED_PER_KEY, old.length);
    for (let from = this.#moved; from < end; from += 2) {
      if (old[from + 1] === 0) continue;
      const to = slotOf(slots, old[from]);
      slots[to] = old[from];
      slots[to + 1] = old[from + 1];
    }
    this.#moved = end;
    if (end === old.length) this.#old = undefined;
  }
}
