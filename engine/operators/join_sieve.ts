import { pickColumns } from "../batch.ts";
import { scratchSpace, type Selection } from "../compiler/selection.ts";
import type { JoinTable } from "./join_table.ts";

/** After a batch in which most rows matched, this many go through untested. */
const UNTESTED_BATCHES = 16;

const keptRows = scratchSpace();

/** Drops a join's streamed rows that match nothing, before a filter's rows are copied for it. */
export class Sieve {
  /** Set once the held side is indexed, if rows without a match are of no use. */
  table: JoinTable | undefined;
  #untested = 0;

  /** The result is valid until any sieve is next used. */
  narrow(selection: Selection, keyColumns: readonly number[]): Selection {
    const { batch, count } = selection;
    if (!this.table || count === batch.length || count === 0 || this.#untested-- > 0) return selection;
    const rows = keptRows(count),
      kept = this.table.matching({ ...selection, batch: pickColumns(batch, keyColumns) }, rows);
    if (2 * kept > count) this.#untested = UNTESTED_BATCHES;
    return { batch, rows, count: kept };
  }
}
