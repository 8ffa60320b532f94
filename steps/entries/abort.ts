import * as z from "zod";
import { SamovarError } from "../../engine/errors.ts";
import { defineEntry } from "../../engine/jobs/entry.ts";

export const abort = defineEntry({
  type: "abort",
  description: "Fails, and so fails the job. Other branches run to their end, unless it halts them.",
  example: `name: complain
type: abort
message: The load failed`,
  options: z.strictObject({
    message: z.string().default("Aborted").describe("What the failure says."),
    halt: z.boolean().default(false).describe("Start no further entry, in any branch."),
  }),
  run: ({ message, halt }) => ({ error: new SamovarError("aborted", message), halts: halt }),
});
