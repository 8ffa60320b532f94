import { connectionOf } from "../connections.ts";
import { statementOptions } from "../steps/databases/options.ts";
import type { KettleEntry } from "./entry.ts";

export const sql: KettleEntry = {
  ids: ["SQL"],
  title: "SQL",
  becomes: ["sql"],
  inert: ["sendOneStatement"],
  lower(xml, file) {
    const expands = xml.flag("useVariableSubstitution");
    if (xml.flag("sqlfromfile")) {
      throw xml.child("sqlfromfile").unsupported("SQL from a file", "paste it into the entry");
    }
    const connection = connectionOf(file, xml.child("connection")), statements = xml.text("sql") ?? "";
    return statements.trim()
      ? [{ type: "sql", connection, ...statementOptions(statements, expands), transaction: false }]
      : [];
  },
};
