import * as z from "zod";
import { defineStep } from "../../engine/step.ts";

export const rowsToResult = defineStep({
  type: "rows-to-result",
  description: "Makes its rows the run's result, for the executor or job that runs this file, and passes them on.",
  example: `name: result
type: rows-to-result`,
  options: z.strictObject({}),
  input: "required",
  prepare: (_, { input }) => ({
    fields: input,
    isResult: true,
    async run(io) {
      for await (const batch of io.input) await io.emit(batch);
    },
  }),
});
