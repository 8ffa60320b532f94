import type { Column } from "../../engine/column.ts";

/** Whether every row is plainly alike, as a batch's topic, time of receipt and headers often are. */
export function isConstant(column: Column): boolean {
  if (column.nulls) return column.nulls[0] === 1 && !column.nulls.includes(0);
  if (column.encoding === "dictionary") return hasOneValue(column.codes);
  return column.encoding === "flat" && !Array.isArray(column.values) && hasOneValue(column.values);
}

function hasOneValue(values: Int32Array | Float64Array | Uint8Array): boolean {
  const first = values[0];
  for (let row = values.length - 1; row > 0; row--) if (!Object.is(values[row], first)) return false;
  return true;
}
