import * as z from "zod";
import { quoted } from "../../engine/errors.ts";
import { defineStep } from "../../engine/step.ts";
import { bindOrder, keyComparator, orderOption } from "../ordering.ts";
import { checkOrderOption, type Cursor, cursorOpener, Picks } from "./sorted_input.ts";

export const mergeSorted = defineStep({
  type: "merge-sorted",
  description: "Merges the sorted steps in `from` into one sorted output, without holding their rows. Their fields " +
    "must have the same types in the same order, and take the first one's names.",
  example: `name: in_order
type: merge-sorted
from: [devices]
by: [device]`,
  options: z.strictObject({
    by: orderOption.describe("What they are sorted by: for each key, a field's name or a map."),
    checkOrder: checkOrderOption,
  }),
  input: "required",
  separateInputs: true,
  prepare({ by, checkOrder }, context) {
    const { input: fields, inputs } = context, keys = bindOrder(context, "by", by), compare = keyComparator(keys);
    const odd = inputs.find((other) =>
      other.fields.length !== fields.length || other.fields.some(({ type }, i) => type !== fields[i].type)
    );
    if (odd) {
      const which = `${quoted(inputs[0].step)} and ${quoted(odd.step)}`;
      throw context.problem(odd.path, `The rows of ${which} differ in the number or types of their fields`);
    }
    const openers = inputs.map((_, i) => cursorOpener(context, i, keys, checkOrder));
    return {
      fields,
      blocking: true,
      async run(io) {
        const picks = new Picks(fields), cursors: Cursor[] = [];
        for (const open of openers) cursors.unshift(await open(io));
        // Among equal keys, the input that gave the last row goes on.
        for (let least = cursors[0];;) {
          for (const each of cursors) if (each.key && (!least.key || compare(each.key, least.key) < 0)) least = each;
          if (!least.key) return await io.emit(picks.take());
          picks.add(least);
          if (picks.isFull) await io.emit(picks.take());
          const reading = least.advance();
          if (reading) await reading;
        }
      },
    };
  },
});
