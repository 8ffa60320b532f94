import { BATCH_ROWS, batchOf, splitBatch, takeRows } from "../../engine/batch.ts";
import { valueAt } from "../../engine/column.ts";
import { isDataError, SamovarError } from "../../engine/errors.ts";
import { pause } from "../../engine/pacer.ts";
import type { FiniteStep, PrepareContext } from "../../engine/step.ts";
import type { Value } from "../../engine/types.ts";
import { requireDistinct } from "../fields.ts";
import { stringField } from "../files/row_paths.ts";

/** A document is held whole, as a tree many times its size. */
export const MAX_DOCUMENT_LENGTH = 32_000_000;
export const MAX_DOCUMENT_DEPTH = 200;
export const LIMITS =
  `over ${MAX_DOCUMENT_LENGTH} characters long, or nested more than ${MAX_DOCUMENT_DEPTH} levels deep`;

export function badDocument(why: string): SamovarError {
  return new SamovarError("invalid_value", why);
}

export function tooDeep(): SamovarError {
  return badDocument(`The document is nested more than ${MAX_DOCUMENT_DEPTH} levels deep`);
}

/** A step that repeats each input row for each row of strings that `read` finds in its `field`, where NULL is "". */
export function documentStep(
  context: PrepareContext,
  field: string,
  names: readonly string[],
  read: (text: string) => Value[][] | Promise<Value[][]>,
): FiniteStep {
  const source = stringField(context, field, ["field"]),
    added = names.map((name) => ({ name, type: "string" as const }));
  const fields = [...context.input, ...added];
  requireDistinct(context, fields.map(({ name }) => name), () => []);
  return {
    fields,
    needs: (wanted) => [[source, ...[...wanted()].filter((column) => column < context.input.length)]],
    async run(io) {
      for await (const batch of io.input) {
        const rows: Value[][] = [], origins: number[] = [];
        for (let row = 0; row < batch.length; row++) {
          await pause();
          io.signal.throwIfAborted();
          const text = valueAt(batch.columns[source], row) as string | null ?? "";
          try {
            if (text.length > MAX_DOCUMENT_LENGTH) {
              throw badDocument(`The document is over ${MAX_DOCUMENT_LENGTH} characters long`);
            }
            for (const found of await read(text.replace(/^\ufeff/, ""))) {
              rows.push(found);
              origins.push(row);
            }
          } catch (error) {
            if (!isDataError(error)) throw error;
            await io.reject(takeRows(batch, Int32Array.of(row)), [error.message]);
          }
          if (rows.length < BATCH_ROWS && row < batch.length - 1) continue;
          const kept = takeRows(batch, Int32Array.from(origins.splice(0)));
          const columns = [...kept.columns, ...batchOf(added, rows.splice(0)).columns];
          for (const part of splitBatch({ ...kept, columns })) await io.emit(part);
        }
      }
    },
  };
}

/** A caller's value in a path cannot change what kind of thing the path finds. */
export function plainWord(value: string): string {
  if (/^[\p{L}\p{N}_-]*$/u.test(value)) return value;
  throw new SamovarError("invalid_value", "A parameter in a document's path must be one plain word");
}
