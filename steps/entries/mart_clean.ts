import * as z from "zod";
import { SamovarError } from "../../engine/errors.ts";
import { defineEntry } from "../../engine/jobs/entry.ts";

export const martClean = defineEntry({
  type: "mart-clean",
  description: "Removes old runs and queries from the mart.",
  example: `name: forget
type: mart-clean
maxAgeDays: 30`,
  options: z.strictObject({ maxAgeDays: z.int().min(0).describe("Older records are removed.") }),
  async run({ maxAgeDays }, { mart, log }) {
    if (!mart) throw new SamovarError("unavailable", "The mart is not open");
    const { runs, queries } = await mart.clean(maxAgeDays);
    log("info", `Deleted from the mart: runs ${runs}, queries ${queries}`);
  },
});
