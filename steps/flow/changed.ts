import * as z from "zod";
import { batchOf, rowAt, splitBatch } from "../../engine/batch.ts";
import { duration } from "../../engine/duration.ts";
import { mapChecked } from "../../engine/problems.ts";
import { defineStep } from "../../engine/step.ts";
import type { Field, Value } from "../../engine/types.ts";
import { fromJson, toJson } from "../../engine/values/convert.ts";
import { keyOfValues } from "../../engine/values/key.ts";
import { findField, requireDistinct } from "../fields.ts";
import { ChangeTracker, type StoredRow } from "./change_tracker.ts";

const SILENT: Field = { name: "silent", type: "boolean" };

export const changed = defineStep({
  type: "changed",
  description:
    "Passes each key's first row, and each row whose `fields` differ from the last one passed. In a stream " +
    "it remembers them across restarts. With `silentFor` it adds the field `silent`, and puts out a key's last row " +
    "again, with `silent` true, when the key has had no rows for that long.",
  example: `name: flips
type: changed
by: [device]
fields: [temp]`,
  options: z.strictObject({
    by: z.array(z.string()).default([]).describe("The fields of the key. By default, all rows have one key."),
    fields: z.array(z.string()).default([]).describe("The fields to watch."),
    for: duration.optional().describe("Passes a change only once it has held this long."),
    silentFor: duration.refine((ms) => ms > 0, "must be above 0").optional().describe(
      "How long before a key is silent.",
    ),
    time: z.string().optional().describe(
      "A timestamp field to measure those by. By default, the stream's own time: the window's end, or the batch's arrival.",
    ),
    maxKeys: z.int().min(1).max(10_000_000).default(100_000).describe("Past this many keys, the oldest is forgotten."),
  }),
  input: "required",
  prepare(options, context) {
    const { input } = context, { silentFor, maxKeys } = options;
    const [by, watched] = (["by", "fields"] as const).map((option) =>
      mapChecked(options[option], (name, i) => findField(context, name, [option, i]))
    );
    const time = options.time === undefined ? undefined : findField(context, options.time, ["time"]);
    if (time !== undefined && input[time].type !== "timestamp") {
      throw context.problem(["time"], "The time must be a timestamp field");
    }
    if (silentFor && context.isStreamChild) {
      throw context.problem(["silentFor"], "A child runs only when rows come, so silentFor belongs in its parent");
    }
    const fields = silentFor ? [...input, SILENT] : input;
    requireDistinct(context, fields.map(({ name }) => name), () => ["silentFor"]);
    const keyOf = (columns: number[], row: Value[]): string =>
      keyOfValues(columns.map((i) => row[i]), columns.map((i) => input[i]));
    // By name, so that a row that is waiting outlasts an edit of the fields.
    const stored = (row: Value[]): StoredRow => input.map(({ name, type }, i) => [name, type, toJson(row[i], type)]);
    const restored = (row: StoredRow): Value[] =>
      input.map(({ name, type }) =>
        fromJson(row.find((cell) => cell[0] === name && cell[1] === type)?.[2] ?? null, type, { timeZone: "UTC" })
      );
    return {
      fields,
      wakes: time === undefined && !!(options.for || silentFor),
      async run(io) {
        const passed: Value[][] = [], { time: streamTime = io.clock.now(), resumedAt = -Infinity } = io.moment ?? {};
        const pass = (row: Value[], silent: boolean): void => void passed.push(silentFor ? [...row, silent] : row);
        const settings = {
          holdFor: options.for ?? 0,
          silentFor,
          maxKeys,
          resumedAt: time === undefined ? resumedAt : -Infinity,
        };
        const tracker = new ChangeTracker(await io.state(), settings, (row, silent) => pass(restored(row), silent));
        const flush = async (): Promise<void> => {
          for (const part of splitBatch(batchOf(fields, passed.splice(0)))) await io.emit(part);
        };
        let now = time === undefined ? streamTime : -Infinity;
        for await (const batch of io.input) {
          for (let i = 0; i < batch.length; i++) {
            const row = rowAt(batch, i);
            if (time !== undefined && row[time] !== null) now = Math.max(now, Number(row[time]) / 1000);
            if (tracker.take(keyOf(by, row), keyOf(watched, row), now, () => stored(row))) pass(row, false);
          }
          await flush();
        }
        const wakeAt = tracker.finish(now);
        if (time === undefined) io.moment?.wakeAt(wakeAt);
        if (tracker.forgotten) {
          io.log(
            "warn",
            `Step "${context.stepName}" has more than ${maxKeys} keys, and forgot the oldest ${tracker.forgotten}`,
          );
        }
        await flush();
      },
    };
  },
});
