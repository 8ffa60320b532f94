import { type Column, columnLength, flatColumn, flatten } from "../column.ts";
import { inChunks, type Work } from "../pacer.ts";
import type { SortKey } from "../plan.ts";
import { isObjectType, type Value } from "../types.ts";
import type { Decimal } from "../values/decimal.ts";

/** 32 bits of a row's key. Rows compare as their words do, taken in turn and without a sign. */
export type Word = (row: number) => number;

export interface SortWords {
  readonly words: readonly Word[];
  /** Otherwise rows whose words are all equal may still differ. */
  readonly exact: boolean;
}

/** Gives the row numbers of a column of strings, in order. */
type SortStrings = (column: Column) => Work<Int32Array>;

const MAX_WORDS = 64;
const MAX_TEXT_WORDS = 32;

export function* sortWords(columns: readonly Column[], keys: readonly SortKey[], sort: SortStrings): Work<SortWords> {
  const words: Word[] = [];
  for (const { column, descending, nullsFirst } of keys) {
    const { nulls } = columns[column], values = yield* valueWords(columns[column], sort);
    const flip = descending ? -1 : 0, nullFlip = Number(nullsFirst);
    if (nulls) words.push((row) => nulls[row] ^ nullFlip);
    for (const word of values.words) {
      words.push(nulls ? (row) => nulls[row] !== 0 ? 0 : word(row) ^ flip : descending ? (row) => ~word(row) : word);
    }
    if (!values.exact || words.length > MAX_WORDS) return { words, exact: false };
  }
  return { words, exact: true };
}

function* valueWords(column: Column, sort: SortStrings): Work<SortWords> {
  if (column.encoding === "dictionary" && column.dictionary.length <= columnLength(column)) {
    const { codes } = column, ranks = yield* ranksOf(yield* sort(flatColumn("string", column.dictionary.slice())));
    return { words: [(row) => ranks[codes[row]]], exact: true };
  }
  if (column.encoding === "dictionary") {
    const { codes, dictionary, nulls } = column;
    return yield* textWords((row) => nulls?.[row] ? "" : dictionary[codes[row]], codes.length);
  }
  const { type, values, nulls } = flatten(column);
  if (values instanceof Uint8Array) return { words: [(row) => values[row]], exact: true };
  if (values instanceof Int32Array) return { words: [(row) => values[row] ^ 1 << 31], exact: true };
  if (values instanceof Float64Array) return { words: doubleWords(values), exact: true };
  if (type === "string") return yield* textWords((row) => nulls?.[row] ? "" : values[row] as string, values.length);
  if (type !== "decimal" && isObjectType(type)) return { words: [], exact: false };
  const nearest = type === "decimal" ? (value: Value) => (value as Decimal).toNumber() : Number;
  const doubles = new Float64Array(values.length);
  yield* inChunks(0, values.length, (from, to) => {
    for (let row = from; row < to; row++) if (!nulls?.[row]) doubles[row] = nearest(values[row]);
  });
  return { words: doubleWords(doubles), exact: false };
}

/** Each row's place among the sorted row numbers. */
export function* ranksOf(sorted: Int32Array): Work<Int32Array> {
  const ranks = new Int32Array(sorted.length);
  yield* inChunks(0, sorted.length, (from, to) => {
    for (let rank = from; rank < to; rank++) ranks[sorted[rank]] = rank;
  });
  return ranks;
}

/** A double's bits order it once a negative's are inverted. Both zeros are equal, and every NaN is greatest. */
function doubleWords(values: Float64Array): Word[] {
  const bits = new Int32Array(values.buffer, values.byteOffset, 2 * values.length);
  return [
    (row) => values[row] >= 0 ? bits[2 * row + 1] | 1 << 31 : values[row] < 0 ? ~bits[2 * row + 1] : -1,
    (row) => values[row] >= 0 ? bits[2 * row] : values[row] < 0 ? ~bits[2 * row] : 0,
  ];
}

/** Two UTF-16 units to a word. The length comes last, because padding looks like U+0000. */
function* textWords(textAt: (row: number) => string, length: number): Work<SortWords> {
  let longest = 0;
  yield* inChunks(0, length, (from, to) => {
    for (let row = from; row < to; row++) longest = Math.max(longest, textAt(row).length);
  });
  const words = Array.from({ length: Math.min(Math.ceil(longest / 2), MAX_TEXT_WORDS) }, (_, i): Word => (row) => {
    const text = textAt(row);
    return unitAt(text, 2 * i) << 16 | unitAt(text, 2 * i + 1);
  });
  const exact = longest <= 2 * MAX_TEXT_WORDS;
  return { words: exact ? [...words, (row) => textAt(row).length] : words, exact };
}

/** Surrogates move to the top, which gives code-point order. */
function unitAt(text: string, index: number): number {
  const unit = index < text.length ? text.charCodeAt(index) : 0;
  return unit < 0xd800 ? unit : unit < 0xe000 ? unit + 0x2000 : unit - 0x800;
}
