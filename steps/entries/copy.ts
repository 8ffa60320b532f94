import { defineEntry } from "../../engine/jobs/entry.ts";
import { matches, PATH_ESCAPES, pathText } from "./paths.ts";
import { copyWhole, transfer, transferOptions } from "./transfer.ts";

export const copy = defineEntry({
  type: "copy",
  description: "Copies a file, a folder, or the files that match a pattern. Each copy appears whole or not at all, " +
    "and is a result file.",
  example: `name: keep
type: copy
from: out
pattern: "*.csv"
to: archive`,
  options: transferOptions,
  escapes: PATH_ESCAPES,
  async run(options, io) {
    const sources = await matches(io.resolvePath(pathText(options.from, io)), options);
    return await transfer(sources, options, io, copyWhole);
  },
});
