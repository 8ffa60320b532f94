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
};

/** A query's caller may complete a name, but not reach another schema. */
export const namePart: Escape = (value) => {
  if (/^[\p{L}\p{N}_-]*$/u.test(value)) return value;
  throw unfit(`${quoted(value)} cannot be part of a name: use letters, digits, _ and -`);
};

export function tableName(dialect: Dialect, { schema, table }: { schema?: string; table: string }): string {
  return (schema === undefined ? table.split(".") : [schema, table]).map(dialect.quote).join(".");
}
