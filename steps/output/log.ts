import * as z from "zod";
import { pickColumns } from "../../engine/batch.ts";
import { LOG_LEVELS } from "../../engine/log.ts";
import { mapChecked } from "../../engine/problems.ts";
import { describeRow } from "../../engine/runner/rejected.ts";
import { defineStep } from "../../engine/step.ts";
import { samePlaces } from "../columns.ts";
import { findField } from "../fields.ts";

const PERIOD_MS = 10_000;

export const log = defineStep({
  type: "log",
  description: "Writes rows to the log, one shortened line each, and passes every row on.",
  example: `name: peek
type: log
fields: [device, temp]
limit: 5`,
  options: z.strictObject({
    message: z.string().optional().describe("What each line begins with. By default, the step's name."),
    fields: z.array(z.string()).min(1).optional().describe("The fields to show. By default, the first twelve."),
    level: z.enum(LOG_LEVELS).default("info").describe("`error`, `warn`, `info` or `debug`."),
    limit: z.int().min(1).max(100_000).default(20).describe("The most rows to log in any ten seconds."),
  }),
  input: "required",
  prepare({ message, fields: names, level, limit }, context) {
    const indexes = names
      ? mapChecked(names, (name, i) => findField(context, name, ["fields", i]))
      : [...context.input.keys()];
    const shown = indexes.map((index) => context.input[index]);
    const label = message ?? context.stepName;
    // Kept from run to run, because a stream runs this step for every batch.
    let periodStart = -Infinity;
    let seen = 0;
    return {
      fields: context.input,
      origins: samePlaces(context.input),
      needs: (wanted) => [[...wanted(), ...indexes]],
      async run(io) {
        for await (const batch of io.input) {
          const now = io.clock.now();
          if (Math.abs(now - periodStart) >= PERIOD_MS) [periodStart, seen] = [now, 0];
          const rows = pickColumns(batch, indexes);
          for (let row = 0; row < rows.length && seen <= limit; row++, seen++) {
            const line = seen < limit ? describeRow(shown, rows, row) : `further rows are not shown (limit: ${limit})`;
            io.log(level, `${label}: ${line}`);
          }
          await io.emit(batch);
        }
      },
    };
  },
});
