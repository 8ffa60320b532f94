import * as z from "zod";
import type { Batch } from "../../engine/batch.ts";
import { SamovarError } from "../../engine/errors.ts";
import { namedValues } from "../../engine/options.ts";
import { mapChecked } from "../../engine/problems.ts";
import { SCOPES } from "../../engine/runner/context.ts";
import { defineStep } from "../../engine/step.ts";
import { findField } from "../fields.ts";
import { fieldVariable } from "./field_variable.ts";

const source = z.union([
  z.string().min(1).transform((field) => ({ field, default: undefined })),
  z.strictObject({
    field: z.string().min(1).describe("The field that holds the value."),
    default: z.string().optional().describe("The value if there is no row, or the field is NULL."),
  }),
]);

export const setVariables = defineStep({
  type: "set-variables",
  description: "Sets variables from the fields of one row, for what runs later, and passes the row on. " +
    "A second row is an error. With no row, the variables have no value.",
  example: `name: remember
type: set-variables
variables: { DEVICE: device }
scope: root-job`,
  options: z.strictObject({
    variables: namedValues(source).describe("Each variable's field, or its `field` and `default`."),
    scope: z.enum(SCOPES).exclude(["current-job"]).default("parent-job").describe("How far up the variables are set."),
    keep: z.boolean().default(false).describe("With no row, leave the variables that have no `default` as they are."),
  }),
  input: "required",
  writes: true,
  prepare({ variables, scope, keep }, context) {
    const sources = mapChecked([...variables], ([name, source]) => ({
      name,
      index: findField(context, source.field, ["variables", name]),
      fallback: source.default ?? null,
    }));
    return {
      fields: context.input,
      async run(io) {
        let row: Batch | undefined;
        for await (const batch of io.input) {
          if (row || batch.length > 1) {
            throw new SamovarError("invalid_definition", "it takes only one row, but a second came");
          }
          row = batch;
        }
        const { variables } = io.context;
        for (const { name, index, fallback } of sources) {
          if (!row && keep && fallback === null) continue;
          const found = row && fieldVariable(row, index, variables);
          variables.set(name, !found || found.value === null ? fallback : found, scope);
        }
        if (row) await io.emit(row);
      },
    };
  },
});
