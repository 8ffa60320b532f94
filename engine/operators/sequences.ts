// Aggregates whose result depends on the order of the rows.
import { appended, checkLength } from "../functions/text_size.ts";
import { inChunks, type Work } from "../pacer.ts";
import type { SortKey } from "../plan.ts";
import { COMPARABLE_TYPES, type Type, type Value } from "../types.ts";
import { retain } from "../values/collection.ts";
import { comparator } from "../values/compare.ts";
import {
  type AggregateDeclaration,
  type AggregateFamily,
  type AggregateOverload,
  collecting,
  type Fold,
} from "./aggregate_declaration.ts";
import { mergeSort } from "./merge_sort.ts";

type Row = readonly Value[];
type Order = (a: Row, b: Row) => number;

/** So few rows are sorted in a small part of a turn. */
const FEW_ROWS = 2048;

function rowComparator(keys: readonly SortKey[], types: readonly Type[]): Order {
  const comparators = types.map(comparator);
  return (a, b) => {
    for (const { column, descending, nullsFirst } of keys) {
      const x = a[column], y = b[column];
      const order = x === null || y === null
        ? (Number(x === null) - Number(y === null)) * (nullsFirst ? -1 : 1)
        : comparators[column](x, y) * (descending ? -1 : 1);
      if (order !== 0) return order;
    }
    return 0;
  };
}

/** Gives an overload its form for ORDER BY, which keeps every row. */
function sortable(
  overload: AggregateOverload,
  finish: (rows: Row[], order: Order) => Work<Value>,
): AggregateOverload {
  return {
    ...overload,
    ordered(keys, types): AggregateOverload {
      const order = rowComparator(keys, types), signature = { parameters: types, returns: overload.returns };
      const kept = collecting(signature, (operands) => `[${operands}]`, (rows: Row[]) => finish(rows, order));
      return { ...kept, required: overload.required };
    },
  };
}

function extended(text: string | null, more: string): string {
  retain(32 + 2 * more.length);
  return appended(text ?? "", more);
}

// Each value is kept with the delimiter before it, and the first delimiter is dropped at the end.
const appendText: Fold = ([count, text, skipped], [more, moreSkipped], use) =>
  `if (${count} === 0) ${skipped} = ${moreSkipped}; ${text} = ${use(extended)}(${text}, ${more});`;

function* sorted(rows: Row[], order: Order): Work<Row[]> {
  if (rows.length <= FEW_ROWS) return rows.sort(order);
  const positions = new Int32Array(rows.length), inOrder: Row[] = [];
  for (let i = 0; i < rows.length; i++) positions[i] = i;
  yield* mergeSort(positions, (a, b) => order(rows[a], rows[b]));
  yield* inChunks(0, rows.length, (from, to) => positions.subarray(from, to).forEach((i) => inOrder.push(rows[i])));
  return inOrder;
}

function* joinInOrder(rows: Row[], order: Order): Work<string> {
  const inOrder = yield* sorted(rows, order);
  let text = "", length = 0;
  yield* inChunks(0, rows.length, (from, to) => {
    const pieces = inOrder.slice(from, to).map(([value, delimiter], i) =>
      `${from + i > 0 ? delimiter ?? "" : ""}${value}`
    );
    for (const piece of pieces) checkLength(length += piece.length);
    text += pieces.join("");
  });
  return text;
}

const stringAgg = sortable(
  {
    parameters: ["string", "string"],
    returns: "string",
    required: [0],
    state: ["string", "number"],
    add: (state, [value, delimiter], use) =>
      appendText(state, [`(${delimiter} ?? "") + ${value}`, `${delimiter}?.length ?? 0`], use),
    merge: appendText,
    finish: (_, text: string, skipped: number) => text.slice(skipped),
  },
  joinInOrder,
);

function end(which: "first" | "last"): AggregateDeclaration {
  const merge: Fold = ([count, kept, keptIsNull], [value, isNull]) =>
    `${which === "first" ? `if (${count} === 0)` : ""} { ${kept} = ${value}; ${keptIsNull} = ${isNull}; }`;
  function* pick(rows: Row[], order: Order): Work<Value> {
    let [best] = rows;
    yield* inChunks(1, rows.length, (from, to) => {
      for (let i = from; i < to; i++) if ((order(rows[i], best) < 0) === (which === "first")) best = rows[i];
    });
    return best[0];
  }
  const overload = (parameters: readonly Type[]): AggregateOverload =>
    sortable({
      parameters,
      returns: parameters[0],
      required: parameters.length > 1 ? [1] : [],
      state: [parameters[0], "number"],
      add: (state, [value], use) => merge(state, [value, `+(${value} === null)`], use),
      merge,
      finish: (_, value, isNull) => isNull ? null : value,
    }, pick);
  return {
    description: `The value in the ${which} row, even if it is NULL, in row order or by the call's ORDER BY.`,
    keepsNulls: true,
    overloads: COMPARABLE_TYPES.flatMap((type) => [overload([type]), overload([type, "boolean"])]),
  };
}

export const SEQUENCES: AggregateFamily = {
  first: end("first"),
  last: end("last"),
  string_agg: {
    description: "Joins the values with a delimiter, in row order or as in `string_agg(name, ', ' ORDER BY name)`.",
    overloads: [stringAgg],
  },
};
