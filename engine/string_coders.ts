import { type Batch, BATCH_ROWS } from "./batch.ts";
import { type Column, dictionaryColumn, flatten } from "./column.ts";
import type { Field } from "./types.ts";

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

/** Gives batches that will be kept and queried again one shared dictionary for each string field. */
export class StringCoders {
  readonly #coders: readonly (StringCoder | undefined)[];

  constructor(fields: readonly Field[]) {
    this.#coders = fields.map(({ type }) => type === "string" ? new StringCoder() : undefined);
  }

  code({ length, columns }: Batch): Batch {
    return {
      length,
      columns: columns.map((column, i) =>
        column.encoding === "bytes" ? column : this.#coders[i]?.code(column) ?? column
      ),
    };
  }
}
