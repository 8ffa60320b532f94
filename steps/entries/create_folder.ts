import { mkdir } from "node:fs/promises";
import * as z from "zod";
import { quoted, SamovarError } from "../../engine/errors.ts";
import { defineEntry } from "../../engine/jobs/entry.ts";
import { kindOf, PATH_ESCAPES, pathOption, pathText } from "./paths.ts";

export const createFolder = defineEntry({
  type: "create-folder",
  description: "Creates a folder, and any above it.",
  example: `name: prepare
type: create-folder
path: out/daily`,
  options: z.strictObject({
    path: pathOption.describe("The folder, relative to the job's file; or `{field: NAME}` for a whole path."),
    ifExists: z.enum(["keep", "fail"]).default("keep").describe("`keep` or `fail`."),
  }),
  escapes: PATH_ESCAPES,
  async run({ path, ifExists }, io) {
    const text = pathText(path, io), folder = io.resolvePath(text);
    if (ifExists === "fail" && await kindOf(folder)) {
      throw new SamovarError("invalid_value", `${quoted(text, 200)} exists`);
    }
    await mkdir(folder, { recursive: true });
  },
});
