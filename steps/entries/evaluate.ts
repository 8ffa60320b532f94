import * as z from "zod";
import { batchOf } from "../../engine/batch.ts";
import { compilePredicate } from "../../engine/compiler/mod.ts";
import { quoted } from "../../engine/errors.ts";
import type { Expression } from "../../engine/expression.ts";
import { defineEntry, type EntryIo } from "../../engine/jobs/entry.ts";
import { namedValues } from "../../engine/options.ts";
import type { Field } from "../../engine/types.ts";
import { timestampFromMillis } from "../../engine/values/time.ts";
import { bindExpression } from "../../sql/step_expressions.ts";
import { checkValues, valueOf, valueOption } from "./values.ts";

const FIELDS = ["result_rows", "result_files", "exit_status"].map((name): Field => ({ name, type: "integer" }));

export const evaluate = defineEntry({
  type: "evaluate",
  description: "Succeeds if a condition is true, and fails if it is false or NULL.",
  example: `name: worth_it
type: evaluate
condition: result_rows > 0 AND '\${DAY}' <> 'sunday'`,
  options: z.strictObject({
    condition: z.string().min(1).describe(
      "A SQL expression over variables, the counts `result_rows` and `result_files`, and the last `exit_status`.",
    ),
    values: namedValues(valueOption).optional().describe(
      "More strings for it to name. Each is text, or `{field: NAME}` from the first result row.",
    ),
  }),
  unexpanded: ["condition", "values"],
  check({ condition, values }, context) {
    checkValues(values, context);
    bound(condition, fieldsWith(values), context);
  },
  run({ condition, values }, io) {
    const fields = fieldsWith(values), texts = Array.from(values?.values() ?? [], (each) => valueOf(each, io).value);
    const { input: { rows, files, exitStatus }, timeZone, clock } = io;
    const row = [rows.batches.reduce((sum, { length }) => sum + length, 0), files.length, exitStatus, ...texts];
    const evaluation = { timeZone, now: timestampFromMillis(clock.now()) };
    if (compilePredicate(bound(condition, fields, io))(batchOf(fields, [row]), evaluation).length > 0) return;
    return { isNo: true, error: `${quoted(condition, 200)} is not true` };
  },
});

function fieldsWith(values?: ReadonlyMap<string, unknown>): Field[] {
  return [...FIELDS, ...Array.from(values?.keys() ?? [], (name): Field => ({ name, type: "string" }))];
}

function bound(
  condition: string,
  fields: readonly Field[],
  { variables, timeZone }: Pick<EntryIo, "variables" | "timeZone">,
): Expression {
  return bindExpression(condition, { fields, timeZone, variable: variables.get }, "boolean");
}
