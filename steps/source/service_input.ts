import * as z from "zod";
import { defineStep } from "../../engine/step.ts";

export const serviceInput = defineStep({
  type: "service-input",
  description: "Puts out the result of a query over the project's services, through their caches and pushdowns. " +
    "It may read any of them, whatever their `access`.",
  example: `name: streams
type: service-input
sql: SELECT name, status FROM system.services WHERE kind = 'streaming'`,
  options: z.strictObject({ sql: z.string().min(1).describe("The query. A `${VARIABLE}` in it is a value.") }),
  input: "none",
  sqlOptions: ["sql"],
  async prepare({ sql }, context) {
    const query = await context.planQuery(sql).catch((error) =>
      context.within(["sql"], () => {
        throw error;
      })
    );
    return {
      fields: query.fields,
      async run(io) {
        for await (const batch of query.run(io)) {
          io.counters.input += batch.length;
          await io.emit(batch);
        }
      },
    };
  },
});
