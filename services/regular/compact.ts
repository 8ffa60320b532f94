import { type Batch, BATCH_ROWS, batchBytes, concatBatches } from "../../engine/batch.ts";
import { type Column, dictionaryColumn, flatten } from "../../engine/column.ts";
import { pause } from "../../engine/pacer.ts";
import type { Field } from "../../engine/types.ts";

const MAX_DICTIONARY = 250_000;

/** Codes one column's strings against one dictionary, for as long as they repeat. */
class StringCoder {
  readonly #dictionary: string[] = [];
  readonly #codes = new Map<string, number>();
  #rows = 0;

  code(column: Column): Column {
    const size = this.#dictionary.length;
    if (size > MAX_DICTIONARY || (this.#rows >= 4 * BATCH_ROWS && size > this.#rows * 0.9)) return column;
    const { values, nulls } = flatten(column), codes = new Int32Array(values.length);
    for (let row = 0; row < codes.length; row++) {
      if (nulls?.[row]) continue;
      const value = values[row] as string;
      let code = this.#codes.get(value);
      if (code === undefined) this.#codes.set(value, code = this.#dictionary.push(value) - 1);
      codes[row] = code;
    }
    this.#rows += codes.length;
    return dictionaryColumn(codes, this.#dictionary, nulls);
  }
}

/** The same rows in the form that is quickest to query: full batches, with repeated strings coded. */
export async function compact(fields: readonly Field[], batches: readonly Batch[]): Promise<Batch[]> {
  const coders = fields.map(({ type }) => type === "string" ? new StringCoder() : undefined);
  const full: Batch[] = [];
  for (let from = 0, to = 0, rows = 0; to < batches.length;) {
    rows += batches[to++].length;
    if (rows + (batches[to]?.length ?? Infinity) <= BATCH_ROWS) continue;
    const { columns } = concatBatches(fields, batches.slice(from, to));
    full.push({ length: rows, columns: columns.map((column, i) => coders[i]?.code(column) ?? column) });
    [from, rows] = [to, 0];
    await pause();
  }
  return full;
}

/** The memory that keeping these batches takes, with their dictionaries. */
export function bytesKept(batches: readonly Batch[]): number {
  const dictionaries = new Set(
    batches.flatMap(({ columns }) => columns.flatMap((c) => c.encoding === "dictionary" ? [c.dictionary] : [])),
  );
  let bytes = batches.reduce((sum, batch) => sum + batchBytes(batch), 1024);
  for (const dictionary of dictionaries) for (const text of dictionary) bytes += 24 + text.length;
  return bytes;
}
