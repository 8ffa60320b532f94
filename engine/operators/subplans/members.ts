import type { Comparison } from "../../subplans.ts";
import type { Type, Value } from "../../types.ts";
import { type Comparator, comparator, type HashKey } from "../../values/compare.ts";
import { equalityKey } from "./row_key.ts";

/** As much of a subquery's rows as it takes to answer `subject operator ANY (rows)`. */
export interface Members {
  /** Returns whether the row is held. */
  add(row: Value[]): boolean;
  test(subject: readonly Value[]): boolean | null;
}

export function membersFor(operator: Comparison, types: readonly Type[]): Members {
  return operator === "=" ? new RowSet(types) : new Extremes(operator, comparator(types[0]));
}

class RowSet implements Members {
  readonly #keyOf: ReturnType<typeof equalityKey>;
  readonly #comparators: readonly Comparator[];
  readonly #whole = new Map<HashKey, Value[]>();
  readonly #withNulls: Value[][] = [];

  constructor(types: readonly Type[]) {
    this.#keyOf = equalityKey(types);
    this.#comparators = types.map(comparator);
  }

  add(row: Value[]): boolean {
    const key = this.#keyOf(row);
    if (key === undefined ? row.length === 1 && this.#withNulls.length > 0 : this.#whole.has(key)) return false;
    if (key === undefined) this.#withNulls.push(row);
    else this.#whole.set(key, row);
    return true;
  }

  test(subject: readonly Value[]): boolean | null {
    const key = this.#keyOf(subject);
    if (key !== undefined && this.#whole.has(key)) return true;
    const mayEqual = (row: readonly Value[]): boolean =>
      row.every((value, i) => value === null || subject[i] === null || this.#comparators[i](value, subject[i]) === 0);
    return this.#withNulls.some(mayEqual) || (key === undefined && this.#whole.values().some(mayEqual)) ? null : false;
  }
}

const HOLDS: Record<Exclude<Comparison, "=">, (order: number) => boolean> = {
  "<>": (order) => order !== 0,
  "<": (order) => order < 0,
  "<=": (order) => order <= 0,
  ">": (order) => order > 0,
  ">=": (order) => order >= 0,
};

/** An inequality holds for some value only if it holds for the least or the greatest. */
class Extremes implements Members {
  #least: Value = null;
  #greatest: Value = null;
  #hasNull = false;

  constructor(private readonly operator: keyof typeof HOLDS, private readonly compare: Comparator) {}

  add([value]: Value[]): boolean {
    if (value === null) this.#hasNull = true;
    else {
      if (this.#least === null || this.compare(value, this.#least) < 0) this.#least = value;
      if (this.#greatest === null || this.compare(value, this.#greatest) > 0) this.#greatest = value;
    }
    return false;
  }

  test([subject]: readonly Value[]): boolean | null {
    if (this.#least !== null) {
      if (subject === null) return null;
      const holds = HOLDS[this.operator];
      if (holds(this.compare(subject, this.#least)) || holds(this.compare(subject, this.#greatest!))) return true;
    }
    return this.#hasNull ? null : false;
  }
}
