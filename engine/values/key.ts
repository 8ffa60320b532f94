import type { Field, Value } from "../types.ts";
import { hashKey } from "./compare.ts";

/** A text that can be stored, and that is the same for values that are equal, such as 1.0 and 1.00, or 0 and -0. */
export function keyOfValues(values: readonly Value[], fields: readonly Field[]): string {
  return JSON.stringify(values.map((value, i) => value === null ? null : String(hashKey(fields[i].type)(value))));
}
