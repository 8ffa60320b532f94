import * as z from "zod";
import { namedValues } from "../../engine/options.ts";
import { defineStep } from "../../engine/step.ts";
import { variants } from "../columns.ts";
import { calculation, expression } from "../fields.ts";
import { emitMapped } from "../rows.ts";
import { portableCalculation } from "../portable.ts";

export const calculate = defineStep({
  type: "calculate",
  description: "Adds fields at the end of each row, or replaces fields of the same name where they stand.",
  example: `name: converted
type: calculate
fields:
  fahrenheit: temp * 1.8 + 32
  hot: fahrenheit > 200`,
  options: z.strictObject({
    fields: namedValues(expression).describe("A SQL expression for each field. Later ones see earlier ones."),
    nullOnError: z.boolean().default(false).describe("A value that cannot be worked out is NULL, and its row is kept."),
  }),
  input: "required",
  sqlOptions: ["fields"],
  prepare(options, context) {
    const { fields, origins, stages, only } = calculation(
      context,
      context.input,
      options.fields,
      options.nullOnError,
    );
    const workFor = variants(fields, only);
    return {
      fields,
      origins,
      portable: () => portableCalculation(context.input, fields, stages),
      needs: (wanted) => [workFor(wanted()).needs],
      run: (io) => emitMapped(io, workFor(io).map),
    };
  },
});
