// How the steps that sort, or that rely on order, compare rows.
import * as z from "zod";
import type { Batch } from "../engine/batch.ts";
import { flatten, valueAt } from "../engine/column.ts";
import { compileProjection } from "../engine/compiler/mod.ts";
import type { OptionPath } from "../engine/definition.ts";
import type { Evaluation, Expression } from "../engine/expression.ts";
import { mapChecked } from "../engine/problems.ts";
import type { PrepareContext, StepInput } from "../engine/step.ts";
import type { Value } from "../engine/types.ts";
import { comparator } from "../engine/values/compare.ts";
import { columnsOf, literal } from "../sql/build.ts";
import { findField } from "./fields.ts";

export const comparedField = z.strictObject({
  field: z.string().describe("The field to compare."),
  ignoreCase: z.boolean().default(false).describe("Compares text in lower case."),
  emptyIsNull: z.boolean().default(false).describe("Compares empty text as NULL."),
});

export const orderedField = comparedField.extend({
  descending: z.boolean().default(false).describe("Largest first."),
  nulls: z.enum(["first", "last"]).optional().describe(
    "`first` or `last`. By default, NULL sorts as the largest value.",
  ),
});

export const orderOption = z.array(z.union([z.string(), orderedField])).min(1);

export type OrderEntry = string | (Partial<z.output<typeof orderedField>> & { readonly field: string });

export interface OrderKey {
  readonly column: number;
  /** What is compared in its place. */
  readonly value: Expression;
  readonly descending: boolean;
  readonly nullsFirst: boolean;
}

/** The keys that an option lists, among the fields of the step's input or of another of its inputs. */
export function bindOrder(
  context: PrepareContext,
  option: string,
  entries: readonly OrderEntry[],
  input?: StepInput,
): OrderKey[] {
  const fields = input?.fields ?? context.input, columns = columnsOf(fields);
  return mapChecked(entries, (entry, i) => {
    const path: OptionPath = typeof entry === "string" ? [option, i] : [option, i, "field"];
    const given: Exclude<OrderEntry, string> = typeof entry === "string" ? { field: entry } : entry;
    const { descending = false, nulls } = given, column = findField(context, given.field, path, fields, input?.step);
    const value = columns[column].type === "string" ? comparedText(columns[column], given) : columns[column];
    return { column, value, descending, nullsFirst: nulls ? nulls === "first" : descending };
  });
}

function comparedText(text: Expression, { ignoreCase, emptyIsNull }: Exclude<OrderEntry, string>): Expression {
  const type = "string",
    cased: Expression = ignoreCase ? { kind: "call", type, name: "lower", operands: [text] } : text;
  if (!emptyIsNull) return cased;
  const when: Expression = { kind: "call", type: "boolean", name: "<>", operands: [text, literal(type, "")] };
  return { kind: "case", type, branches: [{ when, then: cased }], otherwise: literal(type, null) };
}

/** Gives the values that each row of a batch is compared by. */
export function keyReader(keys: readonly OrderKey[]): (batch: Batch, evaluation: Evaluation) => Value[][] {
  const project = compileProjection(keys.map(({ value }) => value));
  return (batch, evaluation) => {
    const columns = project(batch, evaluation).columns.map(flatten);
    return Array.from({ length: batch.length }, (_, row) => columns.map((column) => valueAt(column, row)));
  };
}

export type KeyComparator = (one: readonly Value[], other: readonly Value[]) => number;

/** NULL equals NULL. */
export function keyComparator(keys: readonly OrderKey[]): KeyComparator {
  const comparators = keys.map(({ value }) => comparator(value.type));
  return (one, other) => {
    for (let i = 0; i < keys.length; i++) {
      const a = one[i], b = other[i];
      if (a === b) continue;
      if (a === null || b === null) return (a === null) === keys[i].nullsFirst ? -1 : 1;
      const order = comparators[i](a, b);
      if (order !== 0) return keys[i].descending ? -order : order;
    }
    return 0;
  };
}
