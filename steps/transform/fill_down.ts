import * as z from "zod";
import { columnOf, valueAt } from "../../engine/column.ts";
import { defineStep } from "../../engine/step.ts";
import type { Value } from "../../engine/types.ts";
import { keyOfValues } from "../../engine/values/key.ts";
import { findField } from "../fields.ts";

export const fillDown = defineStep({
  type: "fill-down",
  description: "Replaces a NULL by the field's last value above it, as for a report that names each group only " +
    "once. In a stream, each batch begins anew.",
  example: `name: filled
type: fill-down
fields: [device]`,
  options: z.strictObject({
    fields: z.array(z.string()).min(1).describe("The fields to fill."),
    by: z.array(z.string()).default([]).describe("It begins anew where any of these fields changes."),
  }),
  input: "required",
  prepare(options, context) {
    const { input } = context;
    const [filled, keys] = (["fields", "by"] as const).map((option) =>
      options[option].map((name, i) => findField(context, name, [option, i]))
    );
    const keyFields = keys.map((key) => input[key]);
    return {
      fields: input,
      async run(io) {
        const above = filled.map((): { key?: string; value: Value } => ({ value: null }));
        for await (const batch of io.input) {
          const columns = [...batch.columns];
          const rowKeys = Array.from(
            { length: batch.length },
            (_, row) => keyOfValues(keys.map((key) => valueAt(columns[key], row)), keyFields),
          );
          filled.forEach((at, i) => {
            const values = rowKeys.map((key, row) => {
              const value = valueAt(batch.columns[at], row);
              if (value !== null || key !== above[i].key) above[i] = { key, value };
              return above[i].value;
            });
            columns[at] = columnOf(input[at].type, values);
          });
          await io.emit({ ...batch, columns });
        }
      },
    };
  },
});
