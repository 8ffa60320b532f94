import { type Column, type DictionaryColumn, type Nulls, valueAt } from "../column.ts";
import { isObjectType, type Type, type Value } from "../types.ts";
import { hashKey } from "../values/compare.ts";
import { NumberTable } from "./number_table.ts";

/** Numbers one column's distinct values, NULL included, from 0 in the order that they first appear. */
export interface ValueIds {
  readonly size: number;
  /** Writes an id for each of the first `count` of `rows`. */
  assign(column: Column, rows: Int32Array, count: number, ids: Int32Array): void;
}

export function valueIds(type: Type): ValueIds {
  return type === "string" || isObjectType(type) ? new ObjectIds(type) : new NumericIds();
}

/** Ids by way of a `Map`, for whatever has no faster way. */
class MappedIds {
  size = 0;
  protected mapped: Map<unknown, number> | undefined;

  protected idOf(key: unknown): number {
    let id = (this.mapped ??= new Map()).get(key);
    if (id === undefined) this.mapped.set(key, id = this.size++);
    return id;
  }
}

/** Integers from 0 up to this index an array instead of being hashed. */
const SMALL_INTEGERS = 1 << 16;
const NO_IDS = new Int32Array(0);

function grown(ids: Int32Array, length: number): Int32Array {
  const larger = new Int32Array(length);
  larger.set(ids);
  return larger;
}

class NumericIds extends MappedIds implements ValueIds {
  readonly #table = new NumberTable();
  /** The id plus 1 of each small integer; a cache in front of the table. */
  #small: Int32Array = NO_IDS;

  assign(column: Column, rows: Int32Array, count: number, ids: Int32Array): void {
    if (column.encoding === "flat" && column.values instanceof Float64Array) {
      return this.#assignDoubles(column.values, column.nulls, rows, count, ids);
    }
    for (let i = 0; i < count; i++) {
      const value = valueAt(column, rows[i]);
      ids[i] = value === null || typeof value === "bigint" ? this.idOf(value) : this.#idOfNumber(Number(value));
    }
  }

  #assignDoubles(values: Float64Array, nulls: Nulls, rows: Int32Array, count: number, ids: Int32Array): void {
    if (this.#small === NO_IDS && count >= 1024) this.#small = new Int32Array(SMALL_INTEGERS);
    const small = this.#small;
    for (let i = 0; i < count; i++) {
      const row = rows[i], value = values[row], index = value | 0;
      if (nulls !== null && nulls[row] !== 0) ids[i] = this.idOf(null);
      else if (index !== value || index < 0 || index >= small.length) ids[i] = this.#idOfNumber(value);
      else ids[i] = (small[index] ||= this.#idOfNumber(value) + 1) - 1;
    }
  }

  #idOfNumber(value: number): number {
    if (value !== value) return this.idOf(NaN);
    const id = this.#table.idOf(value, this.size);
    if (id === this.size) this.size++;
    return id;
  }
}

/** A dictionary gets an array by code once it has no more than this many codes for each row seen. */
const CODES_PER_ROW = 16;

class ObjectIds extends MappedIds implements ValueIds {
  readonly #key: (value: NonNullable<Value>) => unknown;
  #dictionary: readonly string[] | undefined;
  #dictionaryRows = 0;
  /** The id plus 1 of each of the dictionary's codes. */
  #byCode: Int32Array = NO_IDS;
  /** While all strings have come by one dictionary's codes, a new code is a new string and nothing need be hashed. */
  #hashing = false;

  constructor(type: Type) {
    super();
    this.#key = hashKey(type);
  }

  assign(column: Column, rows: Int32Array, count: number, ids: Int32Array): void {
    if (column.encoding === "dictionary" && this.#adopt(column.dictionary, count)) {
      return this.#assignCodes(column, rows, count, ids);
    }
    this.#startHashing();
    if (column.encoding === "flat" && column.type === "string" && !column.nulls) {
      const { values } = column;
      for (let i = 0; i < count; i++) ids[i] = this.idOf(values[rows[i]]);
      return;
    }
    for (let i = 0; i < count; i++) {
      const value = valueAt(column, rows[i]);
      ids[i] = this.idOf(value === null || typeof value === "string" ? value : this.#key(value));
    }
  }

  /** Whether `#byCode` now covers the dictionary. */
  #adopt(dictionary: readonly string[], count: number): boolean {
    if (dictionary !== this.#dictionary) {
      if (this.#dictionary) this.#startHashing();
      this.#dictionary = dictionary;
      this.#dictionaryRows = 0;
      this.#byCode = NO_IDS;
    }
    this.#dictionaryRows += count;
    if (dictionary.length <= this.#byCode.length) return true;
    if (dictionary.length > this.#dictionaryRows * CODES_PER_ROW) return false;
    this.#byCode = grown(this.#byCode, Math.max(dictionary.length, this.#byCode.length * 2));
    return true;
  }

  #assignCodes({ codes, dictionary, nulls }: DictionaryColumn, rows: Int32Array, count: number, ids: Int32Array): void {
    const byCode = this.#byCode;
    for (let i = 0; i < count; i++) {
      const row = rows[i], code = codes[row];
      if (nulls !== null && nulls[row] !== 0) ids[i] = this.idOf(null);
      else ids[i] = (byCode[code] ||= (this.#hashing ? this.idOf(dictionary[code]) : this.size++) + 1) - 1;
    }
  }

  #startHashing(): void {
    if (this.#hashing) return;
    this.#hashing = true;
    const mapped = this.mapped ??= new Map(), byCode = this.#byCode;
    for (let code = 0; code < byCode.length; code++) {
      if (byCode[code] !== 0) mapped.set(this.#dictionary![code], byCode[code] - 1);
    }
  }
}
