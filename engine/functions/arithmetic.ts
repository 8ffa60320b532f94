import { SamovarError } from "../errors.ts";
import type { Int64 } from "../types.ts";
import { epochDay } from "../values/calendar.ts";
import { addInt64, divideInt64, moduloInt64, multiplyInt64, subtractInt64 } from "../values/int64.ts";
import { type FunctionFamily, inline, type Overload, plain, type Use } from "./declaration.ts";
import { divideInterval, TIME_DIFFERENCES, TIME_PRODUCTS, TIME_SUMS } from "./time_arithmetic.ts";

const FIRST_DAY = epochDay(1, 1, 1), LAST_DAY = epochDay(9999, 12, 31);

/** Code that tests whether an integer worked out in floating point is exact. */
export function isSafe(result: string): string {
  return `Math.abs(${result}) <= ${Number.MAX_SAFE_INTEGER}`;
}

/** Adding 0 turns -0 into 0. Division by zero fails the test, and `exact` reports it. */
function onIntegers(fast: (a: string, b: string) => string, exact: (a: Int64, b: Int64) => Int64): Overload {
  return inline(["integer", "integer"], "integer", ([a, b], use) => {
    const fits = `typeof ${a} === "number" && typeof ${b} === "number" && ${isSafe(fast(a, b))}`;
    return `${fits} ? ${fast(a, b)} + 0 : ${use(exact)}(${a}, ${b})`;
  });
}

/** A result that is not finite is an error, unless an operand was not finite either. */
export function checkOverflow(result: number, a: number, b: number): number {
  if (Number.isFinite(result) || !Number.isFinite(a) || !Number.isFinite(b)) return result;
  throw new SamovarError("out_of_range", "number out of range: overflow");
}

/** As `checkOverflow`, and also refuses a zero that stands for a value too small to hold. */
export function checkMagnitude(result: number, a: number, b: number): number {
  if (result === 0 && a !== 0 && b !== 0 && Number.isFinite(a) && Number.isFinite(b)) {
    throw new SamovarError("out_of_range", "number out of range: underflow");
  }
  return checkOverflow(result, a, b);
}

function checkQuotient(result: number, a: number, b: number): number {
  if (b === 0 && !Number.isNaN(a)) throw new SamovarError("division_by_zero", "division by zero");
  return checkMagnitude(result, a, b);
}

/** Code for the checked sum or difference of two numbers. */
export function checkedSum(a: string, sign: "+" | "-", b: string, use: Use): string {
  const result = `${a} ${sign} ${b}`;
  return `Math.abs(${result}) < Infinity ? ${result} : +${use(checkOverflow)}(${result}, ${a}, ${b})`;
}

function scaling(operator: "*" | "/", check: typeof checkMagnitude): Overload {
  return inline(["number", "number"], "number", ([a, b], use) => {
    const result = `${a} ${operator} ${b}`;
    return `Math.abs(${result}) < Infinity && ${result} !== 0 ? ${result} : +${use(check)}(${result}, ${a}, ${b})`;
  });
}

function addDays(date: number, days: Int64): number {
  const result = date + Number(days);
  if (result < FIRST_DAY || result > LAST_DAY) throw new SamovarError("out_of_range", "date out of range");
  return result;
}

export const ARITHMETIC: FunctionFamily = {
  "+": {
    description: "Adds two numbers, days to a date, or an interval to a time or another interval.",
    overloads: [
      onIntegers((a, b) => `${a} + ${b}`, addInt64),
      plain(["decimal", "decimal"], "decimal", (a, b) => a.plus(b)),
      inline(["number", "number"], "number", ([a, b], use) => checkedSum(a, "+", b, use)),
      plain(["date", "integer"], "date", addDays),
      plain(["integer", "date"], "date", (days, date) => addDays(date, days)),
      ...TIME_SUMS,
    ],
  },
  "-": {
    description: "Subtracts what `+` adds. Two dates give the days between them, and two timestamps an interval.",
    overloads: [
      onIntegers((a, b) => `${a} - ${b}`, subtractInt64),
      plain(["decimal", "decimal"], "decimal", (a, b) => a.minus(b)),
      inline(["number", "number"], "number", ([a, b], use) => checkedSum(a, "-", b, use)),
      plain(["date", "integer"], "date", (date, days) => addDays(date, -days)),
      inline(["date", "date"], "integer", ([a, b]) => `${a} - ${b}`),
      ...TIME_DIFFERENCES,
    ],
  },
  "*": {
    description: "Multiplies a number or an interval by a number.",
    overloads: [
      onIntegers((a, b) => `${a} * ${b}`, multiplyInt64),
      plain(["decimal", "decimal"], "decimal", (a, b) => a.times(b)),
      scaling("*", checkMagnitude),
      ...TIME_PRODUCTS,
    ],
  },
  "/": {
    description: "Divides a number or an interval by a number. Integers give an integer, rounded toward zero.",
    overloads: [
      onIntegers((a, b) => `Math.trunc(${a} / ${b})`, divideInt64),
      plain(["decimal", "decimal"], "decimal", (a, b) => a.dividedBy(b)),
      scaling("/", checkQuotient),
      plain(["interval", "number"], "interval", divideInterval),
    ],
  },
  "%": {
    description: "The remainder of a division, with the sign of the dividend.",
    aliases: ["mod"],
    overloads: [
      onIntegers((a, b) => `${a} % ${b}`, moduloInt64),
      plain(["decimal", "decimal"], "decimal", (a, b) => a.modulo(b)),
      plain(["number", "number"], "number", (a, b) => b === 0 ? checkQuotient(NaN, a, b) : a % b + 0),
    ],
  },
  negate: {
    description: "Changes a number's sign.",
    internal: true,
    overloads: [
      inline(
        ["integer"],
        "integer",
        ([a], use) => `typeof ${a} === "number" ? 0 - ${a} : ${use(subtractInt64)}(0, ${a})`,
      ),
      plain(["decimal"], "decimal", (a) => a.negated()),
      inline(["number"], "number", ([a]) => `-${a}`),
      plain(["interval"], "interval", (a) => a.negated()),
    ],
  },
};
