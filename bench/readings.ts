import type { Batch } from "../engine/batch.ts";
import { dictionaryColumn, flatColumn } from "../engine/column.ts";
import type { Field } from "../engine/types.ts";

const GROUPS = 1000;

export const FIELDS: readonly Field[] = [
  { name: "device", type: "string" },
  { name: "reading", type: "number" },
  { name: "units", type: "integer" },
];

/** Readings are multiples of 1/4, so that their sums are exact in any order. */
export function makeReadings(length: number): Batch {
  let state = 1;
  const below = (bound: number): number => (state = state * 48_271 % 2_147_483_647) % bound;
  const devices = Array.from({ length: GROUPS }, (_, i) => `device-${i}`);
  return {
    length,
    columns: [
      dictionaryColumn(new Int32Array(length).map(() => below(GROUPS)), devices),
      flatColumn("number", new Float64Array(length).map(() => below(400) / 4)),
      flatColumn("integer", new Float64Array(length).map(() => below(100))),
    ],
  };
}
