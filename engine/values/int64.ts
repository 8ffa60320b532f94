import { quoted, SamovarError } from "../errors.ts";
import type { Int64 } from "../types.ts";

const MAX_SAFE = BigInt(Number.MAX_SAFE_INTEGER);

/** The one form of this integer. Throws if it needs more than 64 bits. */
export function int64(big: bigint): Int64 {
  if (big <= MAX_SAFE && big >= -MAX_SAFE) return Number(big);
  if (BigInt.asIntN(64, big) !== big) throw new SamovarError("out_of_range", "Integer is out of the 64-bit range");
  return big;
}

/** Reads digits with an optional sign and surrounding space. */
export function parseInt64(text: string): Int64 {
  const digits = text.trim();
  if (!/^[+-]?\d+$/.test(digits)) throw new SamovarError("invalid_value", `Cannot read ${quoted(text)} as an integer`);
  const near = Number(digits);
  if (Number.isSafeInteger(near)) return near + 0;
  if (Math.abs(near) <= 2 ** 63) return int64(BigInt(digits));
  throw new SamovarError("out_of_range", `Integer ${quoted(text)} is out of the 64-bit range`);
}

export function addInt64(a: Int64, b: Int64): Int64 {
  if (typeof a === "number" && typeof b === "number" && Number.isSafeInteger(a + b)) return a + b;
  return int64(BigInt(a) + BigInt(b));
}

export function subtractInt64(a: Int64, b: Int64): Int64 {
  if (typeof a === "number" && typeof b === "number" && Number.isSafeInteger(a - b)) return a - b;
  return int64(BigInt(a) - BigInt(b));
}

// Adding 0 turns -0 into 0, here and below.
export function multiplyInt64(a: Int64, b: Int64): Int64 {
  if (typeof a === "number" && typeof b === "number" && Number.isSafeInteger(a * b)) return a * b + 0;
  return int64(BigInt(a) * BigInt(b));
}

/** Truncates toward zero. */
export function divideInt64(a: Int64, b: Int64): Int64 {
  if (b === 0) throw divisionByZero();
  return typeof a === "number" && typeof b === "number" ? Math.trunc(a / b) + 0 : int64(BigInt(a) / BigInt(b));
}

/** Has the sign of `a`. */
export function moduloInt64(a: Int64, b: Int64): Int64 {
  if (b === 0) throw divisionByZero();
  return typeof a === "number" && typeof b === "number" ? a % b + 0 : int64(BigInt(a) % BigInt(b));
}

export function roundHalfEven(value: number): number {
  const nearest = Math.round(value);
  return nearest - value === 0.5 && nearest % 2 !== 0 ? nearest - 1 : nearest;
}

export function divisionByZero(): SamovarError {
  return new SamovarError("division_by_zero", "Division by zero");
}
