import * as z from "zod";
import { splitBatch } from "../../engine/batch.ts";
import { sleep } from "../../engine/clock.ts";
import { duration } from "../../engine/duration.ts";
import { defineStep } from "../../engine/step.ts";

export const delay = defineStep({
  type: "delay",
  description:
    "Passes its rows one at a time, with a pause before each, as for a server that limits its callers' rate.",
  example: `name: gently
type: delay
each: 1ms`,
  options: z.strictObject({ each: duration.describe("The pause before each row.") }),
  input: "required",
  prepare: ({ each }, { input }) => ({
    fields: input,
    needs: (wanted) => [wanted()],
    async run(io) {
      for await (const batch of io.input) {
        for (const piece of each > 0 ? splitBatch(batch, 1) : [batch]) {
          if (each > 0) await sleep(io.clock, each, io.signal);
          await io.emit(piece);
        }
      }
    },
  }),
});
