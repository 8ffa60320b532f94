import assert from "node:assert/strict";
import { input, printedByCommand } from "./support/database_scenarios.ts";
import { tempProject } from "./support/project.ts";

Deno.test("SQLite works within the command's permissions, and VACUUM says what it needs", async () => {
  using folder = tempProject({ "empty.db": "" });
  const connection = { type: "sqlite", file: folder.path("empty.db") };
  assert.deepEqual(await printedByCommand(connection, input("SELECT 1 AS n", { fields: { n: "integer" } })), [[1]]);
  const vacuum = { name: "read", type: "execute-sql", connection: "db", sql: "VACUUM", transaction: false };
  assert.match(await printedByCommand(connection, vacuum), /SAMOVAR_PERMISSIONS=--allow-all/);
});
