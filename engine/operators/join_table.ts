import { type Batch, BATCH_ROWS, batchBytes, concatenating, pickColumns, splitBatch, takeRows } from "../batch.ts";
import { type Column, constantColumn } from "../column.ts";
import { scratchSpace, selectAll, type Selection } from "../compiler/selection.ts";
import type { MemoryBudget } from "../memory.ts";
import { inChunks, type Work } from "../pacer.ts";
import type { Field } from "../types.ts";
import { KeyTable } from "./key_table.ts";

export interface TableKey {
  readonly column: number;
  /** Otherwise a NULL matches nothing. */
  readonly nullsMatch?: boolean;
}

/** At most `BATCH_ROWS` matches: row `probed[i]` of the probing batch with row `held[i]` of the table. */
export interface Pairs {
  readonly probed: Int32Array;
  readonly held: Int32Array;
  /** How many of the probing rows have had all their matches by now. */
  readonly done: number;
  /** Set when `probed` is known to be each probing row once. */
  readonly everyRow?: boolean;
}

const keyIds = scratchSpace();

/**
 * Rows indexed by key: built once, then probed any number of times. With no keys, every row matches. A lookup is:
 *
 * ```ts ignore
 * const table = await inTurns(JoinTable.build(fields, batches, [{ column: 0 }], memory), signal);
 * const found = takeRowsOrNull(table.rows, table.firstMatches(pickColumns(batch, keyColumns)));
 * ```
 */
export class JoinTable {
  private constructor(
    readonly rows: Batch,
    private readonly keys: KeyTable,
    /** The rows of key `id` are `members[starts[id]..starts[id + 1]]`. Absent when each id is its one row's number. */
    private readonly index?: { readonly starts: Int32Array; readonly members: Int32Array },
  ) {}

  /** Charges `memory` for the table's copy of the rows and for its index, and leaves releasing to the caller. */
  static *build(
    fields: readonly Field[],
    batches: readonly Batch[],
    keys: readonly TableKey[],
    memory?: MemoryBudget,
  ): Work<JoinTable> {
    let length = 0;
    for (const batch of batches) {
      memory?.reserve(batchBytes(batch) + 12 * batch.length);
      length += batch.length;
      yield;
    }
    const table = new KeyTable(keys.map(({ column }) => fields[column].type)), ids = new Int32Array(length);
    let at = 0, charged = 0;
    for (const piece of batches.flatMap((batch) => [...splitBatch(batch)])) {
      const selection = matchable(piece, keys), assigned = keyIds(piece.length);
      table.assign(selection, assigned);
      spread(assigned, selection, ids.subarray(at, at += piece.length));
      memory?.reserve(Math.max(table.bytes - charged, 0));
      charged = Math.max(table.bytes, charged);
      yield;
    }
    const rows = yield* concatenating(fields, batches);
    return new JoinTable(rows, table, table.size === length ? undefined : yield* rowsById(ids, table.size));
  }

  /** For each row of `keys`, whose columns have the keys' types, an id for `pairs`; -1 if nothing matches. */
  find(keys: Batch, ids: Int32Array = new Int32Array(keys.length)): Int32Array {
    this.keys.find(selectAll(keys), ids);
    return ids;
  }

  /** Writes to `kept` the selected rows of `keys` that match, and returns how many do. */
  matching(keys: Selection, kept: Int32Array): number {
    const { rows, count } = keys, ids = keyIds(count);
    this.keys.find(keys, ids);
    let found = 0;
    for (let i = 0; i < count; i++) {
      kept[found] = rows[i];
      found += ~ids[i] >>> 31;
    }
    return found;
  }

  /** For each row of `keys`, the first of `rows` that matches, or -1. */
  firstMatches(keys: Batch): Int32Array {
    const ids = this.find(keys), { index } = this;
    return index ? ids.map((id) => id < 0 ? -1 : index.members[index.starts[id]]) : ids;
  }

  /** The matches of found rows, in order: of each row's, at most `take` after the first `skip`. */
  *pairs(ids: Int32Array, skip = 0, take = 2 ** 30): Generator<Pairs> {
    const cursor = { row: 0, taken: 0 };
    while (cursor.row < ids.length) {
      if (this.index) yield this.#nextPairs(ids, cursor, skip, take);
      else if (skip > 0) return;
      else yield uniquePairs(ids, cursor.row, cursor.row = Math.min(cursor.row + BATCH_ROWS, ids.length));
    }
  }

  #nextPairs(ids: Int32Array, cursor: { row: number; taken: number }, skip: number, take: number): Pairs {
    const { starts, members } = this.index!;
    const room = Math.min(BATCH_ROWS, ids.length * this.rows.length);
    const probed = new Int32Array(room), held = new Int32Array(room);
    let { row, taken } = cursor, count = 0;
    for (; row < ids.length; row++, taken = 0) {
      const id = ids[row];
      if (id < 0) continue;
      const first = starts[id] + skip, end = Math.min(starts[id + 1], first + take);
      for (; first + taken < end && count < room; taken++, count++) {
        probed[count] = row;
        held[count] = members[first + taken];
      }
      if (first + taken < end) break;
    }
    Object.assign(cursor, { row, taken });
    return { probed: probed.subarray(0, count), held: held.subarray(0, count), done: row };
  }
}

const uniqueProbed = scratchSpace();

function uniquePairs(ids: Int32Array, start: number, end: number): Pairs {
  if (start === 0 && end === ids.length && !ids.includes(-1)) {
    return {
      probed: selectAll({ length: end, columns: [] }).rows.subarray(0, end),
      held: ids,
      done: end,
      everyRow: true,
    };
  }
  const matched = uniqueProbed(end - start);
  let count = 0;
  for (let row = start; row < end; row++) {
    matched[count] = row;
    count += ~ids[row] >>> 31;
  }
  const probed = matched.slice(0, count), held = new Int32Array(count);
  for (let i = 0; i < count; i++) held[i] = ids[probed[i]];
  return { probed, held, done: end };
}

/** The key columns, without the rows that a NULL keeps from matching. */
function matchable(batch: Batch, keys: readonly TableKey[]): Selection {
  let selection = selectAll(pickColumns(batch, keys.map(({ column }) => column)));
  for (const { column, nullsMatch } of keys) {
    const { nulls } = batch.columns[column];
    if (!nulls || nullsMatch) continue;
    const rows = selection.rows.subarray(0, selection.count).filter((row) => nulls[row] === 0);
    selection = { batch: selection.batch, rows, count: rows.length };
  }
  return selection;
}

/** Gives each row its id, and -1 to those that were not selected. */
function spread(assigned: Int32Array, { rows, count }: Selection, ids: Int32Array): void {
  if (count === ids.length) return ids.set(assigned.subarray(0, count));
  ids.fill(-1);
  for (let i = 0; i < count; i++) ids[rows[i]] = assigned[i];
}

/** A counting sort. Each id's count is kept two places on, so that placing its rows leaves its start in place. */
function* rowsById(ids: Int32Array, size: number): Work<{ starts: Int32Array; members: Int32Array }> {
  const starts = new Int32Array(size + 2), members = new Int32Array(ids.length);
  yield* inChunks(0, ids.length, (from, to) => {
    for (let row = from; row < to; row++) if (ids[row] >= 0) starts[ids[row] + 2]++;
  });
  yield* inChunks(2, starts.length, (from, to) => {
    for (let id = from; id < to; id++) starts[id] += starts[id - 1];
  });
  yield* inChunks(0, ids.length, (from, to) => {
    for (let row = from; row < to; row++) if (ids[row] >= 0) members[starts[ids[row] + 1]++] = row;
  });
  return { starts, members };
}

/** Like `takeRows`, with a row of NULLs for each -1. */
export function takeRowsOrNull(batch: Batch, rows: Int32Array): Batch {
  if (!rows.includes(-1)) return takeRows(batch, rows);
  const { length } = rows;
  if (batch.length === 0) {
    return {
      length,
      columns: batch.columns.map(({ type }) => constantColumn(type, null, length)),
    };
  }
  const present = new Int32Array(length), missing = new Uint8Array(length);
  for (let i = 0; i < length; i++) {
    present[i] = Math.max(rows[i], 0);
    missing[i] = rows[i] >>> 31;
  }
  const columns = takeRows(batch, present).columns.map((column): Column => {
    const nulls = column.nulls ?? missing;
    if (nulls !== missing) { for (let i = 0; i < length; i++) nulls[i] |= missing[i]; }
    return { ...column, nulls };
  });
  return { length, columns };
}
