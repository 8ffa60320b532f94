import * as z from "zod";
import { TYPE_NAMES } from "../../wire/values.ts";
import { constantColumn } from "../../engine/column.ts";
import { namedValues } from "../../engine/options.ts";
import { mapChecked } from "../../engine/problems.ts";
import { isRecord } from "../../engine/raw_options.ts";
import { defineStep } from "../../engine/step.ts";
import { fromJson } from "../../engine/values/convert.ts";
import { requireDistinct } from "../fields.ts";

const text = z.string();

const typed = z.strictObject({
  value: text.describe("Text with variables in it."),
  type: z.enum(TYPE_NAMES).default("string").describe("The field's type."),
  format: z.string().min(1).optional().describe("How the value is written: a mask such as `dd.MM.yyyy`."),
});

export const getVariables = defineStep({
  type: "get-variables",
  description: "Adds fields made from variables to each row, or puts out one row of them if it has no input. " +
    "A field that is just a parameter without a value is NULL.",
  example: `name: settings
type: get-variables
fields:
  target: "sales_\${DAY}"
  limit: { value: "\${LIMIT}", type: integer }`,
  options: z.strictObject({
    fields: namedValues(z.union([text.transform((value) => ({ value, type: "string" as const })), typed]))
      .describe("Each field's text, or its `value`, `type` and `format`."),
  }),
  input: "optional",
  sqlOptions: ["fields"],
  prepare(options, context) {
    const { input, timeZone } = context, isSource = context.inputs.length === 0;
    const added = mapChecked([...options.fields], ([name, field]) => {
      const path = isRecord(context.written(["fields", name])) ? ["fields", name, "value"] : ["fields", name];
      return context.within(path, () => {
        const { value, pending } = context.expand(field.value), { type } = field;
        const isBlank = pending || (value === "" && type !== "string");
        return { name, type, value: isBlank ? null : fromJson(value, type, { ...field, timeZone }) };
      });
    });
    const fields = [...input, ...added.map(({ name, type }) => ({ name, type }))];
    requireDistinct(context, fields.map(({ name }) => name), (i) => ["fields", fields[i].name]);
    return {
      fields,
      origins: [...input.keys()],
      async run(io) {
        for await (const batch of isSource ? [{ length: 1, columns: [] }] : io.input) {
          const constants = added.map(({ type, value }) => constantColumn(type, value, batch.length));
          await io.emit({ ...batch, columns: [...batch.columns, ...constants] });
        }
      },
    };
  },
});
