import * as z from "zod";
import { splitBatch } from "../../engine/batch.ts";
import { flatColumn } from "../../engine/column.ts";
import { defineStep } from "../../engine/step.ts";
import type { Field, Value } from "../../engine/types.ts";
import { keyOfValues } from "../../engine/values/key.ts";
import { requireDistinct } from "../fields.ts";
import { bindOrder, comparedField, keyComparator, keyReader } from "../ordering.ts";

/** The last row's key, run and position. */
type Reached = [key: string, run: number, position: number];

export const runs = defineStep({
  type: "runs",
  description: "Numbers the runs of neighbouring rows with equal keys; NULL equals NULL. Group by that number to get " +
    "a row for each run, such as each time that a machine was on. After a consumer a run goes on from batch to " +
    "batch, and in a child each batch begins anew.",
  example: `name: visits
type: runs
by: [device]
number: visit
position: reading_in_visit`,
  options: z.strictObject({
    by: z.array(z.union([z.string(), comparedField])).default([]).describe(
      "For each key, a field's name or a map. With none, all rows are one run.",
    ),
    number: z.string().min(1).optional().describe("A new field for the run's number, from 1."),
    position: z.string().min(1).optional().describe("A new field for the row's number within its run, from 1."),
  }).refine(({ number, position }) => number || position, 'Give "number", "position" or both'),
  input: "required",
  prepare(options, context) {
    const { input } = context, keys = bindOrder(context, "by", options.by);
    const keysOf = keyReader(keys), compare = keyComparator(keys), keyFields = keys.map(({ column }) => input[column]);
    const added = (["number", "position"] as const).filter((option) => options[option] !== undefined);
    const fields: Field[] = [...input, ...added.map((option): Field => ({ name: options[option]!, type: "integer" }))];
    requireDistinct(context, fields.map(({ name }) => name), (i) => [added[i - input.length]]);
    return {
      fields,
      needs: (wanted) => [[...keys.map(({ column }) => column), ...[...wanted()].filter((i) => i < input.length)]],
      async run(io) {
        const state = context.inputs[0].endless ? await io.state() : undefined;
        const reached = state?.get("reached") as Reached | undefined;
        let run = reached?.[1] ?? 0, position = reached?.[2] ?? 0, last: Value[] | undefined;
        for await (const batch of io.input) {
          for (const piece of splitBatch(batch)) {
            const counts = { number: new Float64Array(piece.length), position: new Float64Array(piece.length) };
            keysOf(piece, io.evaluation).forEach((key, row) => {
              const goesOn = last ? compare(last, key) === 0 : keyOfValues(key, keyFields) === reached?.[0];
              counts.number[row] = goesOn ? run : ++run;
              counts.position[row] = position = goesOn ? position + 1 : 1;
              last = key;
            });
            if (last) state?.set("reached", [keyOfValues(last, keyFields), run, position]);
            const columns = added.map((option) => flatColumn("integer", counts[option]));
            await io.emit({ ...piece, columns: [...piece.columns, ...columns] });
          }
        }
      },
    };
  },
});
