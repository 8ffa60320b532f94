import * as z from "zod";
import { sleep } from "../../engine/clock.ts";
import { duration } from "../../engine/duration.ts";
import { quoted } from "../../engine/errors.ts";
import { defineEntry } from "../../engine/jobs/entry.ts";
import {
  matches,
  matchingOptions,
  PATH_ESCAPES,
  pathOption,
  pathText,
  patternOption,
  PICKS_ONE_WAY,
  picksOneWay,
} from "./paths.ts";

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
    ...matchingOptions,
    required: z.boolean().default(true).describe("False succeeds without any, to collect what there is."),
    wait: z.union([z.literal("forever"), duration]).default(0).describe(
      "How long to wait for it: a duration, or `forever`.",
    ),
    every: duration.refine((ms) => ms > 0, "must be above 0").prefault("1s").describe(
      "How often to look while waiting.",
    ),
  }).refine(picksOneWay, PICKS_ONE_WAY),
  escapes: PATH_ESCAPES,
  async run({ path, required, wait, every, ...picking }, io) {
    const pattern = picking.pattern ?? picking.matching;
    const { clock, signal } = io,
      text = pathText(path, io),
      end = wait === "forever" ? Infinity : clock.elapsed() + wait;
    let files: string[];
    while ((files = await matches(io.resolvePath(text), picking)).length === 0 && clock.elapsed() < end) {
      await sleep(clock, Math.min(every, end - clock.elapsed()), signal);
      signal.throwIfAborted();
    }
    if (files.length > 0 || !required) return { files };
    return { files, isNo: true, error: `There is no ${pattern ? `${quoted(pattern)} in ` : ""}${quoted(text, 200)}` };
  },
});
