import * as z from "zod";
import { defineEntry } from "../../engine/jobs/entry.ts";
import { connectionOption } from "../database/connections.ts";
import { executeSql } from "../database/execute_sql.ts";
import { variablesOption } from "../database/pasting.ts";

export const sql = defineEntry({
  type: "sql",
  description:
    "Runs statements on PostgreSQL, MySQL, MariaDB or SQLite, as one transaction. Parameters, and variables " +
    "that came from data, are bound as values.",
  example: `name: clear
type: sql
connection: erp
sql: DELETE FROM sales WHERE day = '\${DAY}'`,
  options: z.strictObject({
    connection: connectionOption,
    sql: z.string().min(1).describe("Statements in the database's own SQL, with semicolons between them."),
    variables: variablesOption,
    transaction: z.boolean().default(true).describe("False runs them outside a transaction, as `VACUUM` needs."),
  }),
  unexpanded: executeSql.sqlOptions,
  step: { type: executeSql.type },
  run: async (_, io) => void await io.runStep(),
});
