import assert from "node:assert/strict";
import { dataGrid, ktr, refusalsOf } from "../../../tests/support/kettle.ts";
import { kettleDatabaseScenarios } from "../../../tests/support/kettle_databases.ts";
import { tempProject } from "../../../tests/support/project.ts";

// Pools outlive a run on purpose.
Deno.test("Kettle's steps on SQLite", { sanitizeOps: false, sanitizeResources: false }, async (t) => {
  using folder = tempProject();
  await kettleDatabaseScenarios(t, { type: "SQLITE", access: "Native", database: folder.path("parts.db") });
});

Deno.test("what cannot be kept exactly is refused by name", async () => {
  const each = { type: "ExecSQL", execute_each_row: true, arguments: { argument: { name: "s" } } };
  const lookup = { table: "t", key: { field: "a", name: "s" }, value: { name: "b" }, orderby: "length(b)" };
  const cases = [
    [{ ...each, sql: "DROP TABLE ?" }, /Pasting a field's text/],
    [{ ...each, sql: "DELETE FROM t", delete_field: "n" }, /counts the statement's rows/],
    [{ type: "TableOutput", table: "t", return_keys: true }, /generated key/],
    [{ type: "DBLookup", lookup }, /"Order by" with more than columns/],
    [{ type: "MongoDbInput", from: [], collection: "c", json_query: "{a: /b/}" }, /\/pattern\//],
  ] as const;
  for (const [step, expected] of cases) {
    const steps = [dataGrid("in", { s: "String" }, []), { name: "x", connection: "db", ...step as { type: string } }];
    assert.match(await refusalsOf(ktr(steps)), expected);
  }
});
