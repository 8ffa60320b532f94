const double = new Float64Array(1);
const words = new Int32Array(double.buffer);

function hash(key: number): number {
  double[0] = key + 0;
  const mixed = Math.imul(words[1] ^ (words[1] >>> 13) ^ Math.imul(words[0], 0x85ebca6b), 0x9e3779b1);
  return Math.imul(mixed ^ (mixed >>> 15), 0xc2b2ae35);
}

/** An open-addressing map from doubles, NaN excepted, to ids. */
export class NumberTable {
  /** Each slot is a key and then its id plus 1, side by side so that a probe touches memory once. */
  #slots = new Float64Array(8);
  #shift = 30;
  #size = 0;

  /** The key's id, which becomes `next` if it has none. */
  idOf(key: number, next: number): number {
    const slots = this.#slots, mask = slots.length - 1;
    let at = (hash(key) >>> this.#shift) << 1;
    for (; slots[at + 1] !== 0; at = (at + 2) & mask) if (slots[at] === key) return (slots[at + 1] - 1) | 0;
    slots[at] = key;
    slots[at + 1] = next + 1;
    if (++this.#size * 4 > mask) this.#grow();
    return next;
  }

  #grow(): void {
    const old = this.#slots, doublings = old.length < 1 << 16 ? 2 : 1;
    this.#slots = new Float64Array(old.length << doublings);
    this.#shift -= doublings;
    this.#size = 0;
    for (let at = 0; at < old.length; at += 2) if (old[at + 1] !== 0) this.idOf(old[at], (old[at + 1] - 1) | 0);
  }
}
