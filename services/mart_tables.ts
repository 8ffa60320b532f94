import type { Batch } from "../engine/batch.ts";
import { SamovarError } from "../engine/errors.ts";
import type { Mart } from "../mart/mod.ts";
import { fieldsOf, type TableName, TABLES } from "../mart/tables.ts";
import type { Reading, ScanRequest, Table } from "./tables.ts";

/** The tables of the `mart` schema. Without a mart they have only their columns, which is all that a check needs. */
export function martTables(mart?: Mart): Map<string, Table> {
  // Once for each query, so that its tables agree with each other.
  const caughtUp = new WeakMap<Reading, Promise<void>>();
  return new Map((Object.keys(TABLES) as TableName[]).map((table) => {
    async function* scan(request: ScanRequest, reading: Reading): AsyncGenerator<Batch> {
      if (reading.test?.preview) return;
      if (!mart) throw new SamovarError("unavailable", "This process has no mart");
      if (!caughtUp.has(reading)) caughtUp.set(reading, mart.catchUp());
      await caughtUp.get(reading);
      for await (const batch of mart.read({ table, ...request }, reading.signal, reading)) {
        reading.sourceRows += batch.length;
        yield batch;
      }
    }
    const open = { fields: fieldsOf(table), live: true, scan };
    return [`mart.${table}`, { open: () => Promise.resolve(open) }];
  }));
}
