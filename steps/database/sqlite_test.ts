import assert from "node:assert/strict";
import { existsSync } from "node:fs";
import { commonColumns, databaseScenarios, input, using } from "../../tests/support/database_scenarios.ts";
import { tempProject } from "../../tests/support/project.ts";
import { DECIMALS, TEXTS, TIMES } from "../../tests/support/pushdown.ts";
import { outputsOf } from "../../tests/support/transformation.ts";
import { SqliteSession } from "./sqlite_session.ts";

// Pools outlive a run on purpose.
Deno.test("SQLite", { sanitizeOps: false, sanitizeResources: false }, async (t) => {
  using folder = tempProject();
  const connection = { type: "sqlite", file: folder.path("test.db") }, db = using(connection);

  await t.step("reading creates no file", async () => {
    await assert.rejects(db.rows("SELECT 1"), /The connection "db" is unavailable.*no such file/);
    assert.ok(!existsSync(connection.file));
  });

  const spellings = [...TIMES, "2026-03-29T23:30:00-11:00", "2026/3/29 1:00", "20260329T010000Z", "1774746000000"];
  await databaseScenarios(t, {
    connection,
    caseless: "TEXT COLLATE NOCASE",
    columns: {
      ...commonColumns("DATETIME", "DECIMAL(30, 20)"),
      spelled: ["TIMESTAMP", spellings],
      exact: ["DECIMAL_TEXT", DECIMALS],
      trimmed: ["TEXT COLLATE RTRIM", [...TEXTS, "a\0b"]],
      numerals: ["STRING", TEXTS],
    },
  });

  await t.step("an error after some rows is not a short result", async () => {
    const sql = "SELECT iif(id < 9000, id, abs(-9223372036854775807 - id / id)) AS id FROM many";
    await assert.rejects(db.rows(sql, {}, { fields: { id: "integer" } }), /integer overflow/);
  });

  await t.step("an expression's type comes from its values, or else its function", async () => {
    const sql = "SELECT max(id) * 1.5 AS a, (SELECT sum(id) FROM one WHERE 0) IS NULL AS b, sum(NULL) AS c FROM one";
    const { steps } = await db.compile([input(sql)]);
    assert.deepEqual(steps[0].prepared.fields.map(({ type }) => type), ["number", "integer", "number"]);
  });

  await t.step("a slow statement leaves the main thread free, and its run can be cancelled", async () => {
    const sql = "WITH RECURSIVE c(n) AS (SELECT 1 UNION ALL SELECT n + 1 FROM c LIMIT 5e6) SELECT count(*) AS n FROM c";
    const compiled = await db.compile([input(sql, { fields: { n: "integer" } })]);
    await assert.rejects(outputsOf(compiled, { signal: AbortSignal.timeout(20) }), { name: "TimeoutError" });
  });

  await t.step("a closed session runs nothing more", async () => {
    const session = new SqliteSession(connection.file);
    session.close();
    await assert.rejects(session.execute(["DELETE FROM one"]), /has ended/);
  });

  await t.step("a trigger's semicolons do not end its statement", async () => {
    await db.execute(`CREATE TRIGGER t AFTER INSERT ON one BEGIN
      UPDATE one SET name = CASE WHEN id = 2 THEN 'two' END; DELETE FROM one WHERE id = 1; END;
      INSERT INTO one VALUES (2, '')`);
    assert.deepEqual(await db.rows("SELECT * FROM one"), [[2, "two"]]);
  });
});
