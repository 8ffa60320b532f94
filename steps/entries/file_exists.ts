import * as z from "zod";
import { quoted } from "../../engine/errors.ts";
import { defineEntry } from "../../engine/jobs/entry.ts";
import { matches, PATH_ESCAPES, pathOption, pathText, patternOption } from "./paths.ts";

export const fileExists = defineEntry({
  type: "file-exists",
  description: "Succeeds if there is such a file or folder, and fails if not. What it finds are result files.",
  example: `name: arrived
type: file-exists
path: inbox
pattern: "orders_*.csv"`,
  options: z.strictObject({
    path: pathOption.describe("A file or folder, relative to the job's file; or `{field: NAME}` for a whole path."),
    pattern: patternOption.describe("Looks in that folder for a file whose name matches."),
  }),
  escapes: PATH_ESCAPES,
  async run({ path, pattern }, io) {
    const text = pathText(path, io), files = await matches(io.resolvePath(text), { pattern });
    if (files.length > 0) return { files };
    return { files, isNo: true, error: `There is no ${pattern ? `${quoted(pattern)} in ` : ""}${quoted(text, 200)}` };
  },
});
