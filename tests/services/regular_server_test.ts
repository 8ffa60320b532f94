import assert from "node:assert/strict";
import { input, using } from "../support/database_scenarios.ts";
import { numbers } from "../support/host.ts";
import { startPostgres } from "../support/postgres.ts";
import { basic, samovar, serve, tempProject, until } from "../support/project.ts";

const service = (name: string, sql: string, more = {}) => ({
  transformation: name,
  parameters: { FILTER: {} },
  steps: [input(sql)],
  services: [{ name, step: "read", ...more }],
});

// Pools outlive a run on purpose.
Deno.test("regular services through the server", { sanitizeOps: false, sanitizeResources: false }, async (t) => {
  await using postgres = await startPostgres();
  const connection = { type: "postgres", url: postgres.url }, db = using(connection);
  await db.execute("CREATE TABLE t (id int, s text); INSERT INTO t VALUES (1, '=1'), (2, '''=1'), (3, ''), (4, NULL)");
  using folder = tempProject({
    "samovar.yaml": { connections: { db: connection } },
    "t.yaml": service("t", "SELECT * FROM t WHERE ${FILTER} AND id <> ${env:PIN} ORDER BY id", {
      queryPushdown: [{ step: "read", parameter: "FILTER" }],
    }),
    "slow.yaml": service("slow", "SELECT pg_sleep(600) AS x"),
    "many.yaml": numbers("many", 500_000),
  });
  await using server = await serve(folder.directory, { env: { PIN: "7391" } });
  const post = (sql: string, accept: string, signal?: AbortSignal) =>
    fetch(`${server.url}/api/sql`, {
      method: "POST",
      headers: { authorization: basic(), "content-type": "application/json", accept },
      body: JSON.stringify({ sql }),
      signal,
    });

  await t.step("CSV comes by Accept, as from the command line, and reads back the same", async () => {
    const response = await post("SELECT * FROM t", "text/csv"), csv = await response.text();
    assert.match(response.headers.get("content-type")!, /^text\/csv/);
    assert.equal(csv, `id,s\r\n1,'=1\r\n2,''=1\r\n3,""\r\n4,\r\n`);
    const printed = await samovar(["sql", "SELECT * FROM t", "--dir", folder.directory, "--format", "csv"], {
      PIN: "0",
    });
    assert.equal(printed.stdout, csv, printed.stderr);
    folder.write("t.csv", csv);
    const { read } = await db.run({ name: "read", type: "csv-input", file: folder.path("t.csv") });
    assert.deepEqual(read, await server.rows("SELECT * FROM t"));
  });

  await t.step("a large result streams out whole", async () => {
    const response = await post("SELECT row_number, 'some padding' FROM many", "application/json");
    assert.equal(response.headers.get("content-length"), null);
    const { rows } = await response.json();
    assert.deepEqual([rows.length, rows.at(-1)[0]], [500_000, 500_000]);
  });

  await t.step("an error in mid-stream breaks the response", async () => {
    for (const accept of ["application/json", "text/csv"]) {
      const response = await post("SELECT 1 / (500000 - row_number), 'some padding' FROM many", accept);
      assert.equal(response.status, 200);
      await assert.rejects(response.text());
    }
  });

  await t.step("a client that hangs up ends its statement in the database", async () => {
    const sleepers = async () =>
      (await db.rows("SELECT 1 AS n FROM pg_stat_activity WHERE wait_event = 'PgSleep'")).length;
    const hangUp = new AbortController(),
      asking = assert.rejects(post("SELECT * FROM slow", "text/csv", hangUp.signal));
    await until("the statement", async () => await sleepers() === 1);
    hangUp.abort();
    await asking;
    await until("its end", async () => await sleepers() === 0);
  });

  await t.step("a test bypasses the cache and shows no secret, and clearing the cache shows new rows", async () => {
    await db.execute("INSERT INTO t VALUES (5, 'new')");
    const sql = "SELECT s FROM t WHERE id = 5";
    const report = await (await server.send("POST", "/api/services/t/test", { sql, logLevel: "debug" })).json();
    assert.deepEqual([report.rows, report.stats.sourceRows], [[["new"]], 1]);
    assert.match(report.optimizations[0].after, /"id" = '5'/);
    assert.doesNotMatch(JSON.stringify([report.optimizations, report.logs]), /7391/);
    assert.deepEqual(await server.rows(sql), []);
    const cleared = await server.send("DELETE", "/api/services/t/cache");
    assert.ok(cleared.ok, await cleared.text());
    assert.deepEqual(await server.rows(sql), [["new"]]);
  });
});
