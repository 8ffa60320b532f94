import { readdir, rm } from "node:fs/promises";
import * as z from "zod";
import { quoted, SamovarError } from "../../engine/errors.ts";
import { defineEntry } from "../../engine/jobs/entry.ts";
import {
  kindOf,
  matchingOptions,
  PATH_ESCAPES,
  pathOption,
  patternOption,
  PICKS_ONE_WAY,
  picksOneWay,
  removable,
} from "./paths.ts";

export const deleteEntry = defineEntry({
  type: "delete",
  description: "Deletes a file, a folder, or the files that match a pattern, and succeeds if there is none. It fails " +
    "without deleting if a variable in the path or pattern is empty, or if the folder holds the job's own file.",
  example: `name: tidy
type: delete
path: out
pattern: "*.tmp"`,
  options: z.strictObject({
    path: pathOption.describe("A file or folder, relative to the job's file; or `{field: NAME}` for a whole path."),
    pattern: patternOption.describe("Deletes only the files in that folder whose names match, such as `*.tmp`."),
    ...matchingOptions,
    folderOnly: z.boolean().default(false).describe("Fail if the path is a file."),
    recursive: z.boolean().default(false).describe(
      "Delete a folder even if it holds something. Links are not followed.",
    ),
  }).refine(picksOneWay, PICKS_ONE_WAY).refine(({ pattern, recursive }) => pattern === undefined || !recursive, {
    path: ["recursive"],
    error: "a pattern applies only to the folder's own files",
  }),
  escapes: PATH_ESCAPES,
  async run({ path, recursive, folderOnly, ...picking }, io) {
    for (const found of await removable(io, "path", path, picking)) {
      io.signal.throwIfAborted();
      if (folderOnly && await kindOf(found) === "file") {
        throw new SamovarError("invalid_value", `${quoted(found, 200)} is not a folder`);
      }
      if (!recursive && await kindOf(found) === "folder" && (await readdir(found)).length > 0) {
        throw new SamovarError("invalid_value", `The folder ${quoted(found, 200)} is not empty; set "recursive: true"`);
      }
      await rm(found, { recursive: true, force: true });
      io.counters.output++;
    }
  },
});
