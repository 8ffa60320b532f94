import { SamovarError } from "../errors.ts";
import type { Int64 } from "../types.ts";
import { Decimal } from "../values/decimal.ts";
import { subtractInt64 } from "../values/int64.ts";
import { checkMagnitude, checkOverflow } from "./arithmetic.ts";
import { type FunctionDeclaration, type FunctionFamily, inline, plain } from "./declaration.ts";

/** PostgreSQL's bound on the digits that `round` keeps or drops. */
const MAX_DIGITS = 2000;

function roundDecimal(value: Decimal, digits: Int64): Decimal {
  return value.round(Math.max(-MAX_DIGITS, Math.min(Number(digits), MAX_DIGITS)));
}

function roundHalfEven(value: number): number {
  const nearest = Math.round(value);
  return nearest - value === 0.5 && nearest % 2 !== 0 ? nearest - 1 : nearest;
}

/** Rounds the number as it is written, so 2.675 gives 2.68 although the nearest double is below it. */
function roundToDigits(value: number, digits: Int64): number {
  if (!Number.isFinite(value)) return value;
  if (digits >= 0 && digits <= 15) {
    const factor = 10 ** Number(digits), scaled = value * factor, nearest = Math.round(scaled);
    if (Math.abs(scaled) < 1e12 && Math.abs(scaled - nearest) < 0.499) return nearest / factor + 0;
  }
  return checkOverflow(Number(roundDecimal(Decimal.parse(String(value)), digits).toString()), value, 0);
}

function toWhole(name: "floor" | "ceil", direction: -1 | 1, description: string): FunctionDeclaration {
  return {
    description,
    overloads: [
      inline(["number"], "number", ([a]) => `Math.${name}(${a})`),
      plain(["decimal"], "decimal", (a) => {
        const nearest = a.round(0);
        return nearest.compare(a) * direction < 0 ? nearest.plus(Decimal.of(direction)) : nearest;
      }),
      inline(["integer"], "integer", ([a]) => a),
    ],
  };
}

function sqrt(value: number): number {
  if (value < 0) throw new SamovarError("invalid_value", `cannot take the square root of ${value}`);
  return Math.sqrt(value);
}

function power(base: number, exponent: number): number {
  if (base === 1 || (base === -1 && Math.abs(exponent) === Infinity)) return 1;
  if (base === 0 && exponent < 0) {
    throw new SamovarError("invalid_value", "zero raised to a negative power is undefined");
  }
  if (base < 0 && Number.isFinite(exponent) && !Number.isInteger(exponent)) {
    throw new SamovarError("invalid_value", "a negative number raised to a fractional power is not a real number");
  }
  return checkMagnitude(base ** exponent, base, exponent);
}

function ofAngle(apply: (radians: number) => number, description: string): FunctionDeclaration {
  const checked = (radians: number): number => {
    if (Math.abs(radians) === Infinity) throw new SamovarError("out_of_range", `an angle cannot be ${radians}`);
    return apply(radians);
  };
  return { description, overloads: [plain(["number"], "number", checked)] };
}

export const MATH: FunctionFamily = {
  abs: {
    description: "A number without its sign.",
    overloads: [
      plain(["integer"], "integer", (a) => a < 0 ? subtractInt64(0, a) : a),
      plain(["decimal"], "decimal", (a) => a.units < 0n ? a.negated() : a),
      inline(["number"], "number", ([a]) => `Math.abs(${a})`),
    ],
  },
  round: {
    description: "Rounds to a whole number, or to the given number of decimal places.",
    overloads: [
      plain(["number"], "number", roundHalfEven),
      plain(["decimal"], "decimal", (a) => a.round(0)),
      inline(["integer"], "integer", ([a]) => a),
      plain(["decimal", "integer"], "decimal", roundDecimal),
      plain(["number", "integer"], "number", roundToDigits),
    ],
  },
  floor: toWhole("floor", -1, "Rounds down to a whole number."),
  ceil: toWhole("ceil", 1, "Rounds up to a whole number."),
  sqrt: { description: "The square root.", overloads: [plain(["number"], "number", sqrt)] },
  power: { description: "A number raised to a power.", overloads: [plain(["number", "number"], "number", power)] },
  sin: ofAngle(Math.sin, "The sine of an angle in radians."),
  cos: ofAngle(Math.cos, "The cosine of an angle in radians."),
  pi: { description: "The constant π.", overloads: [inline([], "number", () => "Math.PI")] },
  random: {
    description: "A random number from 0 up to, but not including, 1.",
    volatile: true,
    overloads: [inline([], "number", () => "Math.random()")],
  },
};
