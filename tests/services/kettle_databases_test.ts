import assert from "node:assert/strict";
import { using } from "../support/database_scenarios.ts";
import { dataGrid, ktr, runKtr } from "../support/kettle.ts";
import { kettleDatabaseScenarios, query } from "../support/kettle_databases.ts";
import { MARIADB, startMariadb } from "../support/mariadb.ts";
import { MONGOD, startMongodb } from "../support/mongodb.ts";
import { startPostgres } from "../support/postgres.ts";

// Pools outlive a run on purpose.
const POOLED = { sanitizeOps: false, sanitizeResources: false };
/** The word "password", as Pentaho's own sample files have it. */
const MASKED = "Encrypted 2be98afc86aa7f2e4bb18bd63c99dbdde";

Deno.test("Kettle's steps on PostgreSQL", POOLED, async (t) => {
  await using server = await startPostgres();
  const db = using({ type: "postgres", url: server.url });
  const connection = { name: "db", type: "POSTGRESQL", server: "127.0.0.1", port: server.port, database: "postgres" };
  await kettleDatabaseScenarios(t, { ...connection, username: "postgres", password: "Encrypted " });

  await t.step("a masked password signs in, from the file or from a variable", async () => {
    await db.execute("CREATE ROLE clerk LOGIN PASSWORD 'password'");
    const [[rules]] = await db.rows("SHOW hba_file");
    Deno.writeTextFileSync(`${rules}`, "host all clerk 127.0.0.1/32 scram-sha-256\nhost all all 127.0.0.1/32 trust\n");
    await server.stop();
    await server.restart();
    const signIn = (password: string) =>
      runKtr(
        ktr([query("who", "SELECT current_user")], { connection: { ...connection, username: "clerk", password } }),
        {
          "samovar.yaml": `variables: { KEPT: ${MASKED} }`,
        },
      );
    for (const password of [MASKED, "${KEPT}"]) assert.deepEqual((await signIn(password)).rows.who, [["clerk"]]);
    await assert.rejects(
      signIn("not-this-one"),
      ({ message }) => /authentication failed/.test(message) && !/not-this/.test(message),
    );
  });

  await t.step("the bulk loader writes to the connection's schema", async () => {
    await db.execute(
      "CREATE SCHEMA depot; CREATE TABLE depot.days (day timestamp); INSERT INTO depot.days VALUES (now())",
    );
    const attributes = { attribute: { code: "EXTRA_OPTION_POSTGRESQL.currentSchema", attribute: "depot" } };
    const mapping = { stream_name: "day", field_name: "at", date_mask: "DATE" };
    await runKtr(ktr([
      dataGrid("in", { at: "Date" }, [["2026/03/29 14:00:00.000"]]),
      { name: "out", type: "PGBulkLoader", connection: "db", table: "days", load_action: "TRUNCATE", mapping },
    ], { connection: { ...connection, username: "postgres", attributes } }));
    assert.deepEqual(await db.rows("SELECT * FROM depot.days"), [["2026-03-29T00:00:00.000Z"]]);
  });
});

Deno.test("Kettle's steps on MariaDB", { ...POOLED, ignore: !MARIADB }, async (t) => {
  await using server = await startMariadb();
  const { port } = new URL(server.url);
  await kettleDatabaseScenarios(t, { type: "MYSQL", server: "127.0.0.1", port, database: "test", username: "root" });
});

Deno.test("Kettle's MongoDB input", { ...POOLED, ignore: !MONGOD }, async () => {
  await using server = await startMongodb();
  const documents = [1, 2, 3].map((n) => ({ n, at: new Date(n * 1000), place: { tags: [`t${n}`] } }));
  await server.database.collection("parts").insertMany(documents);
  const from = {
    type: "MongoDbInput",
    from: [],
    hostname: "127.0.0.1",
    port: new URL(server.url).port,
    db_name: "test",
    collection: "parts",
  };
  const mongo_field = { field_name: "tag", field_path: "$.place.tags[0]", field_type: "String" };
  const { rows } = await runKtr(ktr([
    {
      ...from,
      name: "json",
      json_query: "{at: {$gt: ISODate('1970-01-01T00:00:02Z')}}",
      fields_name: "{n: 1, _id: 0}",
    },
    {
      ...from,
      name: "paths",
      json_query: "{$match: ${FIND}}, {$sort: {'n': -1}}",
      query_is_pipeline: true,
      output_json: false,
      mongo_fields: { mongo_field },
    },
  ], { info: { parameters: { parameter: { name: "FIND", default_value: '{"n": {"$lt": 3}}' } } } }));
  assert.deepEqual([rows.json, rows.paths], [[['{"n":3}']], [["t2"], ["t1"]]]);
});
