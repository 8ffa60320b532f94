import type { Batch } from "../batch.ts";
import { type Column, flatten } from "../column.ts";
import type { Expression } from "../expression.ts";
import type { SortKey } from "../plan.ts";
import type { Type, Value } from "../types.ts";
import { comparator } from "../values/compare.ts";

/** Negative if row `a` comes first, positive if row `b` does, and 0 for a tie. */
export type RowOrder = (a: number, b: number) => number;

export function rowOrder(batch: Batch, keys: readonly SortKey[]): RowOrder {
  const orders = keys.map((key) => keyOrder(batch.columns[key.column], key));
  if (orders.length === 1) return orders[0];
  return (a, b) => {
    let order = 0;
    for (let i = 0; order === 0 && i < orders.length; i++) order = orders[i](a, b);
    return order;
  };
}

function keyOrder(column: Column, { descending, nullsFirst }: SortKey): RowOrder {
  const order = valueOrder(column, descending ? -1 : 1), { nulls } = column, nullSide = nullsFirst ? -1 : 1;
  return nulls ? (a, b) => nulls[a] | nulls[b] ? (nulls[a] - nulls[b]) * nullSide | 0 : order(a, b) : order;
}

function valueOrder(column: Column, sign: number): RowOrder {
  const compare = comparator(column.type);
  if (column.encoding === "dictionary") {
    const { codes, dictionary } = column;
    return (a, b) => codes[a] === codes[b] ? 0 : compare(dictionary[codes[a]], dictionary[codes[b]]) * sign;
  }
  const { values } = flatten(column);
  if (Array.isArray(values)) return (a, b) => compare(values[a]!, values[b]!) * sign;
  return (a, b) => {
    const x = values[a], y = values[b];
    return x < y ? -sign : x > y ? sign : x === y ? 0 : (Number(x !== x) - Number(y !== y)) * sign | 0;
  };
}

/** Bounds how deeply the predicate nests. */
const MAX_TESTED_KEYS = 8;

/** A predicate that holds for every row that sorts strictly before `bound`, and for few others. */
export function comesBefore(bound: readonly Value[], types: readonly Type[], keys: readonly SortKey[]): Expression {
  const truth = (value: boolean): Expression => ({ kind: "literal", type: "boolean", value });
  const call = (name: string, ...operands: Expression[]): Expression => ({
    kind: "call",
    type: "boolean",
    name,
    operands,
  });
  const join = (kind: "and" | "or", ...operands: Expression[]): Expression => ({ kind, type: "boolean", operands });
  return keys.slice(0, MAX_TESTED_KEYS).reduceRight((onTie: Expression, { column: index, descending, nullsFirst }) => {
    const type = types[index], column: Expression = { kind: "column", type, index };
    const isNull: Expression = { kind: "is-null", type: "boolean", operand: column };
    if (bound[index] === null) return nullsFirst ? join("and", isNull, onTie) : join("or", call("not", isNull), onTie);
    const value: Expression = { kind: "literal", type, value: bound[index] }, before = descending ? ">" : "<";
    const byValue = join("and", call(`${before}=`, column, value), join("or", call(before, column, value), onTie));
    return nullsFirst ? join("or", isNull, byValue) : byValue;
  }, truth(keys.length > MAX_TESTED_KEYS));
}
