import { readFile } from "node:fs/promises";
import * as z from "zod";
import { defineEntry } from "../../engine/jobs/entry.ts";
import { connectionOption } from "../database/connections.ts";
import { executeSql } from "../database/execute_sql.ts";
import { variablesOption } from "../database/pasting.ts";
import { FILE_ESCAPES } from "../files/file.ts";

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
    sql: z.string().min(1).optional().describe("Statements in the database's own SQL, with semicolons between them."),
    file: z.string().min(1).optional().describe(
      "In place of `sql`, a UTF-8 file that holds them, relative to the job's.",
    ),
    verbatim: z.boolean().default(false).describe("Expand no variables in the file."),
    variables: variablesOption,
    transaction: z.boolean().default(true).describe("False runs them outside a transaction, as `VACUUM` needs."),
  }).refine(({ sql, file }) => !sql !== !file, 'A sql entry needs either "sql" or "file"'),
  escapes: FILE_ESCAPES,
  unexpanded: executeSql.sqlOptions,
  step: { type: executeSql.type, except: ["file", "verbatim"], waitsFor: "file" },
  async run({ file, verbatim }, io) {
    if (file === undefined) return void await io.runStep();
    const text = new TextDecoder("utf-8", { fatal: true }).decode(await readFile(io.resolvePath(file)));
    await io.runStep({ sql: verbatim ? text.replace(/\$\{/g, () => "$${") : text });
  },
});
