import * as z from "zod";
import { SamovarError } from "../../engine/errors.ts";
import { defineEntry } from "../../engine/jobs/entry.ts";

export const abort = defineEntry({
  type: "abort",
  description: "Fails, and so fails the job. Other branches run to their end.",
  example: `name: complain
type: abort
message: The load failed`,
  options: z.strictObject({ message: z.string().default("Aborted").describe("What the failure says.") }),
  run({ message }) {
    throw new SamovarError("aborted", message);
  },
});
