import { type Batch, pickColumns, splitBatch, takeRows } from "../../engine/batch.ts";
import type { Column } from "../../engine/column.ts";
import { didYouMean, quoted } from "../../engine/errors.ts";
import type { PortableJson } from "../../engine/portable.ts";
import type { FiniteStep, PrepareContext } from "../../engine/step.ts";
import { type Field, fieldIndex } from "../../engine/types.ts";

export interface Decoded {
  /** The declared fields. */
  readonly rows: Batch;
  /** The message that each row came from; absent when every message gave exactly one row. */
  readonly messageOfRow?: Int32Array;
  /** The messages that gave no rows because they are bad, in order. */
  readonly rejected: readonly (readonly [message: number, reason: string])[];
}

export type Decoder = (messages: Column) => Decoded;

/** The rows of the messages that have no fault. */
export function withoutFaults(rows: Batch, messageOfRow: Int32Array, faults: ReadonlyMap<number, string>): Decoded {
  const kept = messageOfRow.map((_, row) => row).filter((row) => !faults.has(messageOfRow[row]));
  return {
    rows: takeRows(rows, kept),
    messageOfRow: kept.map((row) => messageOfRow[row]),
    rejected: [...faults].sort(([a], [b]) => a - b),
  };
}

/** A step that replaces the input field that holds each message by the fields that `decode` reads from it. */
export function payloadStep(
  context: PrepareContext,
  { field, fields }: { field: string; fields: readonly Field[] },
  decode: Decoder,
  portable?: (columns: Pick<PortableJson, "source" | "passing" | "position">) => PortableJson,
): FiniteStep {
  const { input } = context;
  const source = fieldIndex(input, field);
  if (source < 0) {
    const names = input.map(({ name }) => name);
    const hint = didYouMean(field, names) || `; the fields are ${names.join(", ")}`;
    throw context.problem(["field"], `There is no field ${quoted(field)}${hint}`);
  }
  const { type } = input[source];
  if (type !== "string" && type !== "binary") {
    throw context.problem(["field"], `Field ${quoted(field)} must be string or binary to be parsed, but is ${type}`);
  }
  const replaced = new Set([source, ...fields.map(({ name }) => fieldIndex(input, name))]);
  const passing = [...input.keys()].filter((index) => !replaced.has(index));
  const position = passing.filter((index) => index < source).length;
  return {
    fields: passing.map((index) => input[index]).toSpliced(
      position,
      0,
      ...fields.map(({ name, type }) => ({ name, type })),
    ),
    portable: portable && (() => portable({ source, passing, position })),
    async run(io): Promise<void> {
      for await (const batch of io.input) {
        const { rows, messageOfRow, rejected } = decode(batch.columns[source]);
        if (rejected.length > 0) {
          const messages = takeRows(batch, Int32Array.from(rejected, ([message]) => message));
          await io.reject(messages, rejected.map(([, reason]) => reason));
        }
        const others = pickColumns(batch, passing);
        const { columns, messages } = messageOfRow ? takeRows(others, messageOfRow) : others;
        const output = { length: rows.length, columns: columns.toSpliced(position, 0, ...rows.columns), messages };
        for (const part of splitBatch(output)) await io.emit(part);
      }
    },
  };
}
