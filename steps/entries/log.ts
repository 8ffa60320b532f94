import * as z from "zod";
import { defineEntry } from "../../engine/jobs/entry.ts";
import { LOG_LEVELS } from "../../engine/log.ts";

export const log = defineEntry({
  type: "log",
  description: "Writes a message to the log.",
  example: `name: note
type: log
message: The load is done`,
  options: z.strictObject({
    message: z.string().describe("The text."),
    level: z.enum(LOG_LEVELS).default("info").describe("`error`, `warn`, `info` or `debug`."),
  }),
  run: ({ message, level }, io) => io.log(level, message),
});
