import { mkdir } from "node:fs/promises";
import * as z from "zod";
import { defineEntry } from "../../engine/jobs/entry.ts";
import { PATH_ESCAPES, pathOption, pathText } from "./paths.ts";

export const createFolder = defineEntry({
  type: "create-folder",
  description: "Creates a folder, and any above it. It succeeds if the folder is there already.",
  example: `name: prepare
type: create-folder
path: out/daily`,
  options: z.strictObject({
    path: pathOption.describe("The folder, relative to the job's file; or `{field: NAME}` for a whole path."),
  }),
  escapes: PATH_ESCAPES,
  run: async ({ path }, io) => void await mkdir(io.resolvePath(pathText(path, io)), { recursive: true }),
});
