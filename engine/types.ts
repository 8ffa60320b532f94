import type { TypeName } from "../wire/values.ts";
import type { Decimal } from "./values/decimal.ts";

export type Type = TypeName;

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
