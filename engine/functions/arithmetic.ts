import { SamovarError } from "../errors.ts";
import type { Int64, Type } from "../types.ts";
import { epochDay } from "../values/calendar.ts";
import { addInt64, divideInt64, moduloInt64, multiplyInt64, subtractInt64 } from "../values/int64.ts";
import { type FunctionFamily, inline, type Overload, plain, type Template } from "./declaration.ts";
import { divideInterval, TIME_DIFFERENCES, TIME_PRODUCTS, TIME_SUMS } from "./time_arithmetic.ts";

const FIRST_DAY = epochDay(1, 1, 1), LAST_DAY = epochDay(9999, 12, 31);

/** Code that tests whether an integer worked out in floating point is exact. */
export function isSafe(result: string): string {
  return `Math.abs(${result}) <= ${Number.MAX_SAFE_INTEGER}`;
}

/** Code that tests whether a number is neither infinite nor NaN. */
export function isFinite(result: string): string {
  return `Math.abs(${result}) < Infinity`;
}

/** An operator on two values of a type, which needs the `rare` code only where the usual test fails. */
function checked(type: Type, usual: NonNullable<Overload["usual"]>, rare: Template): Overload {
  const code: Template = (operands, use) => {
    const { test, value } = usual(operands);
    return `${test} ? ${value} : ${rare(operands, use)}`;
  };
  return { ...inline([type, type], type, code), usual };
}

/** Subtracting -0 turns -0 into 0, more quickly than adding 0. Division by zero fails the test, and `exact` reports it. */
function onIntegers(fast: (a: string, b: string) => string, exact: (a: Int64, b: Int64) => Int64): Overload {
  return checked("integer", ([a, b]) => ({
    test: `typeof ${a} === "number" && typeof ${b} === "number" && ${isSafe(fast(a, b))}`,
    value: `${fast(a, b)} - -0`,
  }), ([a, b], use) => `${use(exact)}(${a}, ${b})`);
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

function onNumbers(operator: "+" | "-" | "*" | "/", check: typeof checkOverflow): Overload {
  const mayUnderflow = operator === "*" || operator === "/";
  return checked("number", ([a, b]) => {
    const value = `${a} ${operator} ${b}`;
    const underflows = `(${value} === 0) & (${a} !== 0) & (${b} !== 0)`;
    return { test: mayUnderflow ? `${isFinite(value)} && !(${underflows})` : isFinite(value), value };
  }, ([a, b], use) => `+${use(check)}(${a} ${operator} ${b}, ${a}, ${b})`);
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
      onNumbers("+", checkOverflow),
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
      onNumbers("-", checkOverflow),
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
      onNumbers("*", checkMagnitude),
      ...TIME_PRODUCTS,
    ],
  },
  "/": {
    description: "Divides a number or an interval by a number. Integers give an integer, rounded toward zero.",
    overloads: [
      onIntegers((a, b) => `Math.trunc(${a} / ${b})`, divideInt64),
      plain(["decimal", "decimal"], "decimal", (a, b) => a.dividedBy(b)),
      onNumbers("/", checkQuotient),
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
