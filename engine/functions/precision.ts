import { SamovarError } from "../errors.ts";
import type { Int64 } from "../types.ts";
import { Decimal } from "../values/decimal.ts";
import { divisionByZero, int64 } from "../values/int64.ts";
import { rounded, ROUNDING_MODES } from "../values/rounding.ts";
import { type FunctionFamily, oneOf, plain } from "./declaration.ts";

const MAX_PLACES = 1000;

function roundBy(value: Decimal, places: Int64, mode: string): Decimal {
  if (Math.abs(Number(places)) <= MAX_PLACES) return rounded(value, Number(places), oneOf(ROUNDING_MODES, mode));
  throw new SamovarError("out_of_range", `round_by takes at most ${MAX_PLACES} places`);
}

function digitsOf(...values: Decimal[]): number {
  return Math.max(...values.map((value) => value.magnitude() + value.scale));
}

function toDigits(value: Decimal, digits: number): Decimal {
  return Decimal.parse(rounded(value, digits - value.magnitude(), "half_even").key());
}

function product(a: Decimal, b: Decimal): Decimal {
  const near = toDigits(a.times(b), digitsOf(a, b));
  return near.scale === 0 ? near : rounded(near, Math.max(a.scale, b.scale), "half_even");
}

function quotient(a: Decimal, b: Decimal): Decimal {
  if (b.units === 0n) throw divisionByZero();
  const digits = digitsOf(a, b), extra = 2 * digits + b.scale + 1, dividend = a.abs().units * 10n ** BigInt(extra);
  // A last digit stands for the remainder, so that what is nearly half is not taken for half.
  const size = dividend / b.abs().units * 10n + (dividend % b.units === 0n ? 0n : 1n);
  return toDigits(new Decimal(a.units < 0n === b.units < 0n ? size : -size, extra + 1 + a.scale - b.scale), digits);
}

export const PRECISION: FunctionFamily = {
  round_by: {
    description: `Rounds a number as it is written, to that many places, by a mode: ${
      ROUNDING_MODES.map((mode) => `\`${mode}\``).join(", ")
    }.`,
    overloads: [
      plain(
        ["integer", "integer", "string"],
        "integer",
        (value, places, mode) => int64(roundBy(Decimal.of(value), Math.min(Number(places), 0), mode).units),
      ),
      plain(["decimal", "integer", "string"], "decimal", roundBy),
      plain(
        ["number", "integer", "string"],
        "number",
        (value, places, mode) =>
          Number.isFinite(value) ? roundBy(Decimal.parse(String(value)), places, mode).toNumber() : value,
      ),
    ],
  },
  significant_product: {
    description: "A product with no more significant digits, and no more decimals, than the operand that has most.",
    overloads: [plain(["decimal", "decimal"], "decimal", product)],
  },
  significant_quotient: {
    description: "A quotient with no more significant digits than the operand that has most.",
    overloads: [plain(["decimal", "decimal"], "decimal", quotient)],
  },
};
