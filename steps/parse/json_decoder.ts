import { type Batch, takeRows } from "../../engine/batch.ts";
import type { Column } from "../../engine/column.ts";
import type { DeclaredField } from "../../engine/field_declaration.ts";
import { columnReader } from "./json_columns.ts";
import { layOut } from "./json_layout.ts";
import { JsonScanner } from "./json_scanner.ts";

export interface Decoded {
  /** The declared fields. */
  readonly rows: Batch;
  /** The message that each row came from; absent when every message gave exactly one row. */
  readonly messageOfRow?: Int32Array;
  /** The messages that gave no rows because they are bad, in order. */
  readonly rejected: readonly (readonly [message: number, reason: string])[];
}

/** Decodes a column of JSON messages into the declared fields. Keep one for a stream: it remembers repeated strings. */
export function jsonDecoder(
  fields: readonly DeclaredField[],
  { each, timeZone }: { each?: string; timeZone: string },
): (messages: Column) => Decoded {
  const layout = layOut(fields, each);
  const readers = fields.map((field, i) =>
    columnReader(field, { slot: layout.nodes[i].slot, stride: layout.stride }, timeZone)
  );
  return (messages) => {
    const scan = new JsonScanner(messages, layout);
    const rows = { length: scan.rows, columns: readers.map((read) => read(scan)) };
    const { faults, expanded } = scan, messageOfRow = scan.messageOfRow.subarray(0, scan.rows);
    if (faults.size === 0) return { rows, messageOfRow: expanded ? messageOfRow : undefined, rejected: [] };
    const kept = messageOfRow.map((_, row) => row).filter((row) => !faults.has(messageOfRow[row]));
    return {
      rows: takeRows(rows, kept),
      messageOfRow: kept.map((row) => messageOfRow[row]),
      rejected: [...faults].sort(([a], [b]) => a - b),
    };
  };
}
