import { quoted, SamovarError } from "../errors.ts";
import type { Int64 } from "../types.ts";
import { divisionByZero } from "./int64.ts";

// The limits of PostgreSQL's numeric.
const MAX_WHOLE_DIGITS = 131_072;
const MAX_SCALE = 16_383;
const MAX_QUOTIENT_SCALE = 1000;
const MIN_QUOTIENT_DIGITS = 16;

/** Decimal notation: a sign, whole digits, fraction digits and an exponent. */
export const NUMERAL = /^([+-]?)(?=\.?\d)(\d*)(?:\.(\d*))?(?:[eE]([+-]?\d+))?$/;

const POWERS_OF_TEN = Array.from({ length: 64 }, (_, exponent) => 10n ** BigInt(exponent));
const SURELY_IN_RANGE = 10n ** 1000n;

/** The exact number `units / 10^scale`. It keeps its scale, so 1.50 prints as written, and follows PostgreSQL's numeric. */
export class Decimal {
  /** `scale` is never negative. */
  constructor(readonly units: bigint, readonly scale: number) {}

  static parse(text: string): Decimal {
    const match = NUMERAL.exec(text.trim());
    if (!match) throw new SamovarError("invalid_value", `Cannot read ${quoted(text)} as a decimal`);
    const [, sign, whole, fraction = "", exponent = "0"] = match;
    const digits = (whole + fraction).replace(/^0+/, "");
    const scale = fraction.length - Number(exponent);
    if (scale > MAX_SCALE || digits.length - scale > MAX_WHOLE_DIGITS) throw tooManyDigits();
    const units = BigInt(`${sign}0${digits}`);
    return scale < 0 ? new Decimal(units * tenTo(-scale), 0) : new Decimal(units, scale);
  }

  static of(value: Int64): Decimal {
    return new Decimal(BigInt(value), 0);
  }

  plus(other: Decimal): Decimal {
    const scale = Math.max(this.scale, other.scale);
    return checked(unitsAt(this, scale) + unitsAt(other, scale), scale);
  }

  minus(other: Decimal): Decimal {
    return this.plus(other.negated());
  }

  times(other: Decimal): Decimal {
    const product = checked(this.units * other.units, this.scale + other.scale);
    return product.scale > MAX_SCALE ? product.round(MAX_SCALE) : product;
  }

  /** Rounded to at least 16 significant digits, and no fewer decimals than either operand. */
  dividedBy(other: Decimal): Decimal {
    if (other.units === 0n) throw divisionByZero();
    const dividend = leadingGroup(this), divisor = leadingGroup(other);
    const weight = dividend.weight - divisor.weight - (dividend.value <= divisor.value ? 1 : 0);
    const scale = Math.min(Math.max(MIN_QUOTIENT_DIGITS - 4 * weight, this.scale, other.scale), MAX_QUOTIENT_SCALE);
    return checked(roundedQuotient(this.units * tenTo(scale + other.scale), other.units * tenTo(this.scale)), scale);
  }

  modulo(other: Decimal): Decimal {
    if (other.units === 0n) throw divisionByZero();
    const scale = Math.max(this.scale, other.scale);
    return new Decimal(unitsAt(this, scale) % unitsAt(other, scale), scale);
  }

  negated(): Decimal {
    return new Decimal(-this.units, this.scale);
  }

  abs(): Decimal {
    return this.units < 0n ? this.negated() : this;
  }

  /** The digits before the point; for a value below 0.1, minus the zeros after it. */
  magnitude(): number {
    return String(magnitude(this.units)).length - this.scale;
  }

  compare(other: Decimal): number {
    const scale = Math.max(this.scale, other.scale);
    const a = unitsAt(this, scale), b = unitsAt(other, scale);
    return a < b ? -1 : a > b ? 1 : 0;
  }

  /** To that many decimals, halves away from zero. A negative scale rounds to tens, hundreds and so on. */
  round(decimals: number): Decimal {
    const scale = Math.min(Math.max(decimals, -MAX_WHOLE_DIGITS - 1), MAX_SCALE);
    if (scale >= this.scale) return new Decimal(unitsAt(this, scale), scale);
    const units = roundedQuotient(this.units, tenTo(this.scale - scale));
    return scale < 0 ? checked(units * tenTo(-scale), 0) : checked(units, scale);
  }

  /** As `round`, but toward zero. */
  truncate(decimals: number): Decimal {
    if (decimals >= this.scale) return this.round(decimals);
    const unit = tenTo(this.scale - Math.max(decimals, -MAX_WHOLE_DIGITS - 1));
    return new Decimal(this.units - this.units % unit, this.scale).round(decimals);
  }

  toNumber(): number {
    return Number(this.toString());
  }

  toString(): string {
    if (this.scale === 0) return String(this.units);
    const digits = String(magnitude(this.units)).padStart(this.scale + 1, "0");
    return `${this.units < 0n ? "-" : ""}${digits.slice(0, -this.scale)}.${digits.slice(-this.scale)}`;
  }

  /** The same text for equal values, whatever their scale. */
  key(): string {
    const text = this.toString();
    if (this.scale === 0) return text;
    let end = text.length;
    while (text[end - 1] === "0") end--;
    return text.slice(0, text[end - 1] === "." ? end - 1 : end);
  }
}

function tenTo(exponent: number): bigint {
  return POWERS_OF_TEN[exponent] ?? 10n ** BigInt(exponent);
}

function magnitude(units: bigint): bigint {
  return units < 0n ? -units : units;
}

function unitsAt(value: Decimal, scale: number): bigint {
  return scale === value.scale ? value.units : value.units * tenTo(scale - value.scale);
}

function roundedQuotient(dividend: bigint, divisor: bigint): bigint {
  const size = (2n * magnitude(dividend) + magnitude(divisor)) / (2n * magnitude(divisor));
  return dividend < 0n === divisor < 0n ? size : -size;
}

/** The first non-zero digit in base 10,000 and its position, from which PostgreSQL picks a quotient's scale. */
function leadingGroup({ units, scale }: Decimal): { weight: number; value: number } {
  if (units === 0n) return { weight: 0, value: 0 };
  const digits = String(magnitude(units));
  const exponent = digits.length - scale - 1;
  const weight = Math.floor(exponent / 4);
  const width = exponent - 4 * weight + 1;
  return { weight, value: Number(digits.slice(0, width).padEnd(width, "0")) };
}

function checked(units: bigint, scale: number): Decimal {
  const size = magnitude(units);
  if (size > SURELY_IN_RANGE && String(size).length - scale > MAX_WHOLE_DIGITS) throw tooManyDigits();
  return new Decimal(units, scale);
}

function tooManyDigits(): SamovarError {
  return new SamovarError(
    "out_of_range",
    `A decimal may have at most ${MAX_WHOLE_DIGITS} digits before the point and ${MAX_SCALE} after it`,
  );
}
