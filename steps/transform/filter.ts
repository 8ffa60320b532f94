import * as z from "zod";
import { takeRows } from "../../engine/batch.ts";
import { compilePredicate } from "../../engine/compiler/mod.ts";
import { columnsRead } from "../../engine/expression.ts";
import { defineStep } from "../../engine/step.ts";
import { bindExpression } from "../../sql/mod.ts";
import { samePlaces } from "../columns.ts";
import { expression, scopeOf } from "../fields.ts";
import { otherRows, sift, type Worked } from "../../engine/sift.ts";
import { portableFilter } from "../portable.ts";

export const filter = defineStep({
  type: "filter",
  description:
    "Passes the rows for which a condition is true. The others, where it is false or NULL, go to the port `else`.",
  example: `name: plausible
type: filter
where: temp BETWEEN -50 AND 150`,
  options: z.strictObject({ where: expression.describe("A SQL condition.") }),
  input: "required",
  sqlOptions: ["where"],
  prepare({ where }, context) {
    const predicate = context.within(["where"], () => bindExpression(where, scopeOf(context), "boolean"));
    const test = context.within(["where"], () => compilePredicate(predicate));
    const origins = samePlaces(context.input);
    return {
      fields: context.input,
      ports: { else: context.input },
      origins,
      portable: () => portableFilter(context.input, predicate),
      otherOrigins: [{ port: "else", origins }],
      needs: (wanted) => [columnsRead([predicate], wanted().union(wanted("else")))],
      async run(io) {
        for await (const batch of io.input) {
          const { passed, failed } = sift(batch, (rows) => test(rows, io.evaluation), joinMatches);
          if (failed) await io.reject(failed.rows, failed.reasons);
          if (!passed) continue;
          const { rows, result: matches } = passed;
          const all = matches.length === rows.length;
          const others = !all && io.isRead("else") ? takeRows(rows, otherRows(matches, rows.length)) : undefined;
          await io.emit(all ? rows : takeRows(rows, matches));
          if (others) await io.emit(others, "else");
        }
      },
    };
  },
});

function joinMatches(pieces: readonly Worked<Int32Array>[]): Int32Array {
  const matches: number[] = [];
  let start = 0;
  for (const { rows, result } of pieces) {
    for (const row of result) matches.push(start + row);
    start += rows.length;
  }
  return Int32Array.from(matches);
}
