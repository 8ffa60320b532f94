import { connectionOf, countOf } from "../connections.ts";
import type { Element } from "../element.ts";
import type { KettleFile } from "../step.ts";
import { statementOptions } from "../steps/databases/options.ts";
import { pathOf } from "../text.ts";
import type { KettleEntry, NativeEntry } from "./entry.ts";

function running(xml: Element, file: KettleFile, options: object, tag = "connection"): NativeEntry {
  return { type: "sql", connection: connectionOf(file, xml.child(tag)), ...options, transaction: false };
}

/** Kettle leaves plain names without quotes, so that the database folds their case. */
function tableOf(table: Element, schema: Element): string {
  const name = [schema.text()?.trim(), table.required().trim()].filter(Boolean).join(".");
  if (!/^[\w.${}%]+$/.test(name)) throw table.unsupported("A table's name that needs quotes", "use a SQL entry");
  return name;
}

export const sql: KettleEntry = {
  ids: ["SQL"],
  title: "SQL",
  becomes: ["sql"],
  notes: ["A file of SQL must be UTF-8."],
  inert: ["sendOneStatement"],
  lower(xml, file) {
    const expands = xml.flag("useVariableSubstitution"), statements = xml.text("sql") ?? "";
    if (xml.flag("sqlfromfile")) {
      xml.child("sqlfilename_encoding").choice({ "UTF-8": true }, true);
      const reading = expands ? { variables: "paste" } : { verbatim: true };
      return [running(xml, file, { file: pathOf(xml.required("sqlfilename")), ...reading })];
    }
    return statements.trim() ? [running(xml, file, statementOptions(statements, expands))] : [];
  },
};

export const tableExists: KettleEntry = {
  ids: ["TABLE_EXISTS"],
  title: "Table exists",
  becomes: ["sql"],
  notes: ["A missing table is logged as a failed statement, and fails the job if no hop takes that up."],
  lower(xml, file) {
    const table = tableOf(xml.child("tablename"), xml.child("schemaname"));
    return [running(xml, file, statementOptions(`SELECT 1 FROM ${table} WHERE 1 = 0`, true))];
  },
};

export const truncateTables: KettleEntry = {
  ids: ["TRUNCATE_TABLES"],
  title: "Truncate tables",
  becomes: ["sql"],
  notes: ["It stops at the first table that fails."],
  lower(xml, file) {
    const fromRows = xml.child("arg_from_previous");
    if (fromRows.flag()) throw fromRows.unsupported("Taking the tables from result rows");
    const isSqlite = file.root.all("connection")
      .some((each) => each.text("name") === xml.text("connection") && each.text("type") === "SQLITE");
    const statements = xml.all("fields/field").map((field) =>
      `${isSqlite ? "DELETE FROM" : "TRUNCATE TABLE"} ${tableOf(field.child("name"), field.child("schemaname"))}`
    );
    return statements.length > 0 ? [running(xml, file, statementOptions(statements.join(";\n"), true))] : [];
  },
};

export const checkConnections: KettleEntry = {
  ids: ["CHECK_DB_CONNECTIONS"],
  title: "Check DB connections",
  becomes: ["sql"],
  notes: ["It stops at the first connection that fails. Holding a connection open for a time is refused."],
  lower: (xml, file) =>
    xml.all("connections/connection").map((each) => {
      const wait = each.child("waitfor");
      if (countOf(wait)) throw wait.unsupported("Holding a connection open");
      return running(each, file, statementOptions("SELECT 1", false), "name");
    }),
};
