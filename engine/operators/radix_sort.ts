import type { Batch } from "../batch.ts";
import { type Column, columnLength } from "../column.ts";
import { inChunks, type Work } from "../pacer.ts";
import type { SortKey } from "../plan.ts";
import { insertionSort, mergeSort } from "./merge_sort.ts";
import { type RowOrder, rowOrder } from "./row_order.ts";
import { type SortWords, sortWords, type Word } from "./sort_words.ts";

/** What `sortRows` needs for each row, besides the row itself. */
export const SORT_BYTES_PER_ROW = 16;

const FEW_ROWS = 16;
const MAX_DIGIT_BITS = 11;
const ROWS_PER_TURN = 8192;

/** The first `limit` row numbers in order, ties as they came. No key may be a column of payloads. */
export function* sortRows(batch: Batch, keys: readonly SortKey[], limit = Infinity): Work<Int32Array> {
  const { length } = batch, rows = new Int32Array(length), order = rowOrder(batch, keys);
  yield* inChunks(0, length, (from, to) => {
    for (let row = from; row < to; row++) rows[row] = row;
  });
  if (length <= FEW_ROWS) insertionSort(rows, 0, length, order);
  else yield* new RadixSort(rows, yield* sortWords(batch.columns, keys, sortColumn), order, limit).sort(0, length, 0);
  return limit < length ? rows.slice(0, limit) : rows;
}

function sortColumn(column: Column): Work<Int32Array> {
  const key = { column: 0, descending: false, nullsFirst: false };
  return sortRows({ length: columnLength(column), columns: [column] }, [key]);
}

/** Row numbers, each beside one word of its key. */
interface Lane {
  readonly rows: Int32Array;
  readonly words: Int32Array;
}

/** Sorts rows by their first word, then each run of ties by the next word, and so on. */
class RadixSort {
  readonly #main: Lane;
  readonly #spare: Lane;
  readonly #places: Int32Array;

  constructor(rows: Int32Array, readonly key: SortWords, readonly order: RowOrder, readonly limit: number) {
    this.#main = { rows, words: new Int32Array(rows.length) };
    this.#spare = { rows: new Int32Array(rows.length), words: new Int32Array(rows.length) };
    this.#places = new Int32Array(1 << digitBits(rows.length));
  }

  /** The rows from `start` to `end` agree in their words before `depth`. */
  *sort(start: number, end: number, depth: number): Work {
    const { words, exact } = this.key, main = this.#main;
    let differing = 0;
    for (; differing === 0 && depth < words.length; depth++) {
      const word = words[depth], first = word(main.rows[start]);
      yield* inChunks(start, end, (from, to) => differing |= readWords(main, from, to, word, first));
    }
    if (differing === 0) return exact ? undefined : yield* mergeSort(main.rows.subarray(start, end), this.order);
    yield* this.#sortWords(start, end, differing);
    if (depth < words.length || !exact) yield* this.#sortTies(start, end, depth);
  }

  /** Least significant digit first, over only the bits that differ. */
  *#sortWords(start: number, end: number, differing: number): Work {
    const lowest = 31 - Math.clz32(differing & -differing), span = 32 - Math.clz32(differing) - lowest;
    const bits = Math.ceil(span / Math.ceil(span / digitBits(end - start))), mask = (1 << bits) - 1;
    const places = this.#places;
    let source = this.#main, target = this.#spare;
    for (let shift = lowest; shift < lowest + span; shift += bits) {
      if ((differing >>> shift & mask) === 0) continue;
      places.fill(0, 0, mask + 1);
      yield* inChunks(start, end, (from, to) => countDigits(source.words, from, to, shift, mask, places));
      countsToPlaces(places, mask, start);
      yield* inChunks(start, end, (from, to) => scatter(source, target, from, to, shift, mask, places));
      [source, target] = [target, source];
    }
    if (source === this.#main) return;
    yield* inChunks(start, end, (from, to) => {
      target.rows.set(source.rows.subarray(from, to), from);
      target.words.set(source.words.subarray(from, to), from);
    });
  }

  *#sortTies(start: number, end: number, depth: number): Work {
    for (let at = start; at < Math.min(end, this.limit);) {
      const stop = Math.min(at + ROWS_PER_TURN, end, this.limit);
      at = this.#sortShortTies(at, stop, end);
      if (at < stop) yield* this.sort(at, at = tieEnd(this.#main.words, at, end), depth);
      yield;
    }
  }

  /** Returns where it stopped: past `stop`, or at a long run of ties. */
  #sortShortTies(at: number, stop: number, end: number): number {
    const { rows, words } = this.#main;
    while (at < stop) {
      const next = tieEnd(words, at, Math.min(end, at + FEW_ROWS + 1));
      if (next - at > FEW_ROWS) break;
      insertionSort(rows, at, next, this.order);
      at = next;
    }
    return at;
  }
}

/** No more buckets than rows. */
function digitBits(rows: number): number {
  return Math.min(31 - Math.clz32(rows), MAX_DIGIT_BITS);
}

function tieEnd(words: Int32Array, start: number, end: number): number {
  let next = start + 1;
  while (next < end && words[next] === words[start]) next++;
  return next;
}

/** Returns the bits in which any word differs from `first`. */
function readWords({ rows, words }: Lane, from: number, to: number, word: Word, first: number): number {
  let differing = 0;
  for (let at = from; at < to; at++) differing |= (words[at] = word(rows[at])) ^ first;
  return differing;
}

function countDigits(
  words: Int32Array,
  from: number,
  to: number,
  shift: number,
  mask: number,
  counts: Int32Array,
): void {
  for (let at = from; at < to; at++) counts[words[at] >>> shift & mask]++;
}

function countsToPlaces(places: Int32Array, mask: number, start: number): void {
  for (let digit = 0; digit <= mask; digit++) {
    const count = places[digit];
    places[digit] = start;
    start += count;
  }
}

function scatter(
  source: Lane,
  target: Lane,
  from: number,
  to: number,
  shift: number,
  mask: number,
  places: Int32Array,
): void {
  const { rows, words } = source, { rows: targetRows, words: targetWords } = target;
  for (let at = from; at < to; at++) {
    const word = words[at], place = places[word >>> shift & mask]++;
    targetRows[place] = rows[at];
    targetWords[place] = word;
  }
}
