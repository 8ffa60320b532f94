import * as z from "zod";
import { batchOf } from "../../engine/batch.ts";
import { compilePredicate } from "../../engine/compiler/mod.ts";
import { quoted } from "../../engine/errors.ts";
import type { Expression } from "../../engine/expression.ts";
import { defineEntry, type EntryIo } from "../../engine/jobs/entry.ts";
import type { Field } from "../../engine/types.ts";
import { timestampFromMillis } from "../../engine/values/time.ts";
import { bindExpression } from "../../sql/step_expressions.ts";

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
  }),
  unexpanded: ["condition"],
  check: ({ condition }, context) => void bound(condition, context),
  run({ condition }, io) {
    const { input: { rows, files, exitStatus }, timeZone, clock } = io;
    const row = [rows.batches.reduce((sum, { length }) => sum + length, 0), files.length, exitStatus];
    const evaluation = { timeZone, now: timestampFromMillis(clock.now()) };
    if (compilePredicate(bound(condition, io))(batchOf(FIELDS, [row]), evaluation).length > 0) return;
    return { isNo: true, error: `${quoted(condition, 200)} is not true` };
  },
});

function bound(condition: string, { variables, timeZone }: Pick<EntryIo, "variables" | "timeZone">): Expression {
  return bindExpression(condition, { fields: FIELDS, timeZone, variable: variables.get }, "boolean");
}
