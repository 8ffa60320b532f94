import * as z from "zod";
import { childOption, withChild } from "../../engine/child.ts";
import { isRecord } from "../../engine/raw_options.ts";
import { defineStep } from "../../engine/step.ts";
import { requireDistinct } from "../fields.ts";

export const serviceInput = defineStep({
  type: "service-input",
  description: "Puts out the result of a query over the project's services, through their caches and pushdowns. " +
    "It may read any of them, whatever their `access`. With a `window` it never ends: each closed window of a " +
    "streaming service is a batch, with `window_start`, `window_end` and `window_complete` added.",
  example: `name: minutes
type: service-input
sql: SELECT device, AVG(temp) AS temp FROM readings GROUP BY device
window: { mode: time, size: 1m }`,
  options: z.strictObject({
    sql: z.string().min(1).describe("The query. A `${VARIABLE}` in it is a value."),
    window: z.custom<Record<string, unknown>>(isRecord, "expected a map such as {mode: time, size: 1m}").optional()
      .describe("A [window](streaming.md#windows), without `emit`."),
    child: childOption,
  }),
  input: "none",
  sqlOptions: ["sql"],
  isEndless: ({ window }) => window !== undefined,
  async prepare({ sql, window, child }, context) {
    const placed = (error: unknown): never =>
      context.within((error as { code?: string }).code === "invalid_window" ? ["window"] : ["sql"], () => {
        throw error;
      });
    if (child && !window) throw context.problem(["child"], 'A child runs on each window, so it needs a "window"');
    if (window?.emit !== undefined) {
      throw context.problem(["window", "emit"], 'A step takes only closed windows, so it takes no "emit"');
    }
    const query = await context.planQuery(sql, window).catch(placed), { fields, follow } = query;
    requireDistinct(context, fields.map(({ name }) => name), () => ["sql"]);
    if (follow) {
      return await withChild(child, context, { fields, concurrent: 1, batch: { rows: 0, duration: 0 }, open: follow });
    }
    return {
      fields,
      async run(io) {
        for await (const batch of query.run(io)) {
          io.counters.input += batch.length;
          await io.emit(batch);
        }
      },
    };
  },
});
