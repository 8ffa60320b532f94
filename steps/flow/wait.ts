import * as z from "zod";
import { type Batch, sliceBatch } from "../../engine/batch.ts";
import { defineStep, type StepIo } from "../../engine/step.ts";
import { samePlaces } from "../columns.ts";
import { memoryOf, readAll } from "../plan.ts";

export const wait = defineStep({
  type: "wait",
  description: "Passes the rows of the first step in `from` once all the others have ended. If there are no others, " +
    "it holds the rows until that step has ended. What those steps write is still committed only when the run ends.",
  example: `name: afterwards
type: wait
from: [readings, devices]`,
  options: z.strictObject({ lastOnly: z.boolean().default(false).describe("Passes only the last row.") }),
  input: "required",
  separateInputs: true,
  prepare: ({ lastOnly }, { input, inputs }) => ({
    fields: input,
    blocking: true,
    origins: lastOnly ? undefined : samePlaces(input),
    needs: (wanted) => inputs.map((_, i) => i === 0 ? wanted() : []),
    async run(io) {
      using memory = memoryOf(io);
      for (const other of io.inputs.slice(1)) await lastRowOf(other);
      const rows = lastOnly
        ? await lastRowOf(io.input)
        : inputs.length > 1
        ? io.input
        : await readAll(io.input, memory);
      for await (const batch of rows) await io.emit(batch);
    },
  }),
});

async function lastRowOf(rows: StepIo["input"]): Promise<Batch[]> {
  let last: Batch | undefined;
  for await (const batch of rows) last = batch;
  return last ? [sliceBatch(last, last.length - 1)] : [];
}
