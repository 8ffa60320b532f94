// What the steps share that read one file, or the file that each input row names.
import { stat } from "node:fs/promises";
import * as z from "zod";
import { type Batch, batchOf, splitBatch, takeRows } from "../../engine/batch.ts";
import { valueAt } from "../../engine/column.ts";
import { isDataError, quoted } from "../../engine/errors.ts";
import type { FiniteStep, PrepareContext, StepIo } from "../../engine/step.ts";
import type { Field, Value } from "../../engine/types.ts";
import { requireDistinct } from "../fields.ts";
import { FILE_ESCAPES, fileOption, inputFile, type NamedFile } from "./file.ts";
import { fileOfRow, stringField, withinOption } from "./row_paths.ts";

/** Each is looked at again before every use of a cache. */
export const MAX_WATCHED = 2000;

export const sourceOptions = z.strictObject({
  file: fileOption.optional().describe("The file's path, relative to this file."),
  fileField: z.string().optional().describe("In place of `file`: an input field with a path for each row."),
  within: withinOption,
  required: z.boolean().default(true).describe("Whether a missing file is an error. Otherwise it gives no rows."),
});
export const SOURCE_ESCAPES = { ...FILE_ESCAPES, within: FILE_ESCAPES.file };

/** Some of a file's rows, and why others could not be read. */
export interface FileRows {
  readonly rows: Value[][];
  readonly faults: string[];
}

/** A step that adds the `added` fields of each of a file's rows to the input row that named the file. */
export function fileSource(
  { file, fileField, within, required }: z.output<typeof sourceOptions>,
  context: PrepareContext,
  added: readonly Field[],
  read: (file: NamedFile, io: StepIo) => AsyncIterable<FileRows>,
): FiniteStep {
  if ((file === undefined) === (fileField === undefined)) throw context.problem([], 'Give "file" or "fileField"');
  const fields = [...context.input, ...added], watched = new Set<string>();
  requireDistinct(context, fields.map(({ name }) => name), () => []);
  const source = fileField === undefined ? inputFile(context, file!) : stringField(context, fileField, ["fileField"]);

  async function emitFile(io: StepIo, named: NamedFile, batch: Batch, row: number): Promise<void> {
    if (!required && await isMissing(named)) return io.log("warn", `There is no file ${quoted(named.name, 200)}`);
    const repeated = (count: number): Batch => takeRows(batch, new Int32Array(count).fill(row));
    for await (const { rows, faults } of read(named, io)) {
      io.counters.input += rows.length + faults.length;
      if (faults.length > 0) await io.reject(repeated(faults.length), faults);
      const kept = repeated(rows.length), columns = [...kept.columns, ...batchOf(added, rows).columns];
      for (const part of splitBatch({ ...kept, columns })) await io.emit(part);
    }
  }

  async function fileAt(io: StepIo, batch: Batch, row: number): Promise<NamedFile> {
    if (typeof source !== "number") return source;
    const named = await fileOfRow(valueAt(batch.columns[source], row), within, context, io);
    if (!io.moment && watched.size < MAX_WATCHED && !watched.has(named.path)) {
      watched.add(named.path);
      context.readsFile(named.path);
    }
    return named;
  }

  return {
    fields,
    async run(io) {
      if (context.inputs.length === 0) return await emitFile(io, source as NamedFile, { length: 1, columns: [] }, 0);
      for await (const batch of io.input) {
        for (let row = 0; row < batch.length; row++) {
          try {
            await emitFile(io, await fileAt(io, batch, row), batch, row);
          } catch (error) {
            if (!isDataError(error)) throw error;
            await io.reject(takeRows(batch, Int32Array.of(row)), [error.message]);
          }
        }
      }
    },
  };
}

function isMissing({ path }: NamedFile): Promise<boolean> {
  return stat(path).then(() => false, (error) => error.code === "ENOENT");
}
