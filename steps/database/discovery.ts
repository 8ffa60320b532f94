import { didYouMean, quoted, SamovarError } from "../../engine/errors.ts";
import { type Field, fieldIndex, type Type } from "../../engine/types.ts";
import type { Client } from "./client.ts";
import { type Sql, sql } from "./database.ts";
import { commonType, typeOfCell } from "./values.ts";

const SAMPLE_ROWS = 1000;

/** A query's fields. It is run, for its first rows, only if the database has no type for some column. */
export async function discoverFields(
  client: Client,
  query: Sql,
  guess: (name: string) => Type | undefined = () => undefined,
): Promise<Field[]> {
  const columns = await client.describe(query);
  if (columns.length === 0) throw new SamovarError("invalid_query", "The statement gives no rows");
  const seen = columns.map(() => new Set<Type>());
  if (columns.some(({ type }) => !type)) {
    const isPragma = /^\s*PRAGMA/i.test(query.filter((part) => typeof part === "string").join(""));
    const { rows } = await client.readAll(
      isPragma ? query : sql`SELECT * FROM (${query}\n) LIMIT ${String(SAMPLE_ROWS)}`,
    );
    for (const row of rows) row.forEach((cell, i) => cell !== null && seen[i].add(typeOfCell(cell)));
  }
  return columns.map(({ name, type }, i) => ({
    name,
    type: type ?? (seen[i].size === 0 ? guess(name) : undefined) ?? commonType(seen[i]),
  }));
}

/** The position of the column with this name. */
export function findColumn(columns: readonly { readonly name: string }[], name: string, owner: string): number {
  const names = columns.map((column) => column.name);
  const index = fieldIndex(names.map((name) => ({ name, type: "string" })), name);
  if (index >= 0) return index;
  const hint = didYouMean(name, names) || `; it has ${names.join(", ")}`;
  throw new SamovarError("undefined_column", `${owner} has no column ${quoted(name)}${hint}`);
}
