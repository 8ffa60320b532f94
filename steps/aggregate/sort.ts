import * as z from "zod";
import type { SortKey } from "../../engine/plan.ts";
import { mapChecked } from "../../engine/problems.ts";
import { defineStep } from "../../engine/step.ts";
import { samePlaces } from "../columns.ts";
import { findField } from "../fields.ts";
import { planStep, scanOf } from "../plan.ts";

const sortField = z.strictObject({
  field: z.string().describe("The field to sort by."),
  descending: z.boolean().default(false).describe("Largest first."),
  nulls: z.enum(["first", "last"]).optional().describe(
    "`first` or `last`. By default, NULL sorts as the largest value.",
  ),
});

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
    by: z.array(z.union([z.string(), sortField])).min(1).describe("For each sort key, a field's name or a map."),
  }),
  input: "required",
  prepare({ by }, context) {
    const keys = mapChecked(by, (entry, i): SortKey => {
      if (typeof entry === "string") {
        return { column: findField(context, entry, ["by", i]), descending: false, nullsFirst: false };
      }
      const { field, descending, nulls } = entry;
      const column = findField(context, field, ["by", i, "field"]);
      return { column, descending, nullsFirst: nulls ? nulls === "first" : descending };
    });
    const fields = context.input;
    const step = planStep({ kind: "sort", fields, input: scanOf(fields), keys });
    return { ...step, blocking: true, origins: samePlaces(fields) };
  },
});
