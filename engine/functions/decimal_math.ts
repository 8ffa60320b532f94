// Results that cannot be exact have the scale that PostgreSQL gives them: at least 16 significant digits.
import { SamovarError } from "../errors.ts";
import { Decimal } from "../values/decimal.ts";
import { divisionByZero } from "../values/int64.ts";
import { FixedPoint, MAX_BITS } from "./fixed_point.ts";

const SIGNIFICANT_DIGITS = 16;
const MAX_POWER_DIGITS = 2000;
const GUARD_DIGITS = 12;
const ONE = Decimal.of(1);

function scaleFor(weight: number, ...operands: Decimal[]): number {
  return Math.min(Math.max(SIGNIFICANT_DIGITS - Math.trunc(weight), ...operands.map(({ scale }) => scale)), 1000);
}

/** `weight` is about the result's power of ten. */
function bySeries(weight: number, operands: Decimal[], compute: (math: FixedPoint) => bigint): Decimal {
  const scale = scaleFor(weight, ...operands);
  if (weight < -scale - 2) return new Decimal(0n, scale);
  // An operand's own digits can magnify an error: those of an exponent, or of a base that is nearly 1.
  const magnified = operands.reduce((sum, operand) => sum + Math.max(operand.magnitude(), 0) + 2 * operand.scale, 0);
  const bits = Math.ceil((Math.max(weight, 0) + scale + magnified + GUARD_DIGITS) * Math.log2(10));
  if (!(bits <= MAX_BITS)) {
    throw new SamovarError("out_of_range", "the result needs too many digits for a decimal; cast to number first");
  }
  const math = new FixedPoint(BigInt(Math.max(bits, 64)));
  return math.toDecimal(compute(math), scale);
}

function scaledBy(value: bigint, { units, scale }: Decimal): bigint {
  return value * units / 10n ** BigInt(scale);
}

/** Roughly, for any size that a decimal can have. */
function log10(value: Decimal): number {
  return Math.log10(Number(`0.${String(value.abs().units).slice(0, 17)}`)) + value.magnitude();
}

/** About the power of ten of the value's natural logarithm. */
function logarithmWeight(value: Decimal): number {
  if (value.units <= 0n) throw new SamovarError("invalid_value", `cannot take the logarithm of ${value}`);
  const offset = value.minus(ONE);
  if (offset.units === 0n) return 0;
  if (offset.abs().compare(new Decimal(1n, 1)) <= 0) return offset.magnitude() - 1;
  return Math.trunc(Math.log10(Math.abs(log10(value) * Math.LN10)));
}

export function decimalLn(value: Decimal): Decimal {
  return bySeries(logarithmWeight(value), [value], (math) => math.ln(value));
}

export function decimalLog(base: Decimal, value: Decimal): Decimal {
  const weight = logarithmWeight(value) - logarithmWeight(base);
  if (base.compare(ONE) === 0) throw divisionByZero();
  return bySeries(weight, [base, value], (math) => (math.ln(value) << math.bits) / math.ln(base));
}

export function decimalExp(value: Decimal): Decimal {
  return bySeries(value.toNumber() * Math.LOG10E, [value], (math) => math.exp(scaledBy(1n << math.bits, value)));
}

export function decimalPower(base: Decimal, exponent: Decimal): Decimal {
  const whole = exponent.truncate(0), isWhole = whole.compare(exponent) === 0;
  checkPower(Number(base.units), Number(exponent.units), isWhole);
  const scale = scaleFor(0, base), times = whole.abs().units;
  if (base.units === 0n) return Decimal.of(exponent.units === 0n ? 1 : 0).round(SIGNIFICANT_DIGITS);
  const isShort = Math.max(String(base.units).length, base.scale) * Number(times) <= MAX_POWER_DIGITS;
  if (isWhole && isShort) {
    const units = base.units ** times, places = base.scale * Number(times);
    if (whole.units >= 0n) return new Decimal(units, places).round(scale);
    return new Decimal(10n ** BigInt(places + scale + 1) / units, scale + 1).round(scale);
  }
  const weight = log10(base) * exponent.toNumber() || 0;
  const size = bySeries(weight, [base, exponent], (math) => math.exp(scaledBy(math.ln(base), exponent)));
  return base.units < 0n && times % 2n === 1n ? size.negated() : size;
}

export function checkPower(base: number, exponent: number, isWhole: boolean): void {
  if (base === 0 && exponent < 0) {
    throw new SamovarError("invalid_value", "zero raised to a negative power is undefined");
  }
  if (base < 0 && !isWhole) {
    throw new SamovarError("invalid_value", "a negative number raised to a fractional power is not a real number");
  }
}

export function decimalSqrt(value: Decimal, scale?: number): Decimal {
  if (value.units < 0n) throw new SamovarError("invalid_value", `cannot take the square root of ${value}`);
  const groups = value.units === 0n ? 1 : Math.ceil(value.magnitude() / 4);
  const places = scale ?? scaleFor(groups * 2 - 1, value), square = value.truncate(2 * places + 2).units;
  // Newton's method, from above.
  let root = square === 0n ? 0n : 1n << BigInt(square.toString(16).length * 2);
  while (root * root > square) root = (root + square / root) >> 1n;
  return new Decimal(root, places + 1).round(places);
}
