import * as z from "zod";
import { quoted } from "../../engine/errors.ts";
import type { Escape } from "../../engine/variables.ts";
import { connectionOption } from "./connections.ts";
import { type Dialect, unfit } from "./database.ts";

/** The options by which a step names a table. */
export const tableOptions = {
  connection: connectionOption,
  table: z.string().min(1).describe("The table's name, or `schema.name`, in the case that the database has it."),
  schema: z.string().min(1).optional().describe("The table's schema. With it, a dot in `table` is part of the name."),
  foldCase: z.boolean().default(false).describe(
    "Reads `table` and `schema` as SQL does: in PostgreSQL, a plain name outside quotes is in lower case.",
  ),
};

/** A query's caller may complete a name, but not reach another schema. */
export const namePart: Escape = (value) => {
  if (/^[\p{L}\p{N}_-]*$/u.test(value)) return value;
  throw unfit(`${quoted(value)} cannot be part of a name: use letters, digits, _ and -`);
};

export function tableName(
  dialect: Dialect,
  { schema, table, foldCase }: { schema?: string; table: string; foldCase?: boolean },
): string {
  const folded = (name: string): string =>
    /^(["`]).*\1$/.test(name) ? name.slice(1, -1) : dialect.foldsCase && /^\w+$/.test(name) ? name.toLowerCase() : name;
  const parts = schema === undefined ? table.split(".") : [schema, table];
  return (foldCase ? parts.map(folded) : parts).map(dialect.quote).join(".");
}
