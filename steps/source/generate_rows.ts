import * as z from "zod";
import { type Batch, BATCH_ROWS, pickColumns } from "../../engine/batch.ts";
import { sleep } from "../../engine/clock.ts";
import { flatColumn, valueAt } from "../../engine/column.ts";
import type { Evaluation } from "../../engine/expression.ts";
import { namedValues } from "../../engine/options.ts";
import type { Intake, OpenSource } from "../../engine/endless_step.ts";
import { defineStep, type StepIo } from "../../engine/step.ts";
import { type Field, fieldIndex } from "../../engine/types.ts";
import { timestampFromMillis } from "../../engine/values/time.ts";
import { variants } from "../columns.ts";
import { calculation, expression, requireDistinct } from "../fields.ts";
import type { RowMapping } from "../rows.ts";
import { joinBatches, sift } from "../../engine/sift.ts";
import { TICK_MS, Ticker } from "./ticker.ts";

const ROW_NUMBER: Field = { name: "row_number", type: "integer" };

export const generateRows = defineStep({
  type: "generate-rows",
  description: "Makes rows from expressions over `row_number`, which counts from 1. Without `count` it never ends: " +
    `\`serve\` runs it as a stream, with a batch every ${TICK_MS} ms. While the stream is full, it waits.`,
  example: `name: readings
type: generate-rows
rate: 50
fields:
  device: "'sensor-' || row_number % 5"
  temp: 20 + row_number % 7 * 0.5`,
  options: z.strictObject({
    count: z.int().min(0).optional().describe("How many rows to make. Without it, the step never ends."),
    rate: z.number().positive().max(1_000_000).optional().describe(
      "Rows per second, up to 1,000,000. Required without `count`; otherwise as fast as possible by default.",
    ),
    fields: namedValues(expression).optional().describe(
      "A SQL expression for each output field; later ones see earlier ones. By default, `row_number` alone; `{}` is no field.",
    ),
  }),
  input: "none",
  sqlOptions: ["fields"],
  prepare({ count, rate, fields: expressions }, context) {
    const names = expressions ? [...expressions.keys()] : [ROW_NUMBER.name];
    requireDistinct(context, names, (i) => ["fields", names[i]]);
    const calculated = calculation(context, [ROW_NUMBER], expressions ?? new Map());
    const indexes = names.map((name) => fieldIndex(calculated.fields, name));
    const fields = indexes.map((index) => calculated.fields[index]);
    const mapFor = variants(fields, (columns): RowMapping => {
      const { map } = calculated.only(columns.map((column) => indexes[column]));
      return (batch, evaluation) => pickColumns(map(batch, evaluation), indexes);
    });
    if (count !== undefined) return { fields, run: (io) => generateCount(io, mapFor(io), count, rate) };
    if (rate === undefined) {
      throw context.problem([], 'A generate-rows step needs a "count" of rows, or a "rate" at which to go on for ever');
    }
    const open = (intake: Intake): Promise<OpenSource> =>
      Promise.resolve(generateEndlessly(intake, mapFor(new Set(fields.keys())), rate, context.timeZone));
    return { fields, endless: { fields, concurrent: 1, open } };
  },
});

/** The `length` rows that follow the first `made`, and a reason for each that could not be made. */
function generate(
  map: RowMapping,
  made: number,
  length: number,
  evaluation: Evaluation,
): { rows?: Batch; reasons: string[] } {
  const numbers = new Float64Array(length);
  for (let i = 0; i < length; i++) numbers[i] = made + i + 1;
  const { passed, failed } = sift(
    { length, columns: [flatColumn("integer", numbers)] },
    (rows) => map(rows, evaluation),
    joinBatches,
  );
  const reasons = failed?.reasons.map((reason, i) => `${reason}, at row_number ${valueAt(failed.rows.columns[0], i)}`);
  return { rows: passed?.result, reasons: reasons ?? [] };
}

async function generateCount(io: StepIo, map: RowMapping, count: number, rate?: number): Promise<void> {
  const batchRows = rate === undefined ? BATCH_ROWS : Math.min(Math.ceil(rate * TICK_MS / 1000), BATCH_ROWS);
  let dueAt = io.clock.now();
  for (let made = 0; made < count; made += batchRows) {
    if (rate !== undefined && made > 0) {
      // Time lost to a slow reader, or to a change of the clock, is not made up in a burst.
      const [now, interval] = [io.clock.now(), batchRows * 1000 / rate];
      dueAt = Math.min(Math.max(dueAt + interval, now), now + interval);
      await sleep(io.clock, dueAt - now, io.signal);
    }
    const { rows, reasons } = generate(map, made, Math.min(batchRows, count - made), io.evaluation);
    io.counters.input += (rows?.length ?? 0) + reasons.length;
    await io.reject({ length: reasons.length, columns: [] }, reasons);
    await io.emit(rows ?? { length: 0, columns: [] });
  }
}

function generateEndlessly(intake: Intake, map: RowMapping, rate: number, timeZone: string): OpenSource {
  let ticks = 0;
  let made = 0;
  return new Ticker(intake, (at) => {
    const due = Math.ceil(++ticks * TICK_MS * rate / 1000);
    while (made < due) {
      const length = Math.min(due - made, BATCH_ROWS);
      const { rows, reasons } = generate(map, made, length, { timeZone, now: timestampFromMillis(at) });
      made += length;
      intake.accept({
        messages: rows,
        refused: { fields: [], rows: { length: reasons.length, columns: [] }, reasons },
        receivedAt: at,
      });
    }
  });
}
