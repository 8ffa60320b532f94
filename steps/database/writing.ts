import { type Batch, rowsOf, takeRows } from "../../engine/batch.ts";
import { isDataError } from "../../engine/errors.ts";
import { otherRows } from "../../engine/sift.ts";
import type { StepIo } from "../../engine/step.ts";
import type { Value } from "../../engine/types.ts";
import type { Cell, Session } from "./database.ts";
import { type Transaction, writeSifted } from "./transaction.ts";

/** Bounds on one statement, within every database's limits. */
const MAX_ROWS = 1000, MAX_CELLS = 30_000, MAX_BYTES = 1_000_000;

export interface EncodedRow {
  readonly at: number;
  readonly cells: readonly Cell[];
}

/** Cuts rows into pieces that each fit one statement. */
export function* chunksOf<Row extends { readonly cells: readonly Cell[] }>(rows: readonly Row[]): Generator<Row[]> {
  let chunk: Row[] = [], bytes = 0;
  for (const row of rows) {
    const size = row.cells.reduce<number>((sum, cell) => sum + ((cell as { length?: number } | null)?.length ?? 8), 0);
    const isFull = chunk.length >= MAX_ROWS || (chunk.length + 1) * row.cells.length > MAX_CELLS;
    if (chunk.length > 0 && (isFull || bytes + size > MAX_BYTES)) {
      yield chunk;
      [chunk, bytes] = [[], 0];
    }
    chunk.push(row);
    bytes += size;
  }
  if (chunk.length > 0) yield chunk;
}

/** Equal for equal cells. */
export function identityOf(cells: readonly Cell[]): string {
  if (cells.length === 1 && !(cells[0] instanceof Uint8Array)) return String(cells[0]);
  return JSON.stringify(cells.map((cell) => cell instanceof Uint8Array ? cell.toBase64() : String(cell)));
}

/** Writes a batch, and gives the reason for each row that could not be written. */
export async function writeRows(
  io: StepIo,
  transaction: Transaction,
  batch: Batch,
  encode: (row: Value[]) => Cell[],
  write: (session: Session, rows: readonly EncodedRow[]) => Promise<void>,
): Promise<Map<number, string>> {
  const reasons = new Map<number, string>(), encoded: EncodedRow[] = [];
  rowsOf(batch).forEach((row, at) => {
    try {
      encoded.push({ at, cells: encode(row) });
    } catch (error) {
      if (!isDataError(error)) throw error;
      reasons.set(at, error.message);
    }
  });
  for (const chunk of chunksOf(encoded)) {
    const refused = await transaction.use(io, (session) => writeSifted(session, chunk, (rows) => write(session, rows)));
    for (const [{ at }, reason] of refused) reasons.set(at, reason);
  }
  return reasons;
}

/** Rejects the rows that have a reason, and passes on the others with any `added` columns. */
export async function passWritten(
  io: StepIo,
  batch: Batch,
  reasons: ReadonlyMap<number, string>,
  added: Batch["columns"] = [],
): Promise<void> {
  const whole = added.length > 0 ? { ...batch, columns: [...batch.columns, ...added] } : batch;
  const failed = Int32Array.from(reasons.keys()).sort();
  await io.reject(takeRows(batch, failed), Array.from(failed, (at) => reasons.get(at)!));
  io.counters.output += batch.length - failed.length;
  await io.emit(failed.length > 0 ? takeRows(whole, otherRows(failed, batch.length)) : whole);
}
