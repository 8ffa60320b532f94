import { type Batch, batchOf, concatBatches, sliceBatch } from "../engine/batch.ts";
import { isDataError } from "../engine/errors.ts";
import type { Type } from "../engine/types.ts";
import type { Evaluation } from "../engine/expression.ts";
import type { StepIo } from "../engine/step.ts";
import { joinBatches, sift } from "../engine/sift.ts";

/** Makes one row from each row. It throws a data error if any row's values cause one. */
export type RowMapping = (batch: Batch, evaluation: Evaluation) => Batch;

/** Maps a batch, rejecting each row that cannot be. Gives nothing if no row is left. */
export async function mapOrReject(io: StepIo, batch: Batch, map: RowMapping): Promise<Batch | undefined> {
  const { passed, failed } = sift(batch, (rows) => map(rows, io.evaluation), joinBatches);
  if (failed) await io.reject(failed.rows, failed.reasons);
  return passed && { ...passed.result, messages: passed.rows.messages };
}

/** Makes a mapping to one column give NULL for each row that it cannot map. */
export function orNull(map: RowMapping, type: Type): RowMapping {
  const fields = [{ name: "", type }];
  return function lenient(batch, evaluation): Batch {
    try {
      return map(batch, evaluation);
    } catch (error) {
      if (!isDataError(error)) throw error;
      if (batch.length <= 1) return batchOf(fields, Array(batch.length).fill([null]));
      const middle = batch.length >> 1,
        halves = [sliceBatch(batch, 0, middle), sliceBatch(batch, middle, batch.length)];
      return concatBatches(fields, halves.map((half) => lenient(half, evaluation)));
    }
  };
}

/** The whole work of a step that maps its input. */
export async function emitMapped(io: StepIo, map: RowMapping): Promise<void> {
  for await (const batch of io.input) {
    const mapped = await mapOrReject(io, batch, map);
    if (mapped) await io.emit(mapped);
  }
}
