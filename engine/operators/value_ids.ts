import { allocateValues, type Column, type DictionaryColumn, type Nulls, valueAt } from "../column.ts";
import type { Type, Value } from "../types.ts";
import { hashKey } from "../values/compare.ts";
import { IdMap } from "./id_map.ts";
import { assignClose, findClose, findSerial, type IdTarget } from "./integer_ids.ts";
import { NumberTable } from "./number_table.ts";

/** Numbers one column's distinct values, NULL included, from 0 in the order that they first appear. */
export interface ValueIds {
  readonly size: number;
  /** About how much memory it takes. */
  readonly bytes: number;
  /** Writes an id for each of the first `count` of `rows`. */
  assign(column: Column, rows: Int32Array, count: number, ids: Int32Array): void;
  /** Like `assign`, but writes -1 for a value that has no id yet. */
  find(column: Column, rows: Int32Array, count: number, ids: Int32Array): void;
}

export function valueIds(type: Type): ValueIds {
  return Array.isArray(allocateValues(type, 0)) ? new ObjectIds(type) : new NumericIds();
}

/** Ids by way of a `Map`, for whatever has no faster way. */
class MappedIds {
  size = 0;
  protected mapped: IdMap | undefined;

  protected idOf(key: unknown): number {
    let id = (this.mapped ??= new IdMap()).find(key);
    if (id < 0) this.mapped.add(key, id = this.size++);
    return id;
  }

  protected findMapped(key: unknown): number {
    return this.mapped?.find(key) ?? -1;
  }
}

const NO_IDS = new Int32Array(0);

function grown(ids: Int32Array, length: number, offset = 0): Int32Array {
  const larger = new Int32Array(length);
  larger.set(ids, offset);
  return larger;
}

/** What bounds the range of integers that index an array instead of being hashed. */
const DENSE = { perRow: 64, perValue: 16, anyway: 1 << 20, most: 1 << 24, mostMoved: 1 << 14 };

class NumericIds extends MappedIds implements ValueIds {
  #table = new NumberTable();
  /** The id plus 1 of each integer from `#base` up. The range only widens; a value met before then is in the table. */
  #dense: Int32Array = NO_IDS;
  #base = 0;
  #rows = 0;
  /** When to try again to move the table's values into the array, by the number of rows met. */
  #gatherAt = 1024;
  /** Set while each value is this plus its id, as with serial keys, which need no looking up. */
  #first: number | undefined;

  get bytes(): number {
    return this.#table.bytes + this.#dense.byteLength + (this.mapped?.bytes ?? 0);
  }

  assign(column: Column, rows: Int32Array, count: number, ids: Int32Array): void {
    const numbers = numbersOf(column), known = this.size;
    if (this.#rows === 0 && count > 0 && Number.isInteger(numbers?.[rows[0]])) this.#first = numbers![rows[0]];
    if (
      this.#first !== undefined && (!numbers || column.nulls || !countsUp(numbers, rows, count, this.#first + known))
    ) {
      this.#first = undefined;
    }
    this.#meet(count);
    const target = this.#target(ids);
    const done = numbers && this.#table.size === 0 ? assignClose(column, rows, count, target) : 0;
    this.size = target.size;
    for (let i = done; i < count; i++) {
      if (
        numbers && (i = this.#copyDense(numbers, column.nulls, rows, i, count, ids, this.#table.size === 0)) === count
      ) return;
      const value = valueAt(column, rows[i]);
      ids[i] = isMapped(value) ? this.idOf(value) : this.#idOfNumber(Number(value));
    }
  }

  find(column: Column, rows: Int32Array, count: number, ids: Int32Array): void {
    if (this.size > 0) this.#meet(count);
    const numbers = numbersOf(column), target = this.#target(ids);
    if (numbers && this.#first !== undefined) {
      return void findSerial(column, rows, count, { ...target, base: this.#first, span: this.size });
    }
    if (numbers && target.span > 0 && this.#table.size === 0 && !this.mapped) {
      return void findClose(column, rows, count, target);
    }
    for (let i = 0; i < count; i++) {
      if (numbers && (i = this.#copyDense(numbers, column.nulls, rows, i, count, ids, false)) === count) return;
      const value = valueAt(column, rows[i]);
      ids[i] = isMapped(value) ? this.findMapped(value) : this.#findNumber(Number(value));
    }
  }

  #target(ids: Int32Array): IdTarget {
    return { base: this.#base, span: this.#dense.length, places: this.#dense, size: this.size, ids };
  }

  /** Integers that were too far apart for an array become worth one as more rows look them up. */
  #meet(rows: number): void {
    const { size } = this.#table;
    if ((this.#rows += rows) < this.#gatherAt || size === 0 || size > DENSE.mostMoved || this.#rows < 16 * size) return;
    this.#gatherAt = 2 * this.#rows;
    const entries = [...this.#table.entries()];
    if (!entries.every(([value]) => (value | 0) === value && this.#cover(value | 0))) return;
    for (const [value, id] of entries) this.#dense[value - this.#base] = id + 1;
    this.#table = new NumberTable();
  }

  /** Writes ids from `start` for as long as the array has them or `adds` new ones, and returns where it stopped. */
  #copyDense(
    values: Numbers,
    nulls: Nulls,
    rows: Int32Array,
    start: number,
    count: number,
    ids: Int32Array,
    adds: boolean,
  ): number {
    const dense = this.#dense, base = this.#base, span = dense.length;
    for (let i = start; i < count; i++) {
      const row = rows[i], value = values[row], integer = value | 0, index = integer - base;
      if (integer !== value || index < 0 || index >= span || (nulls !== null && nulls[row] !== 0)) return i;
      let id = dense[index];
      if (id === 0) {
        if (!adds) return i;
        id = dense[index] = ++this.size;
      }
      ids[i] = id - 1;
    }
    return count;
  }

  #findNumber(value: number): number {
    const index = value - this.#base;
    const id = (value | 0) === value && index >= 0 && index < this.#dense.length ? this.#dense[index] - 1 : -1;
    return id < 0 && this.#table.size > 0 ? this.#table.find(value) : id;
  }

  #idOfNumber(value: number): number {
    if ((value | 0) === value && this.#cover(value | 0)) {
      const known = this.#findNumber(value), id = known < 0 ? this.size++ : known;
      this.#dense[value - this.#base] = id + 1;
      return id;
    }
    const id = this.#table.idOf(value, this.size);
    if (id === this.size) this.size++;
    return id;
  }

  /** Whether the array reaches the integer, after widening it if that is worth the memory. */
  #cover(value: number): boolean {
    const dense = this.#dense, base = dense === NO_IDS ? value : this.#base, end = base + dense.length;
    if (value >= base && value < end) return true;
    const length = Math.max(value + 1 - base, end - value, 2 * dense.length);
    const worthwhile = Math.max(DENSE.anyway, DENSE.perValue * this.size);
    if (length > Math.min(DENSE.perRow * this.#rows, worthwhile, DENSE.most)) return false;
    this.#base = value < base ? end - length : base;
    this.#dense = grown(dense, length, base - this.#base);
    return true;
  }
}

function isMapped(value: Value): boolean {
  return value === null || typeof value === "bigint" || value !== value;
}

/** Whether the values are `next`, `next + 1` and so on, within 32 bits. */
function countsUp(values: Numbers, rows: Int32Array, count: number, next: number): boolean {
  for (let i = 0; i < count; i++) if (values[rows[i]] !== next + i) return false;
  return Math.abs(next) + count < 2 ** 31;
}

type Numbers = Float64Array | Int32Array;

function numbersOf(column: Column): Numbers | undefined {
  if (column.encoding !== "flat") return undefined;
  return column.values instanceof Float64Array || column.values instanceof Int32Array ? column.values : undefined;
}

/** A dictionary gets an array by code once it has no more than this many codes for each row seen. */
const CODES_PER_ROW = 16;
const MAX_UNHASHED = 1 << 17;

/** What is known of each code of the dictionary met last; 0 where nothing is. */
class CodeCache {
  dictionary: readonly string[] | undefined;
  entries: Int32Array = NO_IDS;
  #rows = 0;

  /** Whether `entries` now covers the dictionary, which `count` more rows use. */
  adopt(dictionary: readonly string[], count: number): boolean {
    if (dictionary !== this.dictionary) [this.dictionary, this.entries, this.#rows] = [dictionary, NO_IDS, 0];
    this.#rows += count;
    if (dictionary.length <= this.entries.length) return true;
    if (dictionary.length > this.#rows * CODES_PER_ROW) return false;
    this.entries = grown(this.entries, Math.max(dictionary.length, this.entries.length * 2));
    return true;
  }
}

/** Writes ids up to the first new code, and returns where that is. A loop that calls nothing is much quicker. */
function copyKnown(codes: Int32Array, byCode: Int32Array, rows: Int32Array, count: number, ids: Int32Array): number {
  for (let i = 0; i < count; i++) {
    const id = byCode[codes[rows[i]]];
    if (id === 0) return i;
    ids[i] = id - 1;
  }
  return count;
}

class ObjectIds extends MappedIds implements ValueIds {
  readonly #key: (value: NonNullable<Value>) => unknown;
  /** The id plus 1 of each code. */
  readonly #assigned = new CodeCache();
  /** What `find` gave for each code, plus 2. */
  #found: CodeCache | undefined;
  /** While all strings have come by one dictionary's codes, a new code is a new string and nothing need be hashed. */
  #hashing = false;

  constructor(type: Type) {
    super();
    this.#key = hashKey(type);
  }

  get bytes(): number {
    return this.#assigned.entries.byteLength + (this.mapped?.bytes ?? 0);
  }

  assign(column: Column, rows: Int32Array, count: number, ids: Int32Array): void {
    this.#found = undefined;
    if (column.encoding === "dictionary") {
      if (this.#assigned.dictionary && this.#assigned.dictionary !== column.dictionary) this.#startHashing();
      if (this.#assigned.adopt(column.dictionary, count)) return this.#assignCodes(column, rows, count, ids);
    }
    this.#startHashing();
    if (column.encoding === "flat" && column.type === "string" && !column.nulls) {
      const { values } = column;
      for (let i = 0; i < count; i++) ids[i] = this.idOf(values[rows[i]]);
      return;
    }
    for (let i = 0; i < count; i++) ids[i] = this.idOf(this.#keyAt(column, rows[i]));
  }

  find(column: Column, rows: Int32Array, count: number, ids: Int32Array): void {
    this.#startHashing();
    const found = this.#found ??= new CodeCache();
    if (column.encoding !== "dictionary" || !found.adopt(column.dictionary, count)) {
      for (let i = 0; i < count; i++) ids[i] = this.findMapped(this.#keyAt(column, rows[i]));
      return;
    }
    const { codes, dictionary, nulls } = column, byCode = found.entries;
    for (let i = 0; i < count; i++) {
      const row = rows[i], code = codes[row];
      if (nulls !== null && nulls[row] !== 0) ids[i] = this.findMapped(null);
      else ids[i] = (byCode[code] ||= this.findMapped(dictionary[code]) + 2) - 2;
    }
  }

  #keyAt(column: Column, row: number): unknown {
    const value = valueAt(column, row);
    return value === null || typeof value === "string" ? value : this.#key(value);
  }

  #assignCodes({ codes, dictionary, nulls }: DictionaryColumn, rows: Int32Array, count: number, ids: Int32Array): void {
    const byCode = this.#assigned.entries;
    // Many strings left unhashed would all have to be hashed in one turn.
    if (this.size > MAX_UNHASHED) this.#startHashing();
    for (let i = nulls ? 0 : copyKnown(codes, byCode, rows, count, ids); i < count; i++) {
      const row = rows[i], code = codes[row];
      if (nulls !== null && nulls[row] !== 0) ids[i] = this.idOf(null);
      else ids[i] = (byCode[code] ||= (this.#hashing ? this.idOf(dictionary[code]) : this.size++) + 1) - 1;
    }
  }

  #startHashing(): void {
    if (this.#hashing) return;
    this.#hashing = true;
    const mapped = this.mapped ??= new IdMap(), { dictionary, entries } = this.#assigned;
    for (let code = 0; code < entries.length; code++) {
      if (entries[code] !== 0) mapped.add(dictionary![code], entries[code] - 1);
    }
  }
}
