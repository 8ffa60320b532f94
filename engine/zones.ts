import { type Column, flatColumn, type Nulls, type Zones } from "./column.ts";

/** Small enough that a rare value leaves most zones without one, and large enough to take little memory. */
export const ZONE_ROWS = 64;

/** The same values in the form for many queries: with their zones, and in 32 bits if they are integers that fit. */
export function withZones(column: Column): Column {
  if (column.encoding !== "flat" || !(column.values instanceof Float64Array)) return column;
  const { type, values, nulls } = column, zones = measure(values, nulls);
  const fits = type !== "number" && zones.least >= -(2 ** 31) && zones.greatest < 2 ** 31;
  return flatColumn(type, fits ? new Int32Array(values) : values, nulls, zones);
}

/** The column as everything outside the cache and the operators expects it. */
export function widened(column: Column): Column {
  return column.encoding === "flat" && column.values instanceof Int32Array
    ? flatColumn(column.type, new Float64Array(column.values), column.nulls)
    : column;
}

function measure(values: Float64Array, nulls: Nulls): Zones {
  const bounds = new Float64Array(2 * Math.ceil(values.length / ZONE_ROWS));
  let least = Infinity, greatest = -Infinity;
  for (let zone = 0; 2 * zone < bounds.length; zone++) {
    const end = Math.min((zone + 1) * ZONE_ROWS, values.length);
    let low = Infinity, high = -Infinity;
    for (let row = zone * ZONE_ROWS; row < end; row++) {
      const value = values[row];
      if ((value >= low && value <= high) || (nulls !== null && nulls[row] !== 0)) continue;
      low = Math.min(low, value);
      high = Math.max(high, value);
    }
    least = Math.min(least, bounds[2 * zone] = low);
    greatest = Math.max(greatest, bounds[2 * zone + 1] = high);
  }
  return { least, greatest, bounds };
}
