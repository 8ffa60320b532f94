import { SamovarError } from "../errors.ts";
import type { Int64 } from "../types.ts";
import { Decimal } from "../values/decimal.ts";
import { int64, roundHalfEven, subtractInt64 } from "../values/int64.ts";
import { checkOverflow } from "./arithmetic.ts";
import { type FunctionDeclaration, type FunctionFamily, inline, plain } from "./declaration.ts";

/** PostgreSQL's bound on the digits that `round` keeps or drops. */
const MAX_DIGITS = 2000;

function bounded(digits: Int64): number {
  return Math.max(-MAX_DIGITS, Math.min(Number(digits), MAX_DIGITS));
}

/** Rounds the number as it is written, so 2.675 gives 2.68 although the nearest double is below it. */
function roundToDigits(value: number, digits: Int64): number {
  if (!Number.isFinite(value)) return value;
  if (digits >= 0 && digits <= 15) {
    const factor = 10 ** Number(digits), scaled = value * factor, nearest = Math.round(scaled);
    if (Math.abs(scaled) < 1e12 && Math.abs(scaled - nearest) < 0.499) return nearest / factor + 0;
  }
  return checkOverflow(Decimal.parse(String(value)).round(bounded(digits)).toNumber(), value, 0);
}

function truncateToDigits(value: number, digits: Int64): number {
  return Number.isFinite(value) ? Decimal.parse(String(value)).truncate(bounded(digits)).toNumber() : value;
}

const unchanged = inline(["integer"], "integer", ([a]) => a);

function toWhole(name: "floor" | "ceil", direction: -1 | 1, description: string): FunctionDeclaration {
  return {
    description,
    overloads: [
      inline(["number"], "number", ([a]) => `Math.${name}(${a})`),
      plain(["decimal"], "decimal", (a) => {
        const nearest = a.round(0);
        return nearest.compare(a) * direction < 0 ? nearest.plus(Decimal.of(direction)) : nearest;
      }),
      unchanged,
    ],
  };
}

function fitDecimal(value: Decimal, precision: Int64, scale: Int64): Decimal {
  const rounded = value.round(bounded(scale));
  if (rounded.units === 0n || rounded.magnitude() <= Number(precision) - Number(scale)) return rounded;
  throw new SamovarError("out_of_range", `${value} does not fit numeric(${precision}, ${scale})`);
}

function wholeQuotient(a: Decimal, b: Decimal): Decimal {
  const scale = Math.max(a.scale, b.scale);
  return Decimal.of(a.minus(a.modulo(b)).round(scale).units / b.round(scale).units);
}

/** `compare` orders the value and the bounds; `share` is the bucket from 0 of a value between them. */
function bucketOf<T>(
  [value, low, high]: T[],
  count: Int64,
  compare: (a: T, b: T) => number,
  share: () => number,
): number {
  const direction = Math.sign(compare(high, low));
  if (count <= 0 || count > 2 ** 31 || !direction || Number.isNaN(value) || [low, high].some(isInfinite)) {
    throw new SamovarError(
      "invalid_value",
      "width_bucket needs a number, two different finite bounds and a positive count",
    );
  }
  if (compare(value, low) * direction < 0) return 0;
  return compare(value, high) * direction >= 0 ? Number(count) + 1 : Math.min(share() + 1, Number(count));
}

function isInfinite(value: unknown): boolean {
  return value === Infinity || value === -Infinity;
}

function bitwise(
  operator: "&" | "|" | "^",
  description: string,
  exact: (a: bigint, b: bigint) => bigint,
): FunctionDeclaration {
  const wide = (a: Int64, b: Int64): Int64 => int64(exact(BigInt(a), BigInt(b)));
  const is32 = (value: string): string => `typeof ${value} === "number" && (${value} | 0) === ${value}`;
  return {
    description,
    overloads: [
      inline(
        ["integer", "integer"],
        "integer",
        ([a, b], use) => `${is32(a)} && ${is32(b)} ? ${a} ${operator} ${b} : ${use(wide)}(${a}, ${b})`,
      ),
    ],
  };
}

function shifting(description: string, shift: (value: bigint, bits: bigint) => bigint): FunctionDeclaration {
  const apply = (a: Int64, b: Int64): Int64 => int64(BigInt.asIntN(64, shift(BigInt(a), BigInt(b) & 63n)));
  return { description, overloads: [plain(["integer", "integer"], "integer", apply)] };
}

export const MATH: FunctionFamily = {
  abs: {
    description: "A number without its sign.",
    overloads: [
      plain(["integer"], "integer", (a) => a < 0 ? subtractInt64(0, a) : a),
      plain(["decimal"], "decimal", (a) => a.abs()),
      inline(["number"], "number", ([a]) => `Math.abs(${a})`),
    ],
  },
  sign: {
    description: "-1, 0 or 1.",
    overloads: [
      inline(["number"], "number", ([a]) => `Math.sign(${a}) || 0`),
      plain(["decimal"], "decimal", (a) => Decimal.of(Math.sign(Number(a.units)))),
      inline(["integer"], "number", ([a]) => `Math.sign(Number(${a}))`),
    ],
  },
  round: {
    description: "Rounds to a whole number, or to the given number of decimal places.",
    overloads: [
      plain(["number"], "number", roundHalfEven),
      plain(["decimal"], "decimal", (a) => a.round(0)),
      unchanged,
      plain(["decimal", "integer"], "decimal", (a, digits) => a.round(bounded(digits))),
      plain(["number", "integer"], "number", roundToDigits),
    ],
  },
  trunc: {
    description: "As `round`, but toward zero.",
    overloads: [
      inline(["number"], "number", ([a]) => `Math.trunc(${a})`),
      plain(["decimal"], "decimal", (a) => a.truncate(0)),
      unchanged,
      plain(["decimal", "integer"], "decimal", (a, digits) => a.truncate(bounded(digits))),
      plain(["number", "integer"], "number", truncateToDigits),
    ],
  },
  floor: toWhole("floor", -1, "Rounds down to a whole number."),
  ceil: { ...toWhole("ceil", 1, "Rounds up to a whole number."), aliases: ["ceiling"] },
  fit_decimal: {
    description: "A cast to `numeric(precision, scale)`.",
    internal: true,
    overloads: [plain(["decimal", "integer", "integer"], "decimal", fitDecimal)],
  },
  div: {
    description: "A quotient without its fraction.",
    overloads: [plain(["decimal", "decimal"], "decimal", wholeQuotient)],
  },
  width_bucket: {
    description:
      "Which of `count` equal buckets between two bounds holds a value: from 1, or 0 or `count + 1` outside.",
    overloads: [
      plain(
        ["number", "number", "number", "integer"],
        "integer",
        (value, low, high, count) =>
          bucketOf(
            [value, low, high],
            count,
            (a, b) => a - b,
            () => Math.floor(Number(count) * (value - low) / (high - low)),
          ),
      ),
      plain(
        ["decimal", "decimal", "decimal", "integer"],
        "integer",
        (value, low, high, count) =>
          bucketOf(
            [value, low, high],
            count,
            (a, b) => a.compare(b),
            () => wholeQuotient(value.minus(low).times(Decimal.of(count)), high.minus(low)).toNumber(),
          ),
      ),
    ],
  },
  random: {
    description: "A random number from 0 up to, but not including, 1.",
    volatile: true,
    overloads: [inline([], "number", () => "Math.random()")],
  },
  "&": bitwise("&", "Bitwise AND.", (a, b) => a & b),
  "|": bitwise("|", "Bitwise OR.", (a, b) => a | b),
  "#": bitwise("^", "Bitwise exclusive OR.", (a, b) => a ^ b),
  "<<": shifting("Shifts 64 bits to the left.", (value, bits) => value << bits),
  ">>": shifting("Shifts to the right, keeping the sign.", (value, bits) => value >> bits),
  bit_not: {
    description: "Flips every bit. Also `~value`.",
    overloads: [plain(["integer"], "integer", (a) => subtractInt64(-1, a))],
  },
};
