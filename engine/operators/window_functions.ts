import { type Column, valueAt } from "../column.ts";
import { SamovarError } from "../errors.ts";
import type { Signature } from "../functions/declaration.ts";
import { COMPARABLE_TYPES, type Type, type Value } from "../types.ts";
import type { Layout } from "./window_layout.ts";

/** What one call reads. A row's frame is the rows from `start(row)` up to `end(row)`. */
export interface WindowInput extends Layout {
  readonly operands: readonly Column[];
  readonly start: (row: number) => number;
  readonly end: (row: number) => number;
}

type Evaluate = (input: WindowInput, row: number) => Value;

export interface WindowDeclaration {
  readonly description: string;
  readonly overloads: readonly Signature[];
  readonly evaluate: Evaluate;
}

function ranking(description: string, returns: Type, evaluate: Evaluate): WindowDeclaration {
  return { description, overloads: [{ parameters: [], returns }], evaluate };
}

/** A function that returns its first operand as it is in another row. */
function picking(description: string, forms: (type: Type) => Type[][], evaluate: Evaluate): WindowDeclaration {
  const overloads = COMPARABLE_TYPES.flatMap((type) =>
    forms(type).map((parameters) => ({ parameters, returns: type }))
  );
  return { description, overloads, evaluate };
}

function shifting(direction: "earlier" | "later"): WindowDeclaration {
  return picking(
    `The value so many rows ${direction} (1 by default), or else the third operand or NULL.`,
    (type) => [[type], [type, "integer"], [type, "integer", type]],
    ({ operands: [values, offsets, fallbacks], partitions }, row) => {
      const offset = offsets ? valueAt(offsets, row) : 1;
      if (offset === null) return null;
      const other = direction === "earlier" ? row - Number(offset) : row + Number(offset);
      if (other >= partitions.start(row) && other < partitions.end(row)) return valueAt(values, other);
      return fallbacks ? valueAt(fallbacks, row) : null;
    },
  );
}

function positive(name: string, column: Column, row: number): number | null {
  const value = valueAt(column, row);
  if (value === null) return null;
  if (Number(value) > 0) return Number(value);
  throw new SamovarError("invalid_value", `argument of ${name} must be greater than zero, but is ${value}`);
}

function sizeOf({ partitions }: Layout, row: number): number {
  return partitions.end(row) - partitions.start(row);
}

/** The first buckets take one more row each when the rows do not divide evenly. */
function ntile(input: WindowInput, row: number): Value {
  const first = input.partitions.start(row), buckets = positive("ntile", input.operands[0], first);
  if (buckets === null) return null;
  const size = sizeOf(input, row), small = Math.floor(size / buckets), larger = size % buckets, at = row - first;
  return 1 + Math.floor(at < larger * (small + 1) ? at / (small + 1) : (at - larger) / small);
}

function inFrame({ operands, start, end }: WindowInput, row: number, other: number): Value {
  return other >= start(row) && other < end(row) ? valueAt(operands[0], other) : null;
}

/** The functions that need OVER. Any aggregate may take it too. */
export const WINDOW_FUNCTIONS: ReadonlyMap<string, WindowDeclaration> = new Map(Object.entries<WindowDeclaration>({
  row_number: ranking(
    "The row's position in its partition, from 1.",
    "integer",
    ({ partitions }, row) => row - partitions.start(row) + 1,
  ),
  rank: ranking(
    "The position of the row's first peer, so ties leave gaps.",
    "integer",
    ({ partitions, peers }, row) => peers.start(row) - partitions.start(row) + 1,
  ),
  dense_rank: ranking(
    "The rank without gaps.",
    "integer",
    ({ partitions, peers }, row) => peers.ids[row] - peers.ids[partitions.start(row)] + 1,
  ),
  percent_rank: ranking(
    "(rank - 1) / (rows in the partition - 1).",
    "number",
    (input, row) => (input.peers.start(row) - input.partitions.start(row)) / Math.max(sizeOf(input, row) - 1, 1),
  ),
  cume_dist: ranking(
    "The share of the partition up to the row's last peer.",
    "number",
    (input, row) => (input.peers.end(row) - input.partitions.start(row)) / sizeOf(input, row),
  ),
  ntile: {
    description: "Which of so many equal buckets the row falls in, from 1.",
    overloads: [{ parameters: ["integer"], returns: "integer" }],
    evaluate: ntile,
  },
  lag: shifting("earlier"),
  lead: shifting("later"),
  first_value: picking(
    "The value in the frame's first row.",
    (type) => [[type]],
    (input, row) => inFrame(input, row, input.start(row)),
  ),
  last_value: picking(
    "The value in the frame's last row.",
    (type) => [[type]],
    (input, row) => inFrame(input, row, input.end(row) - 1),
  ),
  nth_value: picking("The value in the frame's nth row, from 1.", (type) => [[type, "integer"]], (input, row) => {
    const nth = positive("nth_value", input.operands[1], row);
    return nth === null ? null : inFrame(input, row, input.start(row) + nth - 1);
  }),
}));

/** Empty for an aggregate or an unknown name. */
export function windowOverloadsOf(name: string): readonly Signature[] {
  return WINDOW_FUNCTIONS.get(name)?.overloads ?? [];
}
