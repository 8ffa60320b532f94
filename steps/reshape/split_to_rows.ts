import * as z from "zod";
import { type Batch, BATCH_ROWS, takeRows } from "../../engine/batch.ts";
import { columnOf, valueAt } from "../../engine/column.ts";
import { quoted } from "../../engine/errors.ts";
import { splitterAt } from "../../engine/functions/java_patterns.ts";
import { defineStep } from "../../engine/step.ts";
import type { Field } from "../../engine/types.ts";
import { withSharedPayloads } from "../columns.ts";
import { findField, requireDistinct } from "../fields.ts";

interface Pieces {
  readonly rows: number[];
  readonly texts: (string | null)[];
  readonly positions: (number | null)[];
}

export const splitToRows = defineStep({
  type: "split-to-rows",
  description: "Splits a text at each separator, and puts out a copy of the row for each piece, even an empty one. " +
    "A row whose text is NULL comes out once.",
  example: `name: topic_levels
type: split-to-rows
field: topic
separator: /
as: level
position: depth`,
  options: z.strictObject({
    field: z.string().describe("The string field to split."),
    separator: z.string().min(1).default(",").describe("The text between pieces."),
    regex: z.boolean().default(false).describe("The separator is a regular expression, in Java's syntax."),
    as: z.string().min(1).optional().describe("A new field for the piece. By default, the piece replaces the text."),
    position: z.string().min(1).optional().describe("A new field for the piece's number, from 1."),
    trim: z.boolean().default(false).describe("Takes the white space off both ends of each piece."),
  }),
  input: "required",
  prepare({ field, separator, regex, as, position, trim }, context) {
    const { input } = context, source = findField(context, field, ["field"]);
    if (input[source].type !== "string") {
      throw context.problem(["field"], `Only a string can be split, and ${quoted(field)} is ${input[source].type}`);
    }
    const fields: Field[] = [...input];
    const target = as === undefined ? source : fields.push({ name: as, type: "string" }) - 1;
    if (position !== undefined) fields.push({ name: position, type: "integer" });
    requireDistinct(context, fields.map(({ name }) => name), (i) => [i === target ? "as" : "position"]);
    const split = regex
      ? context.within(["separator"], () => splitterAt(separator))
      : (text: string) => text.split(separator);

    function* piecesOf(batch: Batch): Generator<Pieces> {
      let pieces: Pieces = { rows: [], texts: [], positions: [] };
      for (let row = 0; row < batch.length; row++) {
        const whole = valueAt(batch.columns[source], row) as string | null,
          texts = whole === null ? [null] : split(whole);
        for (const [i, text] of texts.entries()) {
          pieces.rows.push(row);
          pieces.texts.push(trim && text ? text.trim() : text);
          pieces.positions.push(text === null ? null : i + 1);
          if (pieces.rows.length < BATCH_ROWS) continue;
          yield pieces;
          pieces = { rows: [], texts: [], positions: [] };
        }
      }
      yield pieces;
    }

    return {
      fields,
      origins: input.map((_, i) => i === target ? undefined : i),
      portable: () => ({ kind: "split", source, target, separator, trim }),
      needs: (wanted) => [[source, ...[...wanted()].filter((column) => column < input.length)]],
      async run(io) {
        for await (const batch of io.input) {
          const shared = withSharedPayloads(batch);
          for (const { rows, texts, positions } of piecesOf(shared)) {
            const columns = [...takeRows(shared, new Int32Array(rows)).columns];
            columns[target] = columnOf("string", texts);
            if (position !== undefined) columns.push(columnOf("integer", positions));
            await io.emit({ length: rows.length, columns });
          }
        }
      },
    };
  },
});
