import * as z from "zod";
import { pickColumns } from "../../engine/batch.ts";
import type { TransformationDefinition } from "../../engine/definition.ts";
import { quoted } from "../../engine/errors.ts";
import { fieldTypes, typedFields } from "../../engine/field_declaration.ts";
import { mapChecked } from "../../engine/problems.ts";
import { defineStep } from "../../engine/step.ts";
import { findField } from "../fields.ts";

export const streamInput = defineStep({
  type: "stream-input",
  description: "Begins a child transformation: puts out the batch that the parent's consumer hands over.",
  example: `name: batch
type: stream-input
fields: { message: string, topic: string }`,
  options: z.strictObject({
    fields: typedFields.optional().describe(
      "The parent's fields to take, with their types. By default, all of them. With this, the file can also be checked and run alone, on no rows.",
    ),
    otherwise: fieldTypes.optional().describe("In place of `fields`: the fields to have if no parent hands any over."),
  }),
  input: "none",
  prepare({ fields: declared, otherwise }, context) {
    const available = context.parentFields ?? declared ??
      (otherwise && Array.from(otherwise, ([name, type]) => ({ name, type })));
    if (!available) {
      throw context.problem(
        ["type"],
        'This step reads the rows of a parent: run the file that hands rows to this one, or declare "fields"',
      );
    }
    const indexes = !declared ? [...available.keys()] : mapChecked(declared, ({ name, type, format }) => {
      const path = ["fields", name];
      if (format !== undefined) {
        throw context.problem(path, "This step converts nothing, so it takes no format");
      }
      const index = findField(context, name, path, available);
      if (available[index].type === type) return index;
      throw context.problem(path, `The parent's field ${quoted(name)} is ${available[index].type}, not ${type}`);
    });
    return {
      fields: declared ?? available,
      portable: () => ({ kind: "parent", columns: indexes }),
      async run(io) {
        for (const batch of io.parentRows) await io.emit(declared ? pickColumns(batch, indexes) : batch);
      },
    };
  },
});

export const rowsFromResult = defineStep({
  ...streamInput,
  type: "rows-from-result",
  description: "Puts out the rows that this run was handed: an executor's group, or the result rows of a job's entry.",
  example: `name: group
type: rows-from-result
fields: { device: string, temp: number }`,
});

/** Whether only a parent knows the fields that this transformation reads, so that it cannot be compiled alone. */
export function needsParent({ steps }: TransformationDefinition): boolean {
  return steps.some(({ type, options }) =>
    [streamInput.type, rowsFromResult.type].includes(type) && (options.fields ?? options.otherwise) === undefined
  );
}
