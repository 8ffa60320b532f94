import type { Column } from "../column.ts";
import type { SortKey } from "../plan.ts";
import type { Value } from "../types.ts";

interface Extremes {
  /** Both are NaN if any value is. */
  readonly least: number;
  readonly greatest: number;
}

/** Columns never change, so those of a cached service are measured only once. */
const known = new WeakMap<Column, Extremes>();

const MIN_ROWS = 1024;

/** True only if every value sorts strictly after `bound`, which lets a top-N pass over the whole batch. */
export function allComeAfter(column: Column, bound: Value, { descending, nullsFirst }: SortKey): boolean {
  if (column.encoding !== "flat" || typeof bound !== "number" || (column.nulls && nullsFirst)) return false;
  const { values, nulls } = column;
  if (!(values instanceof Float64Array) || values.length < MIN_ROWS) return false;
  let extremes = known.get(column);
  if (!extremes) known.set(column, extremes = measure(values, nulls));
  return descending ? extremes.greatest < bound : extremes.least > bound;
}

function measure(values: Float64Array, nulls: Column["nulls"]): Extremes {
  let least = Infinity, greatest = -Infinity;
  for (let row = 0; row < values.length; row++) {
    const value = values[row];
    if ((value >= least && value <= greatest) || (nulls !== null && nulls[row] !== 0)) continue;
    least = Math.min(least, value);
    greatest = Math.max(greatest, value);
  }
  return { least, greatest };
}
