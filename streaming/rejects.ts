import { Buffer } from "node:buffer";
import { type Batch, rowAt } from "../engine/batch.ts";
import { type Field, fieldIndex } from "../engine/types.ts";
import { toJson } from "../engine/values/convert.ts";

export const MAX_REJECTS = 10_000;
const MAX_LIST_BYTES = 16 * 2 ** 20;
const MAX_KEPT_BYTES = 2 ** 20;

/** A message or row that a stream set aside. */
export interface Reject {
  /** The step that refused it. */
  readonly step: string;
  readonly reason: string;
  readonly message: Uint8Array;
  /** Milliseconds since the epoch. */
  readonly at: number;
}

/** What to list for a row: its `message` field if it still has one, else the whole row as JSON. */
export function messageOfRow(fields: readonly Field[], rows: Batch, row: number): Uint8Array {
  const values = rowAt(rows, row);
  const message = values[fieldIndex(fields, "message")];
  if (message instanceof Uint8Array) return message;
  if (typeof message === "string") return Buffer.from(message);
  return Buffer.from(
    JSON.stringify(Object.fromEntries(fields.map(({ name, type }, i) => [name, toJson(values[i], type)]))),
  );
}

/** The newest rejects of one service. */
export class RejectList {
  readonly #rejects: Reject[] = [];
  #bytes = 0;

  get newest(): readonly Reject[] {
    return this.#rejects;
  }

  add(reject: Reject): void {
    // A copy, so that a few bytes do not keep a whole batch alive.
    const message = new Uint8Array(reject.message.subarray(0, MAX_KEPT_BYTES));
    this.#rejects.push({ ...reject, message });
    this.#bytes += message.length;
    while (this.#rejects.length > MAX_REJECTS || this.#bytes > MAX_LIST_BYTES) {
      this.#bytes -= this.#rejects.shift()!.message.length;
    }
  }
}
