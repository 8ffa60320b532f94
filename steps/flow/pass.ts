import * as z from "zod";
import { defineStep } from "../../engine/step.ts";
import { samePlaces } from "../columns.ts";
import { scanOf } from "../plan.ts";

export const pass = defineStep({
  type: "pass",
  description: "Passes its rows on as they are. It gives a name to a port or to several merged hops, " +
    "so that a service or `--print` can use them.",
  example: `name: everything
type: pass
from: readings`,
  options: z.strictObject({}),
  input: "required",
  prepare: (_options, { input }) => ({
    fields: input,
    origins: samePlaces(input),
    portable: () => ({ kind: "plan", plan: scanOf(input) }),
    needs: (wanted) => [wanted()],
    async run(io) {
      for await (const batch of io.input) await io.emit(batch);
    },
  }),
});
