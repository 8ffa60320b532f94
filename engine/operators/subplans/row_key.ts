import type { Type, Value } from "../../types.ts";
import { type HashKey, hashKey } from "../../values/compare.ts";

/** Gives `Map` keys that are equal for rows that `=` finds equal, and none for a row with a NULL. */
export function equalityKey(types: readonly Type[]): (row: readonly Value[]) => HashKey | undefined {
  const keys = types.map(hashKey);
  return (row) => {
    if (row.includes(null)) return undefined;
    return row.length === 1 ? keys[0](row[0]!) : JSON.stringify(row.map((value, i) => String(keys[i](value!))));
  };
}

/** A `Map` key that also tells apart equal values that are written differently, such as 1.0 and 1.00. */
export function identityKey(row: readonly Value[]): HashKey | null {
  return row.length === 1 ? identityOf(row[0]) : JSON.stringify(row.map(identityOf));
}

function identityOf(value: Value): Exclude<HashKey, bigint> | null {
  if (typeof value === "number") return Object.is(value, -0) ? "-0" : Number.isFinite(value) ? value : String(value);
  return value === null || typeof value === "boolean" ? value : String(value);
}
