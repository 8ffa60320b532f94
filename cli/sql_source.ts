import { type Batch, type Batches, batchOf } from "../engine/batch.ts";
import type { Field } from "../engine/types.ts";
import { fromJson } from "../engine/values/convert.ts";
import type { SubscribeRequest } from "../services/api.ts";
import type { SqlRequest } from "../wire/http.ts";
import type { GapFrame, WindowFrame } from "../wire/live.ts";
import type { JsonCell } from "../wire/values.ts";

export interface Following {
  readonly fields: readonly Field[];
  /** Never ends: reading throws when the feed fails or the signal aborts. */
  readonly frames: AsyncIterable<WindowFrame | GapFrame>;
}

/** Where `sql` sends its query: a project folder or a server. */
export interface SqlSource extends AsyncDisposable {
  query(request: SqlRequest, signal: AbortSignal): Promise<{ fields: readonly Field[]; batches: Batches }>;
  follow(request: SubscribeRequest, signal: AbortSignal): Promise<Following>;
}

export function batchFromJson(fields: readonly Field[], rows: readonly JsonCell[][]): Batch {
  return batchOf(fields, rows.map((row) => fields.map(({ type }, i) => fromJson(row[i], type, { timeZone: "UTC" }))));
}
