import { Buffer } from "node:buffer";
import type { Type, Value } from "../types.ts";
import type { Decimal } from "./decimal.ts";
import type { Interval } from "./interval.ts";

type Present = NonNullable<Value>;
export type Comparator = (a: Present, b: Present) => number;
export type HashKey = string | number | bigint | boolean;

/** Orders values that are not NULL. */
export function comparator(type: Type): Comparator {
  switch (type) {
    case "string":
      return compareText as Comparator;
    case "number":
      return compareNumbers as Comparator;
    case "decimal":
      return (a, b) => (a as Decimal).compare(b as Decimal);
    case "interval":
      return (a, b) => (a as Interval).compare(b as Interval);
    case "binary":
      return Buffer.compare as Comparator;
    default:
      return (a, b) => a < b ? -1 : a > b ? 1 : 0;
  }
}

/** Code-point order. JavaScript's own `<` compares UTF-16 units, which puts emoji before U+E000 to U+FFFF. */
export function compareText(a: string, b: string): number {
  if (a === b) return 0;
  const shared = Math.min(a.length, b.length);
  for (let i = 0; i < shared; i++) {
    const x = a.charCodeAt(i), y = b.charCodeAt(i);
    if (x !== y) return unitRank(x) < unitRank(y) ? -1 : 1;
  }
  return a.length < b.length ? -1 : 1;
}

function unitRank(unit: number): number {
  return unit >= 0xd800 && unit <= 0xdfff ? unit + 0x10000 : unit;
}

/** NaN equals itself and is greater than every other number. */
export function compareNumbers(a: number, b: number): number {
  return a < b ? -1 : a > b ? 1 : a === b ? 0 : Number(Number.isNaN(a)) - Number(Number.isNaN(b));
}

/** Gives `Map` keys that are equal for equal values. */
export function hashKey(type: Type): (value: Present) => HashKey {
  if (type === "decimal") return (value) => (value as Decimal).key();
  if (type === "interval") return (value) => (value as Interval).span();
  if (type === "binary") return (value) => (value as Uint8Array).toBase64();
  return (value) => value as HashKey;
}
