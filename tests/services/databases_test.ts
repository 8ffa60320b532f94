import assert from "node:assert/strict";
import {
  commonColumns,
  databaseScenarios,
  input,
  output,
  printedByCommand,
  using,
} from "../support/database_scenarios.ts";
import { MARIADB, startMariadb } from "../support/mariadb.ts";
import { startPostgres } from "../support/postgres.ts";
import { freePort, tempProject, until } from "../support/project.ts";
import { NUMBERS, TEXTS, TIMES } from "../support/pushdown.ts";
import { outputsOf } from "../support/transformation.ts";

// Pools outlive a run on purpose.
const POOLED = { sanitizeOps: false, sanitizeResources: false };

async function cancelsAtTheServer(db: ReturnType<typeof using>, slow: string, running: string) {
  const stop = new AbortController(), compiled = await db.compile([input(slow, { fields: { x: "string" } })]);
  const run = assert.rejects(outputsOf(compiled, { signal: stop.signal }));
  await until("the statement", async () => (await db.rows(running)).length === 1);
  stop.abort();
  await run;
  await until("its end", async () => (await db.rows(running)).length === 0);
}

Deno.test("PostgreSQL", POOLED, async (t) => {
  await using server = await startPostgres();
  const connection = { type: "postgres", url: server.url }, db = using(connection);
  await db.execute(`CREATE COLLATION caseless (provider = icu, locale = 'und-u-ks-level1', deterministic = false);
    CREATE TYPE mood AS ENUM ('b', 'a', 'A'); CREATE TYPE pair AS (a int, b int)`);
  await databaseScenarios(t, {
    connection,
    caseless: "text COLLATE caseless",
    columns: {
      ...commonColumns("timestamp", "numeric"),
      single: ["float4", [...NUMBERS, "NaN"]],
      zoned: ["timestamptz", TIMES],
      english: ['text COLLATE "en-x-icu"', TEXTS],
      mood: ["mood", ["a", "b", "A"]],
      uid: ["uuid", TEXTS.slice(-1)],
      pair: ["pair", ["(,)", "(1,)"]],
      bytes: ["bytea", ["", "a", "\\x00"]],
    },
  });

  await t.step("each kind of string may hold a parameter", async () => {
    const sql =
      "SELECT E'\\'${X}\\n' AS a, $q$'${X}$q$ AS b, /* /* ' */ */ DATE '2026-01-0${X}' AS c, INTERVAL '${X} days' AS d";
    assert.deepEqual(await db.rows(sql, { X: "2" }), [["'2\n", "'2", "2026-01-02", "2 days"]]);
  });
  await t.step("a parameter with a NUL is refused before it is sent", async () => {
    await assert.rejects(db.compile([input("SELECT ${X} AS x")], { X: "a\0" }), /cannot hold text with a NUL/);
  });
  await t.step("a commit that the database refuses fails the run, and no file is written", async () => {
    await db.execute("CREATE TABLE late (id int UNIQUE DEFERRABLE INITIALLY DEFERRED)");
    using folder = tempProject();
    const save = { name: "save", type: "csv-output", file: folder.path("late.csv") };
    await assert.rejects(
      db.run(input("SELECT 1 AS id FROM generate_series(1, 2)"), save, output("late")),
      /"late".*dup/,
    );
    assert.deepEqual([await db.rows("SELECT * FROM late"), [...Deno.readDirSync(folder.directory)]], [[], []]);
  });
  await t.step("a key that its column cannot hold is a miss", async () => {
    const lookup = {
      name: "look",
      type: "database-lookup",
      connection: "db",
      table: "mixed",
      keys: ["uid"],
      fields: ["id"],
      orderBy: "id",
    };
    const { look } = await db.run(input(`SELECT unnest(ARRAY['x', '${TEXTS.at(-1)}']) AS uid`), lookup);
    assert.deepEqual(look.map((row) => (row as unknown[])[1] === null), [true, false]);
  });
  await t.step("the first and last instants can be read in any zone", async () => {
    const ends = ["0001-01-01T00:00:00.000Z", "9999-12-31T23:59:59.000Z"];
    const sql = `SELECT '${ends[0]}'::timestamptz AS a, '${ends[1]}'::timestamptz AS b`;
    for (const zone of ["Asia/Tokyo", "-05:00"]) assert.deepEqual(await using(connection, zone).rows(sql), [ends]);
  });
  await t.step("a statement's settings do not reach later runs", async () => {
    await db.execute("SET search_path = nowhere");
    assert.deepEqual(await db.rows("SELECT id FROM one"), [[1]]);
  });
  await t.step("a result of whole fetches ends", async () => {
    assert.equal((await db.rows("SELECT generate_series(1, 8192) AS n")).length, 8192);
  });
  await t.step(
    "a cancelled run ends its statement",
    () =>
      cancelsAtTheServer(
        db,
        "SELECT pg_sleep(600) AS x",
        "SELECT 1 AS n FROM pg_stat_activity WHERE wait_event = 'PgSleep'",
      ),
  );
  await t.step("sessions that the server ended are replaced", async () => {
    await db.execute(
      "SELECT pg_terminate_backend(pid) FROM pg_stat_activity WHERE pid <> pg_backend_pid() AND application_name = 'samovar'",
    );
    await Promise.all(Array.from({ length: 8 }, () => db.rows("SELECT 1 AS n")));
  });
});

Deno.test("MariaDB", { ...POOLED, ignore: !MARIADB }, async (t) => {
  await using server = await startMariadb();
  const connection = { type: "mysql", url: server.url }, db = using(connection);
  await databaseScenarios(t, {
    connection,
    caseless: "VARCHAR(40) CHARACTER SET latin1 COLLATE latin1_german1_ci",
    columns: {
      ...commonColumns("DATETIME(6)", "DECIMAL(30, 20)"),
      single: ["FLOAT", NUMBERS],
      zoned: ["TIMESTAMP(6) NULL", TIMES],
      narrow: ["VARCHAR(40) CHARACTER SET utf8mb3", TEXTS],
      mood: ["ENUM('b', 'a', '10')", ["a", "b", "10"]],
      uid: ["UUID", TEXTS.slice(-1)],
      bytes: ["VARBINARY(4)", ["", "a", "\0"]],
    },
  });

  await t.step("the command's permissions are enough", async () => {
    assert.deepEqual(await printedByCommand(connection, input("SELECT 1 AS n")), [[1]]);
  });
  await t.step("each kind of string may hold a parameter", async () => {
    const sql = `SELECT '\\'\${X}\\n' AS a, "\${X}""" AS b, # '\n DATE '2026-01-0\${X}' AS c`;
    assert.deepEqual(await db.rows(sql, { X: "2" }), [["'2\n", '2"', "2026-01-02"]]);
  });
  await t.step(
    "a cancelled run ends its statement",
    () =>
      cancelsAtTheServer(
        db,
        "SELECT SLEEP(600) AS x",
        "SELECT id FROM information_schema.processlist WHERE state = 'User sleep'",
      ),
  );
  await t.step("the pool survives a restart", async () => {
    await server.restart();
    assert.deepEqual(await db.rows("SELECT 1 AS n"), [[1]]);
  });
});

Deno.test("a database that is down is named, without its password", POOLED, async () => {
  for (const type of ["postgres", "mysql"]) {
    const db = using({ type, url: `${type}://user:hunter2@127.0.0.1:${freePort()}/test` });
    const compiled = await db.compile([input("SELECT 1 AS n", { fields: { n: "integer" } })]);
    const error = await outputsOf(compiled).catch((error) => error);
    assert.equal(error.cause.code, "unavailable");
    assert.match(error.message, /The connection "db" is unavailable/);
    assert.doesNotMatch(Deno.inspect(error), /hunter2/);
  }
});
