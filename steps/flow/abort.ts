import * as z from "zod";
import { SamovarError } from "../../engine/errors.ts";
import { describeRow } from "../../engine/runner/rejected.ts";
import { defineStep } from "../../engine/step.ts";

export const abort = defineStep({
  type: "abort",
  description: "Fails the run when a row reaches it. In a stream it stops the stream, and the batch stays in the " +
    "spool until the file is edited or the server starts again.",
  example: `name: give_up
type: abort
message: A reading has no device`,
  options: z.strictObject({
    message: z.string().default("Aborted").describe("What the failure says."),
    after: z.int().min(0).default(0).describe("How many rows may pass first, in a run or a stream's batch."),
  }),
  input: "required",
  prepare: ({ message, after }, { input }) => ({
    fields: input,
    async run(io) {
      let left = after;
      for await (const batch of io.input) {
        if (batch.length > left) throw new SamovarError("aborted", `${message} (${describeRow(input, batch, left)})`);
        left -= batch.length;
        await io.emit(batch);
      }
    },
  }),
});
