import * as z from "zod";
import type { Plan } from "../../engine/plan.ts";
import { defineStep } from "../../engine/step.ts";
import type { Field } from "../../engine/types.ts";
import { columnsOf } from "../../sql/build.ts";
import { samePlaces } from "../columns.ts";
import { bindOrder, type OrderKey, orderOption } from "../ordering.ts";
import { planStep, scanOf } from "../plan.ts";

export const sort = defineStep({
  type: "sort",
  description: "Sorts all its rows in memory, text by code point. Equal rows keep their order. " +
    "It waits for its input to end, so in a stream it belongs in the child.",
  example: `name: hottest
type: sort
by:
  - { field: temp, descending: true, nulls: last }
  - device`,
  options: z.strictObject({
    by: orderOption.describe("For each sort key, a field's name or a map."),
  }),
  input: "required",
  prepare({ by }, context) {
    const fields = context.input;
    return { ...planStep(planSort(fields, bindOrder(context, "by", by))), blocking: true, origins: samePlaces(fields) };
  },
});

/** A key that is not compared as it stands is one more column while the rows are sorted. */
function planSort(fields: readonly Field[], order: readonly OrderKey[]): Plan {
  const expressions = columnsOf(fields), scan = scanOf(fields);
  const keys = order.map(({ column, value, descending, nullsFirst }) => (
    { column: value.kind === "column" ? column : expressions.push(value) - 1, descending, nullsFirst }
  ));
  if (expressions.length === fields.length) return { kind: "sort", fields, input: scan, keys };
  const wider = expressions.map(({ type }, i) => ({ name: fields[i]?.name ?? `key_${i}`, type }));
  const input: Plan = { kind: "project", fields: wider, input: scan, expressions };
  return {
    kind: "project",
    fields,
    input: { kind: "sort", fields: wider, input, keys },
    expressions: columnsOf(fields),
  };
}
