import { rename, rm } from "node:fs/promises";
import { defineEntry } from "../../engine/jobs/entry.ts";
import { codeOf, PATH_ESCAPES, removable } from "./paths.ts";
import { copyWhole, transfer, transferOptions } from "./transfer.ts";

export const move = defineEntry({
  type: "move",
  description: "Moves or renames a file, a folder, or the files that match a pattern, to another disk too. The new " +
    "paths are result files. `from` is guarded as the path of `delete` is.",
  example: `name: file_away
type: move
from: inbox/orders.csv
to: done/`,
  options: transferOptions,
  escapes: PATH_ESCAPES,
  run: async (options, io) => transfer(await removable(io, "from", options.from, options), options, io, carry),
});

async function carry(source: string, target: string): Promise<void> {
  try {
    await rename(source, target);
  } catch (error) {
    if (codeOf(error) !== "EXDEV") throw error;
    await copyWhole(source, target);
    await rm(source, { recursive: true });
  }
}
