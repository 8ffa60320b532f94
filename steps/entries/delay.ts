import * as z from "zod";
import { sleep } from "../../engine/clock.ts";
import { duration } from "../../engine/duration.ts";
import { defineEntry } from "../../engine/jobs/entry.ts";

export const delay = defineEntry({
  type: "delay",
  description: "Waits.",
  example: `name: back_off
type: delay
duration: 30s`,
  options: z.strictObject({ duration: duration.describe("How long.") }),
  async run({ duration }, { clock, signal }) {
    await sleep(clock, duration, signal);
    signal.throwIfAborted();
  },
});
