import type { DeclaredField } from "../../engine/field_declaration.ts";
import { columnReader } from "./json_columns.ts";
import { layOut } from "./json_layout.ts";
import { JsonScanner } from "./json_scanner.ts";
import { type Decoder, withoutFaults } from "./payload.ts";

/** Decodes a column of JSON messages into the declared fields. Keep one for a stream: it remembers repeated strings. */
export function jsonDecoder(
  fields: readonly DeclaredField[],
  { each, timeZone }: { each?: string; timeZone: string },
): Decoder {
  const layout = layOut(fields, each);
  const readers = fields.map((field, i) =>
    columnReader(field, { slot: layout.nodes[i].slot, stride: layout.stride }, timeZone)
  );
  return (messages) => {
    const scan = new JsonScanner(messages, layout);
    const rows = { length: scan.rows, columns: readers.map((read) => read(scan)) };
    const { faults, expanded } = scan, messageOfRow = scan.messageOfRow.subarray(0, scan.rows);
    if (faults.size === 0) return { rows, messageOfRow: expanded ? messageOfRow : undefined, rejected: [] };
    return withoutFaults(rows, messageOfRow, faults);
  };
}
