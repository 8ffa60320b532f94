import type { Expression } from "../expression.ts";
import { ZONE_ROWS } from "../zones.ts";
import { scratchSpace, type Selection } from "./selection.ts";

/** A condition that holds only for the values of a column from `low` to `high`, and for all that lie between them. */
export interface Range {
  readonly column: number;
  readonly low: number;
  readonly high: number;
}

const SIDES: Readonly<Record<string, readonly [below: boolean, above: boolean]>> = {
  "=": [false, false],
  "<": [true, false],
  "<=": [true, false],
  ">": [false, true],
  ">=": [false, true],
};

/** The range of a condition that compares a column with a literal. */
export function rangeOf(condition: Expression): Range | undefined {
  if (condition.kind !== "call" || !Object.hasOwn(SIDES, condition.name)) return undefined;
  const isMirrored = condition.operands[0].kind === "literal";
  const [column, literal] = isMirrored ? condition.operands.toReversed() : condition.operands;
  if (column.kind !== "column" || literal.kind !== "literal") return undefined;
  const { value } = literal, [below, above] = isMirrored ? SIDES[condition.name].toReversed() : SIDES[condition.name];
  if (typeof value !== "number" || Number.isNaN(value)) return undefined;
  return { column: column.index, low: below ? -Infinity : value, high: above ? Infinity : value };
}

/** True only if the condition holds for every row. */
export function allWithin({ batch }: Selection, { column: index, low, high }: Range): boolean {
  const column = batch.columns[index];
  if (column.encoding !== "flat" || !column.zones || column.nulls) return false;
  return column.zones.least > low && column.zones.greatest < high;
}

const liveZones = scratchSpace();

/** Leaves out zones in which the condition cannot hold, if that saves work. It may write the result's rows to `rows`. */
export function skipZones(selection: Selection, { column: index, low, high }: Range, rows: Int32Array): Selection {
  const { batch } = selection, column = batch.columns[index];
  if (column.encoding !== "flat" || !column.zones) return selection;
  const { least, greatest, bounds } = column.zones, zones = bounds.length / 2;
  if (greatest < low || least > high) return { batch, rows, count: 0 };
  if (selection.count < batch.length) return selection;
  const live = liveZones(zones), liveCount = findZones(bounds, low, high, live);
  if (2 * liveCount > zones) return selection;
  return { batch, rows, count: listRows(live, liveCount, batch.length, rows) };
}

/** A zone with a NaN fails both tests, and so is kept. */
function findZones(bounds: Float64Array, low: number, high: number, live: Int32Array): number {
  let count = 0;
  for (let at = 0; at < bounds.length; at += 2) {
    live[count] = at >> 1;
    count += 1 - (+(bounds[at] > high) | +(bounds[at + 1] < low));
  }
  return count;
}

function listRows(zones: Int32Array, zoneCount: number, length: number, rows: Int32Array): number {
  let count = 0;
  for (let i = 0; i < zoneCount; i++) {
    const start = zones[i] * ZONE_ROWS, end = Math.min(start + ZONE_ROWS, length);
    for (let row = start; row < end; row++) rows[count++] = row;
  }
  return count;
}
