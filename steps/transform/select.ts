import * as z from "zod";
import { compileProjection } from "../../engine/compiler/mod.ts";
import { columnsRead, type Expression } from "../../engine/expression.ts";
import { separatorOptions } from "../../engine/field_declaration.ts";
import { mapChecked } from "../../engine/problems.ts";
import { defineStep, type PrepareContext } from "../../engine/step.ts";
import type { Field } from "../../engine/types.ts";
import { converter } from "../../engine/values/convert.ts";
import { hasSeparators } from "../../engine/values/number_mask.ts";
import { TYPE_NAMES } from "../../wire/values.ts";
import { spread, variants } from "../columns.ts";
import { findField, requireDistinct } from "../fields.ts";
import { emitMapped, type RowMapping } from "../rows.ts";
import { portableSelection } from "../portable.ts";

const selection = z.strictObject({
  field: z.string().describe("The input field."),
  as: z.string().min(1).optional().describe("Its new name."),
  type: z.enum(TYPE_NAMES).optional().describe("The type to convert it to, as `CAST` does."),
  format: z.string().min(1).optional().describe(
    "How the value is written: a mask such as `dd.MM.yyyy` or `#,##0.00`, or `epoch-seconds`.",
  ),
  ...separatorOptions,
});

export const select = defineStep({
  type: "select",
  description: "Keeps the listed fields, in that order, and can rename and convert them.",
  example: `name: tidy
type: select
fields:
  - device
  - { field: temp, as: celsius, type: decimal }`,
  options: z.strictObject({
    fields: z.array(z.union([z.string(), selection])).describe("For each output field, a name or a map."),
  }),
  input: "required",
  prepare(options, context) {
    const outputs = mapChecked(
      options.fields,
      (entry, i) => bindSelection(context, typeof entry === "string" ? { field: entry } : entry, i),
    );
    const fields = outputs.map(({ field }) => field);
    requireDistinct(context, fields.map(({ name }) => name), (i) => ["fields", i]);
    const values = outputs.map(({ value }) => value);
    const mapFor = variants(fields, (columns): RowMapping => {
      const project = compileProjection(columns.map((column) => values[column]));
      return (batch, evaluation) => spread(fields, columns, project(batch, evaluation));
    });
    return {
      fields,
      origins: values.map((value) => value.kind === "column" ? value.index : undefined),
      portable: () => portableSelection(context.input, values),
      needs: (wanted) => [columnsRead(values.filter((_, column) => wanted().has(column)))],
      run: (io) => emitMapped(io, mapFor(io)),
    };
  },
});

function bindSelection(
  context: PrepareContext,
  { field, as, type, format, ...separators }: z.infer<typeof selection>,
  position: number,
): { field: Field; value: Expression } {
  const path = ["fields", position];
  const index = findField(context, field, typeof context.written(path) === "string" ? path : [...path, "field"]);
  const source = context.input[index];
  const column: Expression = { kind: "column", type: source.type, index };
  const name = as ?? source.name;
  if (type === undefined || type === source.type) {
    if (format === undefined && !hasSeparators(separators)) {
      return { field: { name, type: source.type }, value: column };
    }
    throw context.problem(
      [...path, "format"],
      `A ${format === undefined ? "separator" : '"format"'} needs a "type" to convert to, other than ${source.type}`,
    );
  }
  context.within(
    [...path, format === undefined ? "type" : "format"],
    () => converter(source.type, type, format, separators),
  );
  return { field: { name, type }, value: { kind: "cast", type, operand: column, format, separators } };
}
