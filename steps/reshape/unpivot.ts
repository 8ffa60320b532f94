import * as z from "zod";
import { type Batch, BATCH_ROWS, concatBatches, pickColumns, splitBatch, takeRows } from "../../engine/batch.ts";
import { dictionaryColumn } from "../../engine/column.ts";
import { compileProjection } from "../../engine/compiler/mod.ts";
import { quoted } from "../../engine/errors.ts";
import { mapChecked } from "../../engine/problems.ts";
import { defineStep } from "../../engine/step.ts";
import type { Field } from "../../engine/types.ts";
import { castTo, columnsOf } from "../../sql/build.ts";
import { samePlaces, widerType, withSharedPayloads } from "../columns.ts";
import { findField, requireDistinct } from "../fields.ts";
import { mapOrReject } from "../rows.ts";
import { portableUnpivot } from "../portable.ts";

export const unpivot = defineStep({
  type: "unpivot",
  description: "Turns fields into rows. For each row and each listed field, it puts out the fields that are not " +
    "listed, then that field's name and its value. Values take the widest of the listed fields' types.",
  example: `name: long
type: unpivot
fields: [message, topic]
nameField: part
valueField: text`,
  options: z.strictObject({
    fields: z.array(z.string()).min(1).describe("The fields to turn into rows."),
    nameField: z.string().min(1).default("name").describe("The new field for their names."),
    valueField: z.string().min(1).default("value").describe("The new field for their values."),
    skipNulls: z.boolean().default(false).describe("Makes no row for a NULL."),
  }),
  input: "required",
  prepare({ fields: listed, nameField, valueField, skipNulls }, context) {
    const { input } = context;
    const turned = mapChecked(listed, (name, i) => findField(context, name, ["fields", i]));
    const again = turned.findIndex((column, i) => turned.indexOf(column) < i);
    if (again >= 0) throw context.problem(["fields", again], `${quoted(listed[again])} is listed twice`);
    const { type } = turned.map((column) => input[column]).reduce((widest, field, i) =>
      widerType(context, ["fields", i], widest, field) === widest.type ? widest : field
    );
    const kept = samePlaces(input).filter((column) => !turned.includes(column)), value = { name: valueField, type };
    const fields: Field[] = [...kept.map((column) => input[column]), { name: nameField, type: "string" }, value];
    requireDistinct(context, fields.map(({ name }) => name), (i) => [i === kept.length ? "nameField" : "valueField"]);
    const names = turned.map((column) => input[column].name), columns = columnsOf(input);
    const project = compileProjection([...kept.map((i) => columns[i]), ...turned.map((i) => castTo(type, columns[i]))]);

    function turn(batch: Batch): Batch {
      const values = concatBatches([value], turned.map((_, i) => pickColumns(batch, [kept.length + i])));
      const nulls = skipNulls ? values.columns[0].nulls : null;
      const [rows, cells, codes] = Array.from({ length: 3 }, () => new Int32Array(values.length));
      let length = 0;
      for (let row = 0; row < batch.length; row++) {
        for (let code = 0, cell = row; code < names.length; code++, cell += batch.length) {
          if (nulls?.[cell]) continue;
          rows[length] = row;
          cells[length] = cell;
          codes[length++] = code;
        }
      }
      const columns = [
        ...takeRows(withSharedPayloads(pickColumns(batch, [...kept.keys()])), rows.subarray(0, length)).columns,
        dictionaryColumn(codes.subarray(0, length), names),
        ...takeRows(values, cells.subarray(0, length)).columns,
      ];
      return { length, columns };
    }

    return {
      fields,
      origins: kept,
      portable: () => portableUnpivot(input, fields, { kept, turned, skipNulls }),
      needs(wanted) {
        const readsValues = skipNulls || wanted().has(kept.length + 1);
        return [[...kept.filter((_, i) => wanted().has(i)), ...readsValues ? turned : []]];
      },
      async run(io) {
        for await (const batch of io.input) {
          const widened = await mapOrReject(io, batch, project);
          if (!widened) continue;
          for (const piece of splitBatch(widened, Math.ceil(BATCH_ROWS / turned.length))) await io.emit(turn(piece));
        }
      },
    };
  },
});
