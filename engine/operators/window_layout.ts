import type { Batch } from "../batch.ts";
import { valueAt } from "../column.ts";
import { inChunks, type Work } from "../pacer.ts";
import type { FrameBound, SortKey } from "../plan.ts";
import { comparator } from "../values/compare.ts";
import { rowOrder } from "./row_order.ts";

/** Sorted rows, cut wherever some keys change. */
export class Stretches {
  private constructor(
    /** The stretch of each row. */
    readonly ids: Int32Array,
    /** The first row of each stretch, and then the number of rows. */
    readonly starts: Int32Array,
  ) {}

  static *of(rows: Batch, keys: readonly SortKey[]): Work<Stretches> {
    const ids = new Int32Array(rows.length), starts = new Int32Array(rows.length + 1), order = rowOrder(rows, keys);
    let id = 0;
    yield* inChunks(1, rows.length, (from, to) => {
      for (let row = from; row < to; row++) {
        if (order(row - 1, row) !== 0) starts[++id] = row;
        ids[row] = id;
      }
    });
    starts[id + 1] = rows.length;
    return new Stretches(ids, starts);
  }

  start(row: number): number {
    return this.starts[this.ids[row]];
  }

  /** One past the last row of the row's stretch. */
  end(row: number): number {
    return this.starts[this.ids[row] + 1];
  }
}

/** A window's rows in order. */
export interface Layout {
  readonly rows: Batch;
  readonly partitions: Stretches;
  readonly peers: Stretches;
  readonly order: readonly SortKey[];
}

/** A `FrameBound` whose value has become a column of the layout's rows. */
export type Bound = Exclude<FrameBound, { kind: "range" }> | { readonly kind: "range"; readonly column: number };

/** Gives the first row of each row's frame, or one past its last. An end may lie before its start. */
export function frameEdge(layout: Layout, bound: Bound, side: "start" | "end"): (row: number) => number {
  const { partitions, peers } = layout, past = side === "end" ? 1 : 0;
  switch (bound.kind) {
    case "unbounded":
      return (row) => partitions[side](row);
    case "rows":
      return (row) => clamp(row + bound.offset + past, partitions.start(row), partitions.end(row));
    case "groups":
      return (row) => {
        const first = peers.ids[partitions.start(row)], last = peers.ids[partitions.end(row) - 1];
        return peers.starts[clamp(peers.ids[row] + bound.offset + past, first, last + 1)];
      };
    case "range":
      return rangeEdge(layout, bound.column, side);
  }
}

function rangeEdge(
  { rows, partitions, peers, order }: Layout,
  column: number,
  side: "start" | "end",
): (row: number) => number {
  const [{ column: keyColumn, descending, nullsFirst }] = order;
  const keys = rows.columns[keyColumn], compare = comparator(keys.type), sign = descending ? -1 : 1;
  return (row) => {
    const limit = valueAt(rows.columns[column], row);
    if (limit === null) return peers[side](row);
    let low = partitions.start(row), high = partitions.end(row);
    while (low < high) {
      const middle = (low + high) >>> 1, key = valueAt(keys, middle);
      const place = key === null ? (nullsFirst ? -1 : 1) : compare(key, limit) * sign;
      if (place < 0 || (place === 0 && side === "end")) low = middle + 1;
      else high = middle;
    }
    return low;
  };
}

function clamp(value: number, least: number, most: number): number {
  return Math.max(least, Math.min(value, most)) | 0;
}
