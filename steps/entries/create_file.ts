import { mkdir, writeFile } from "node:fs/promises";
import { dirname } from "node:path";
import * as z from "zod";
import { quoted, SamovarError } from "../../engine/errors.ts";
import { defineEntry } from "../../engine/jobs/entry.ts";
import { codeOf, PATH_ESCAPES, pathOption, pathText } from "./paths.ts";

const FLAGS = { fail: "wx", keep: "wx", overwrite: "w", append: "a" };

export const createFile = defineEntry({
  type: "create-file",
  description: "Creates a file, and any folders above it. It is a result file.",
  example: `name: flag
type: create-file
path: out/done.txt
content: Loaded
ifExists: overwrite`,
  options: z.strictObject({
    path: pathOption.describe("The file, relative to the job's file; or `{field: NAME}` for a whole path."),
    content: z.string().default("").describe("Its text, written as UTF-8."),
    ifExists: z.enum(["fail", "keep", "overwrite", "append"]).default("fail").describe(
      "`fail`, `keep`, `overwrite` or `append`.",
    ),
  }),
  escapes: PATH_ESCAPES,
  async run({ path, content, ifExists }, io) {
    const text = pathText(path, io), file = io.resolvePath(text);
    await mkdir(dirname(file), { recursive: true });
    try {
      await writeFile(file, content, { flag: FLAGS[ifExists] });
      io.counters.output++;
    } catch (error) {
      if (codeOf(error) !== "EEXIST") throw error;
      if (ifExists === "fail") throw new SamovarError("invalid_value", `${quoted(text, 200)} exists; see "ifExists"`);
    }
    return { files: [file] };
  },
});
