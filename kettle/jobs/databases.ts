import { connectionOf } from "../connections.ts";
import { plain, templated } from "../text.ts";
import type { KettleEntry } from "./entry.ts";

export const sql: KettleEntry = {
  ids: ["SQL"],
  title: "SQL",
  becomes: ["sql"],
  inert: ["sendOneStatement"],
  lower(xml, file) {
    const text = xml.flag("useVariableSubstitution") ? templated : plain;
    if (xml.flag("sqlfromfile")) {
      throw xml.child("sqlfromfile").unsupported("SQL from a file", "paste it into the entry");
    }
    const connection = connectionOf(file, xml.child("connection")), statements = xml.text("sql") ?? "";
    return statements.trim() ? [{ type: "sql", connection, sql: text(statements), transaction: false }] : [];
  },
};
