import * as z from "zod";
import type { Batch } from "../../engine/batch.ts";
import { constantColumn } from "../../engine/column.ts";
import { compileProjection } from "../../engine/compiler/mod.ts";
import type { Expression } from "../../engine/expression.ts";
import { joinBatches, sift } from "../../engine/sift.ts";
import { defineStep } from "../../engine/step.ts";
import { type Field, fieldIndex } from "../../engine/types.ts";
import { castTo, columnsOf, literal } from "../../sql/build.ts";
import { widerType } from "../columns.ts";
import { portableUnion } from "../portable.ts";

export const union = defineStep({
  type: "union",
  description: "Puts out all the rows of each step in `from`, in that order, matching fields by name. A field that " +
    "an input lacks is NULL. Types widen: integer to decimal to number, and date to timestamp. Equal rows are kept.",
  example: `name: everything
type: union
from: [readings, devices]`,
  options: z.strictObject({}),
  input: "required",
  separateInputs: true,
  prepare(_options, context) {
    const { inputs } = context;
    if (inputs.length < 2) throw context.problem(["from"], 'A union step needs two or more steps in "from"');
    const fields: Field[] = [];
    for (const { fields: own, path } of inputs) {
      for (const field of own) {
        const at = fieldIndex(fields, field.name);
        if (at < 0) fields.push(field);
        else fields[at] = { name: fields[at].name, type: widerType(context, path, fields[at], field) };
      }
    }
    const sources = inputs.map((input) => fields.map(({ name }) => fieldIndex(input.fields, name)));
    const values = inputs.map((input, i) => {
      const columns = columnsOf(input.fields);
      return fields.map(({ type }, at): Expression =>
        sources[i][at] < 0 ? literal(type, null) : castTo(type, columns[sources[i][at]])
      );
    });
    const projections = values.map((each) => compileProjection(each));
    const [origins, ...others] = sources.map((columns, i) =>
      columns.map((column, at) => inputs[i].fields[column]?.type === fields[at].type ? column : undefined)
    );
    return {
      fields,
      origins,
      otherOrigins: others.map((origins, i) => ({ input: i + 1, origins })),
      portable: () => portableUnion(inputs.map((input) => input.fields), fields, values),
      needs: (wanted) => sources.map((columns) => columns.filter((column, at) => column >= 0 && wanted().has(at))),
      async run(io) {
        for (const [i, input] of io.inputs.entries()) {
          for await (const batch of input) {
            const { passed, failed } = sift(batch, (rows) => projections[i](rows, io.evaluation), joinBatches);
            if (failed) await io.reject(asFirstInput(failed.rows, inputs[i].fields, context.input), failed.reasons);
            if (passed) await io.emit(passed.result);
          }
        }
      },
    };
  },
});

/** The `rejected` port has the first input's fields, so another input's row shows what it has of those. */
function asFirstInput({ length, columns }: Batch, own: readonly Field[], first: readonly Field[]): Batch {
  return {
    length,
    columns: first.map(({ name, type }) => {
      const column = columns[fieldIndex(own, name)];
      return column?.type === type ? column : constantColumn(type, null, length);
    }),
  };
}
