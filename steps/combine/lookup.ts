import * as z from "zod";
import {
  type Batch,
  batchBytes,
  batchOf,
  concatenating,
  pickColumns,
  splitBatch,
  takeRows,
} from "../../engine/batch.ts";
import { compileProjection } from "../../engine/compiler/mod.ts";
import type { OptionPath } from "../../engine/definition.ts";
import { quoted } from "../../engine/errors.ts";
import { hopOption } from "../../engine/hop.ts";
import { type JoinTable, takeRowsOrNull } from "../../engine/operators/join_table.ts";
import { inTurns } from "../../engine/pacer.ts";
import { mapChecked } from "../../engine/problems.ts";
import { joinBatches, otherRows, sift } from "../../engine/sift.ts";
import { defineStep, type PrepareContext, type StepIo } from "../../engine/step.ts";
import type { Field, Value } from "../../engine/types.ts";
import { columnsOf } from "../../sql/build.ts";
import { samePlaces } from "../columns.ts";
import { findField, writtenValue } from "../fields.ts";
import { memoryOf, readAll } from "../plan.ts";
import { bindKeys, type Key, keysOption, tableBuilder } from "./keys.ts";
import { oncePerStream, readsStream } from "./on_stream.ts";
import { portableLookup } from "../portable.ts";

const MISSING_PORT = "missing";

const lookedUp = z.strictObject({
  field: z.string().describe("The table's field."),
  as: z.string().min(1).optional().describe("Its new name."),
  default: z.unknown().optional().describe("Its value in a row without a match, instead of NULL."),
});

interface Added extends Field {
  readonly column: number;
  readonly fallback: Value;
}

export const lookup = defineStep({
  type: "lookup",
  description: "Adds to each row the fields of the first row of another step that has equal keys; a NULL key matches " +
    "nothing. A row without a match goes, unchanged, to the port `missing` if a step reads that. Otherwise it goes " +
    "on with the defaults. The table is held in memory, and after a consumer it is read once, when the stream starts.",
  example: `name: with_site
type: lookup
from: readings
table: devices
keys: [device]
fields:
  - { field: site, default: unknown }`,
  options: z.strictObject({
    table: hopOption.describe("The step to look in, or `{step, port}`."),
    keys: keysOption.describe("A list of fields that both have, or a map from the input's fields to the table's."),
    nullsMatch: z.boolean().default(false).describe("A NULL key matches a NULL key."),
    match: z.enum(["first", "last"]).default("first").describe(
      "Which of several matching rows counts: `first` or `last`.",
    ),
    fields: z.array(z.union([z.string(), lookedUp])).optional().describe(
      "For each field to add, a name or a map. By default, all the table's fields but its keys.",
    ),
  }),
  input: "required",
  sideOption: "table",
  prepare(options, context) {
    const { input } = context, onStream = readsStream(context), diverts = context.hasReader(MISSING_PORT);
    const keys = bindKeys(context, options.keys), added = addedFields(context, options.fields, keys);
    const tableColumns = columnsOf(context.inputs[1].fields);
    const build = tableBuilder(keys, added.map(({ column }) => tableColumns[column]), options.nullsMatch);
    const keysOf = compileProjection(keys.map(({ left }) => left));
    const fallbacks = batchOf(added, [added.map(({ fallback }) => fallback)]);
    const hasDefaults = !diverts && added.some(({ fallback }) => fallback !== null);
    const origins = samePlaces(input);
    return {
      fields: [...input, ...added.map(({ name, type }) => ({ name, type }))],
      ports: { [MISSING_PORT]: input },
      joinsTables: true,
      origins,
      otherOrigins: [{ port: MISSING_PORT, origins }],
      portable: () =>
        portableLookup([input, context.inputs[1].fields], keys, added, {
          ...options,
          missingPort: diverts ? MISSING_PORT : undefined,
        }),
      needs: (wanted) => [
        [...keys.map((key) => key.leftColumn), ...wanted(MISSING_PORT), ...origins.filter((i) => wanted().has(i))],
        [
          ...keys.map((key) => key.rightColumn),
          ...added.flatMap((each, i) => wanted().has(input.length + i) ? [each.column] : []),
        ],
      ],
      async run(io) {
        using memory = memoryOf(io);
        const read = async (): Promise<{ table: JoinTable; values: Batch }> => {
          const rows = options.match === "last" ? backwards(io, io.inputs[1]) : io.inputs[1];
          const table = await build(io, rows, memory), values = pickColumns(table.rows, [...added.keys()]);
          if (!hasDefaults) return { table, values };
          // The defaults are one more row, after the table's own.
          memory.reserve(batchBytes(values));
          return { table, values: await inTurns(concatenating(added, [values, fallbacks]), io.signal) };
        };
        const { table, values } = await (onStream ? oncePerStream(io, build, read) : read());
        for await (const batch of io.input) {
          for (const piece of splitBatch(batch)) {
            const { passed, failed } = sift(piece, (rows) => keysOf(rows, io.evaluation), joinBatches);
            if (failed) await io.reject(failed.rows, failed.reasons);
            if (!passed) continue;
            let { rows } = passed, matches = table.firstMatches(passed.result);
            if (hasDefaults) matches = matches.map((match) => match < 0 ? table.rows.length : match);
            if (diverts && matches.includes(-1)) {
              const found = matches.map((_, row) => row).filter((row) => matches[row] >= 0);
              await io.emit(takeRows(rows, otherRows(found, rows.length)), MISSING_PORT);
              [rows, matches] = [takeRows(rows, found), matches.filter((match) => match >= 0)];
            }
            await io.emit({
              length: rows.length,
              columns: [...rows.columns, ...takeRowsOrNull(values, matches).columns],
            });
          }
        }
      },
    };
  },
});

async function* backwards(io: StepIo, rows: AsyncIterable<Batch>): AsyncGenerator<Batch> {
  using memory = memoryOf(io);
  const batches = await readAll(rows, memory);
  for (let batch; (batch = batches.pop());) {
    const { length } = batch;
    yield takeRows(batch, Int32Array.from({ length }, (_, row) => length - 1 - row));
  }
}

function addedFields(
  context: PrepareContext,
  listed: readonly (string | z.output<typeof lookedUp>)[] | undefined,
  keys: readonly Key[],
): Added[] {
  const { step, fields: table } = context.inputs[1];
  const entries = listed ?? table.filter((_, i) => !keys.some((key) => key.rightColumn === i)).map(({ name }) => name);
  const taken = new Set(context.input.map(({ name }) => name.toLowerCase()));
  return mapChecked(entries, (entry, i): Added => {
    const path: OptionPath = listed ? ["fields", i] : ["table"];
    const { field, as, default: fallback }: z.output<typeof lookedUp> = typeof entry === "string"
      ? { field: entry }
      : entry;
    const column = findField(context, field, path, table, step), { type } = table[column];
    const name = as ?? table[column].name;
    if (taken.has(name.toLowerCase())) {
      throw context.problem(
        path,
        `There is already a field named ${quoted(name)}; in "fields", leave it out or rename it with "as"`,
      );
    }
    taken.add(name.toLowerCase());
    if (fallback === undefined) return { name, type, column, fallback: null };
    if (context.hasReader(MISSING_PORT)) {
      throw context.problem(
        [...path, "default"],
        'No row would get this default, since a step reads the port "missing"',
      );
    }
    return { name, type, column, fallback: writtenValue(context, [...path, "default"], fallback, type) };
  });
}
