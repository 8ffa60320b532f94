import { TYPE_NAMES, type TypeName } from "../wire/values.ts";
import type { Collection } from "./values/collection.ts";
import type { Decimal } from "./values/decimal.ts";
import type { Interval } from "./values/interval.ts";

/** Besides those of columns, the types that exist only inside a query or an expression. */
export type Type = TypeName | "interval" | "local timestamp" | "collection";

/** The type that a value has once it leaves a query or an expression. */
export function columnType(type: Type): TypeName {
  return type === "local timestamp" ? "timestamp" : type === "interval" || type === "collection" ? "string" : type;
}

/** The types that SQL can compare, sort and group. */
export const COMPARABLE_TYPES: readonly Type[] = [...TYPE_NAMES, "interval", "local timestamp"];

/** Whether values are objects, which `===` and `<` cannot compare. */
export function isObjectType(type: Type): boolean {
  return type === "decimal" || type === "binary" || type === "interval" || type === "collection";
}

/**
 * An exact 64-bit integer. It is a `number` within ±(2^53−1) and a `bigint` only beyond that, so each value has one
 * form: `===`, `<` and `Map` keys work across the whole range, and everyday values never allocate. It is never `-0`.
 */
export type Int64 = number | bigint;

/** How each type is held in memory. */
export interface ValueOf {
  string: string;
  boolean: boolean;
  integer: Int64;
  number: number;
  decimal: Decimal;
  /** Days since 1970-01-01. */
  date: number;
  /** Microseconds since the epoch. */
  timestamp: Int64;
  binary: Uint8Array;
  interval: Interval;
  /** A clock's reading without its zone, as `AT TIME ZONE` gives: microseconds since it showed 1970. */
  "local timestamp": Int64;
  /** The state of an aggregate that needs all its values. */
  collection: Collection;
}

export type Value = ValueOf[Type] | null;

export interface Field {
  readonly name: string;
  readonly type: Type;
}

/** The position of the field with this name, or -1. An exact match wins; otherwise case is ignored. */
export function fieldIndex(fields: readonly Field[], name: string): number {
  const exact = fields.findIndex((field) => field.name === name);
  const folded = name.toLowerCase();
  return exact >= 0 ? exact : fields.findIndex((field) => field.name.toLowerCase() === folded);
}

export function sameFields(a: readonly Field[], b: readonly Field[]): boolean {
  return a.length === b.length && a.every(({ name, type }, i) => name === b[i].name && type === b[i].type);
}

/** The name for a field that is added to these: `a`, or else `a_1`, `a_2`… */
export function freeName(name: string, taken: readonly { readonly name: string }[]): string {
  const isTaken = (wanted: string): boolean => taken.some(({ name }) => name.toLowerCase() === wanted.toLowerCase());
  let free = name;
  for (let count = 1; isTaken(free); count++) free = `${name}_${count}`;
  return free;
}

/** Each under its {@link freeName} among those before it. */
export function withFreeNames<Named extends { readonly name: string }>(all: readonly Named[]): readonly Named[] {
  if (new Set(all.map(({ name }) => name.toLowerCase())).size === all.length) return all;
  return all.reduce<Named[]>((done, each) => [...done, { ...each, name: freeName(each.name, done) }], []);
}
