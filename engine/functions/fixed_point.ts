// Logarithms and powers in binary fixed point. A decimal library takes ten times as long, which stalls a whole batch.
import { Decimal } from "../values/decimal.ts";

export const MAX_BITS = 2048n;
/** The argument is halved this often before the series, and the sum squared as often. */
const HALVINGS = 8n;

let widestLn2: bigint | undefined;

/** Arithmetic on bigints that count units of 2^-`bits`. */
export class FixedPoint {
  readonly #one: bigint;
  readonly #ln2: bigint;

  constructor(readonly bits: bigint) {
    this.#one = 1n << bits;
    this.#ln2 = (widestLn2 ??= lnNearOne(2n << MAX_BITS, MAX_BITS)) >> (MAX_BITS - bits);
  }

  /** Of the value without its sign, which is not zero. */
  ln(value: Decimal): bigint {
    const units = value.abs().units, unit = 10n ** BigInt(value.scale), { bits } = this;
    const twos = BigInt(units.toString(16).length - unit.toString(16).length) * 4n;
    const reduced = (units << (bits - twos)) / unit;
    // A float's logarithm leaves a remainder so near 1 that its series is short.
    const guess = BigInt(Math.round(Math.log(Number(reduced >> (bits - 60n)) / 2 ** 60) * 2 ** 50)) << (bits - 50n);
    return twos * this.#ln2 + guess + lnNearOne(reduced * this.exp(-guess) >> bits, bits);
  }

  exp(value: bigint): bigint {
    const { bits } = this, twos = value / this.#ln2, rest = value - twos * this.#ln2;
    let sum = this.#one;
    for (let term = sum, n = 1n; term !== 0n && term !== -1n; n++) sum += term = (term * rest >> (bits + HALVINGS)) / n;
    for (let i = 0n; i < HALVINGS; i++) sum = sum * sum >> bits;
    return sum << twos;
  }

  toDecimal(value: bigint, scale: number): Decimal {
    return new Decimal((value * 10n ** BigInt(scale) + (this.#one >> 1n)) >> this.bits, scale);
  }
}

/** 2 atanh((x - 1) / (x + 1)). */
function lnNearOne(value: bigint, bits: bigint): bigint {
  const one = 1n << bits, ratio = ((value - one) << bits) / (value + one), square = ratio * ratio >> bits;
  let sum = 0n;
  for (let power = ratio, n = 1n; power !== 0n && power !== -1n; power = power * square >> bits, n += 2n) {
    sum += power / n;
  }
  return 2n * sum;
}
