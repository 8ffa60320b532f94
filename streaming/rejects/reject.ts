import { Buffer } from "node:buffer";
import { type Batch, rowAt } from "../../engine/batch.ts";
import { type Field, fieldIndex } from "../../engine/types.ts";
import { toJson } from "../../engine/values/convert.ts";
import type { JsonCell } from "../../wire/values.ts";

/** A message or row that a stream set aside. */
export interface Reject {
  /** The step that refused it. */
  readonly step: string;
  /** The step of the streaming transformation that it was lost at: the consumer, for a step of its child. */
  readonly lostAt: string;
  readonly reason: string;
  /** The message as it came, if that is known, and else the row as JSON. */
  readonly message: Uint8Array;
  /** Milliseconds since the epoch. */
  readonly at: number;
  /** What it takes to send the message through again: its consumer, its number there, and its other fields. */
  readonly original?: {
    readonly source: string;
    readonly id: string;
    readonly values: Readonly<Record<string, JsonCell>>;
  };
}

/** What to list for a row. With the consumer that it is a message of, it can be replayed. */
export function listing(
  fields: readonly Field[],
  rows: Batch,
  row: number,
  source?: { name: string; id: string },
): Pick<Reject, "message" | "original"> {
  const values = rowAt(rows, row), payload = fieldIndex(fields, "message"), message = values[payload];
  const json = (skip: number): Record<string, JsonCell> =>
    Object.fromEntries(fields.flatMap(({ name, type }, i) => i === skip ? [] : [[name, toJson(values[i], type)]]));
  if (typeof message !== "string" && !(message instanceof Uint8Array)) {
    return { message: Buffer.from(JSON.stringify(json(-1))) };
  }
  return {
    message: typeof message === "string" ? Buffer.from(message) : message,
    original: source && { source: source.name, id: source.id, values: json(payload) },
  };
}
