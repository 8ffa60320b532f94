import * as z from "zod";
import { pickColumns, splitBatch, takeRows } from "../../engine/batch.ts";
import { selectAll } from "../../engine/compiler/selection.ts";
import { KeyTable } from "../../engine/operators/key_table.ts";
import { mapChecked } from "../../engine/problems.ts";
import { otherRows } from "../../engine/sift.ts";
import { defineStep } from "../../engine/step.ts";
import { samePlaces } from "../columns.ts";
import { findField } from "../fields.ts";
import { memoryOf } from "../plan.ts";
import { portableDistinct } from "../portable.ts";

const DUPLICATES_PORT = "duplicates";

export const distinct = defineStep({
  type: "distinct",
  description: "Passes the first of each set of equal rows; NULL equals NULL. The others go to the port " +
    "`duplicates`. The input need not be sorted. It " +
    "remembers every key, so in a stream it belongs in the child, where it compares the rows of one batch.",
  example: `name: first_of_each
type: distinct
by: [device]`,
  options: z.strictObject({
    by: z.array(z.string()).min(1).optional().describe("The fields to compare. By default, all of them."),
  }),
  input: "required",
  prepare({ by }, context) {
    if (context.inputs[0].endless) {
      throw context.problem(
        ["type"],
        "A distinct step would have to remember an endless stream for ever; use SELECT DISTINCT over a window, or " +
          "move the step to the consumer's child transformation, where it compares the rows of one batch",
      );
    }
    const fields = context.input;
    const keys = by ? mapChecked(by, (name, i) => findField(context, name, ["by", i])) : samePlaces(fields);
    const origins = fields.map((_, i) => keys.includes(i) ? i : undefined);
    return {
      fields,
      ports: { [DUPLICATES_PORT]: fields },
      origins,
      otherOrigins: [{ port: DUPLICATES_PORT, origins }],
      portable: () => portableDistinct(fields, keys, DUPLICATES_PORT),
      needs: (wanted) => [[...wanted(), ...wanted(DUPLICATES_PORT), ...keys]],
      async run(io) {
        using memory = memoryOf(io);
        const seen = new KeyTable(keys.map((key) => fields[key].type));
        for await (const batch of io.input) {
          for (const piece of splitBatch(batch)) {
            const { rows, count } = seen.assign(selectAll(pickColumns(piece, keys)), new Int32Array(piece.length));
            memory.resize(seen.bytes);
            const firsts = rows.subarray(0, count);
            const others = io.isRead(DUPLICATES_PORT) && takeRows(piece, otherRows(firsts, piece.length));
            await io.emit(count === piece.length ? piece : takeRows(piece, firsts));
            if (others) await io.emit(others, DUPLICATES_PORT);
          }
        }
      },
    };
  },
});
