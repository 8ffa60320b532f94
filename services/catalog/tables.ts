import { type Batch, batchOf, splitBatch } from "../../engine/batch.ts";
import type { Type, Value } from "../../engine/types.ts";
import type { Reading, Table } from "../tables.ts";
import { CATALOG_FIELDS, type CatalogTableId } from "./columns.ts";
import { type Directory, PG_CATALOG } from "./directory.ts";
import { CATALOG_ROWS } from "./rows.ts";

/** What `pg_catalog` has where nothing applies. `information_schema` has NULL. */
const NOTHING: { readonly [Name in Type]?: Value } = { integer: 0, boolean: false };

/** The table of `pg_catalog` or `information_schema` with this key. */
export function catalogTable(id: string, directory: Directory): Table {
  const fields = CATALOG_FIELDS.get(id)!, rowsOf = CATALOG_ROWS[id as CatalogTableId];
  const nothing = id.startsWith(PG_CATALOG.name) ? NOTHING : {};
  async function* scan(_: unknown, { test }: Reading): AsyncGenerator<Batch> {
    if (!rowsOf || test?.preview) return;
    const rows = (await rowsOf(directory)).map((row) =>
      fields.map(({ name, type }) => row[name] ?? nothing[type] ?? null)
    );
    yield* splitBatch(batchOf(fields, rows));
  }
  return { open: () => Promise.resolve({ fields, live: true, rowless: !rowsOf, scan }) };
}
