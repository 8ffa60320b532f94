import * as z from "zod";
import { takeRows } from "../../engine/batch.ts";
import { flatten } from "../../engine/column.ts";
import { compileProjection } from "../../engine/compiler/mod.ts";
import { quoted } from "../../engine/errors.ts";
import { columnsRead, type Expression } from "../../engine/expression.ts";
import { namedValues } from "../../engine/options.ts";
import { mapChecked } from "../../engine/problems.ts";
import { REJECTED_PORT } from "../../engine/runner/rejected.ts";
import { joinBatches, sift } from "../../engine/sift.ts";
import { defineStep } from "../../engine/step.ts";
import { literal } from "../../sql/build.ts";
import { bindExpression } from "../../sql/mod.ts";
import { samePlaces } from "../columns.ts";
import { expression, scopeOf } from "../fields.ts";
import { portableRouting } from "../portable.ts";

export const switchStep = defineStep({
  type: "switch",
  description: "Sends each row to the port of the first case that is true for it. The main output is the default: " +
    "it has the rows that no case takes.",
  example: `name: by_heat
type: switch
cases:
  hot: temp > 90
  cold: temp < 5`,
  options: z.strictObject({
    cases: namedValues(expression).refine((cases) => cases.size > 0, "Give at least one case").describe(
      "A SQL condition for each port.",
    ),
  }),
  input: "required",
  sqlOptions: ["cases"],
  prepare({ cases }, context) {
    const branches = mapChecked([...cases], ([port, text], i) => {
      const path = ["cases", port];
      if (port === REJECTED_PORT) throw context.problem(path, `Every step already has a port named ${quoted(port)}`);
      const when = context.within(path, () => bindExpression(text, scopeOf(context), "boolean"));
      return { when, then: literal("integer", i + 1) };
    });
    const choice: Expression = { kind: "case", type: "integer", branches, otherwise: literal("integer", 0) };
    const choose = compileProjection([choice]);
    const fields = context.input, origins = samePlaces(fields), outputs = [undefined, ...cases.keys()];
    return {
      fields,
      ports: Object.fromEntries([...cases.keys()].map((port) => [port, fields])),
      origins,
      otherOrigins: [...cases.keys()].map((port) => ({ port, origins })),
      portable: () => portableRouting(fields, choice, [...cases.keys()]),
      needs: (wanted) => [columnsRead([choice], new Set(outputs.flatMap((port) => [...wanted(port)])))],
      async run(io) {
        for await (const batch of io.input) {
          const { passed, failed } = sift(batch, (rows) => choose(rows, io.evaluation), joinBatches);
          if (failed) await io.reject(failed.rows, failed.reasons);
          if (!passed) continue;
          const chosen = flatten(passed.result.columns[0]).values, rows = outputs.map((): number[] => []);
          for (let row = 0; row < passed.rows.length; row++) rows[chosen[row] as number].push(row);
          for (const [i, port] of outputs.entries()) {
            if (rows[i].length === 0 || (port !== undefined && !io.isRead(port))) continue;
            await io.emit(takeRows(passed.rows, new Int32Array(rows[i])), port);
          }
        }
      },
    };
  },
});
