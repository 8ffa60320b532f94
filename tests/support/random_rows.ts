import { Buffer } from "node:buffer";
import type { Batch } from "../../engine/batch.ts";
import { bytesColumn, type Column, columnOf, dictionaryColumn } from "../../engine/column.ts";
import type { Expression } from "../../engine/expression.ts";
import type { Field, Type, Value } from "../../engine/types.ts";
import { Decimal } from "../../engine/values/decimal.ts";
import { TYPE_NAMES, type TypeName } from "../../wire/values.ts";

const SAFE = Number.MAX_SAFE_INTEGER;

/** The first four of each type are everyday values and the rest are awkward ones. */
const VALUES: Record<TypeName, readonly Value[]> = {
  string: ["a", "ab", "", "B", "é", "😀", "\uffff", "a%", "_b", "%😀_", "__proto__", '"; throw 1; //'],
  boolean: [true, false, true, false],
  integer: [0, 1, -3, 7, -1, 2 ** 31, SAFE, -SAFE, 94906267, 2n ** 53n, 2n ** 53n + 1n, 2n ** 63n - 1n, -(2n ** 63n)],
  number: [0, 1.5, -2, 7, -0, NaN, Infinity, -Infinity, 2 ** 1023, 5e-324],
  decimal: ["0", "1.5", "1.50", "-2", "0.00", "123456789012345678901.5"].map((text) => Decimal.parse(text)),
  date: [0, 1, -1, 20_000],
  timestamp: [0, 1, -1, 1.7e15, 2n ** 54n, 2n ** 54n + 1n],
  binary: [[], [0], [0, 1], [255]].map((bytes) => new Uint8Array(bytes)),
};

/** Two columns of each type. */
export const FIELDS: readonly Field[] = [...TYPE_NAMES, ...TYPE_NAMES].map((type, i) => ({ name: `c${i}`, type }));

/** Seeded rows over `FIELDS`, and batches of them in every encoding. */
export class RandomRows {
  #state: number;
  #dictionary: string[] = [];

  constructor(seed: number) {
    this.#state = Math.imul(seed + 1, 0x9e3779b1);
  }

  below(bound: number): number {
    this.#state = (Math.imul(this.#state, 1664525) + 1013904223) | 0;
    return Math.floor((this.#state >>> 0) / 2 ** 32 * bound);
  }

  pick<T>(items: readonly T[]): T {
    return items[this.below(items.length)];
  }

  several<T>(least: number, most: number, make: () => T): T[] {
    return Array.from({ length: least + this.below(most - least + 1) }, make);
  }

  value(type: Type, { awkward = true, nullable = true } = {}): Value {
    return nullable && this.below(6) === 0
      ? null
      : this.pick(VALUES[type as TypeName].slice(0, awkward ? undefined : 4));
  }

  column(type: Type = this.pick(TYPE_NAMES)): Expression & { kind: "column" } {
    return {
      kind: "column",
      type,
      index: FIELDS.findIndex((field) => field.type === type) + this.below(2) * TYPE_NAMES.length,
    };
  }

  rows(most: number): Value[][] {
    const styles = FIELDS.map(() => ({ awkward: this.below(2) === 0, nullable: this.below(2) === 0 }));
    return this.several(0, most, () => FIELDS.map(({ type }, i) => this.value(type, styles[i])));
  }

  batch(rows: readonly Value[][]): Batch {
    return { length: rows.length, columns: FIELDS.map(({ type }, i) => this.#encode(type, rows.map((row) => row[i]))) };
  }

  /** The rows cut at arbitrary places. Some batches are empty. */
  batches(rows: readonly Value[][]): Batch[] {
    const cuts = [0, ...this.several(0, 6, () => this.below(rows.length + 1)).sort((a, b) => a - b)];
    return cuts.map((start, i) => this.batch(rows.slice(start, cuts[i + 1])));
  }

  #encode(type: Type, values: readonly Value[]): Column {
    const flat = columnOf(type, values), choice = this.below(5);
    if ((type !== "string" && type !== "binary") || choice === 0) return flat;
    if (type === "binary" || choice === 1) {
      const cells = values.map((value) => Buffer.from(value as string ?? "")),
        offsets = new Uint32Array(values.length + 1);
      cells.forEach((cell, row) => offsets[row + 1] = offsets[row] + cell.length);
      return bytesColumn(type, Buffer.concat(cells), offsets, flat.nulls);
    }
    if (this.below(6) === 0) this.#dictionary = Array.from({ length: this.pick([0, 1, 300]) }, (_, i) => `unused ${i}`);
    const dictionary = this.#dictionary;
    const codeOf = (text: string): number =>
      dictionary.includes(text) ? dictionary.indexOf(text) : dictionary.push(text) - 1;
    const codes = Int32Array.from(values, (value) => value === null ? 9999 : codeOf(value as string));
    return dictionaryColumn(codes, dictionary, flat.nulls);
  }
}
