// Real Spark against the local engine. Starting an application is slow, so each test has as few as it can.
import assert from "node:assert/strict";
import { Buffer } from "node:buffer";
import { existsSync } from "node:fs";
import mysql from "mysql2/promise";
import pg from "pg";
import { explainOnSpark } from "../../services/project/spark.ts";
import { kind as kafka, LOGIN } from "../brokers/kafka_kind.ts";
import { expressionSteps } from "../spark/expressions.ts";
import { generatedSteps } from "../spark/queries.ts";
import {
  bothEngines,
  commandLineOf,
  descendantsOf,
  driverOf,
  hasSpark,
  sparkConnection,
  type Step,
} from "../spark/spark.ts";
import { COMPARED, FILES, STEPS } from "../spark/steps.ts";
import { PATIENCE_MS, producer, totalsAt, totalsProject } from "../spark/totals.ts";
import { MARIADB, startMariadb } from "../support/mariadb.ts";
import { startPostgres } from "../support/postgres.ts";
import { samovar, serve, startSamovar, tempProject, until } from "../support/project.ts";
import { grid } from "../support/transformation.ts";

const QUERIES = Number(Deno.env.get("SPARK_QUERIES") ?? 16), SEED = Number(Deno.env.get("SQL_SEED") ?? 1);

Deno.test("generated queries give the local engine's rows", { ignore: !hasSpark }, async () => {
  const { steps, queries, refusals } = await generatedSteps(SEED, QUERIES), names = queries.map(({ name }) => name);
  for (const refusal of refusals) assert.match(refusal, /RECURSIVE|RANGE frame|ends before it starts/);
  await using both = await bothEngines(steps);
  const local = await both.run("local", names), spark = await both.run("spark", names);
  // Which of two equal decimals a query keeps depends on how it joins.
  const plain = (rows: unknown[][]) =>
    rows.map((row) => row.map((cell) => `${cell}`.replace(/^(-?\d+\.\d*?)0*$/, "$1").replace(/\.$/, "")));
  for (const { name, sql } of queries) assert.deepEqual(plain(spark.rows[name]), plain(local.rows[name]), String(sql));
});

const TABLE_STEPS: Step[] = [
  { name: "postgres", type: "table-input", connection: "pg", sql: "SELECT * FROM things ORDER BY id DESC" },
  { name: "unfit", type: "group-by", from: { step: "postgres", port: "rejected" }, aggregates: { n: "COUNT(*)" } },
  { name: "mariadb", type: "table-input", connection: "my", sql: "SELECT * FROM things" },
  { name: "stored", type: "table-output", connection: "pg", table: "copy", create: true, key: ["id"] },
];

Deno.test(
  "steps, functions and databases give the same rows, rejects and counts",
  { ignore: !hasSpark || !MARIADB },
  async () => {
    await using postgres = await startPostgres();
    await using mariadb = await startMariadb();
    const client = new pg.Client(postgres.url), other = await mysql.createConnection(mariadb.url);
    await client.connect();
    await client.query(`CREATE TABLE things AS SELECT * FROM (VALUES
    (1, 1.10, 0.1::float4, 'ab'::char(4), true, '\\x00ff'::bytea, TIMESTAMP '2026-10-25 02:30', now(), ARRAY[1], current_date),
    (2, 'NaN', NULL, NULL, NULL, NULL, NULL, NULL, NULL, NULL),
    (3, 1e50, 'Infinity', NULL, NULL, NULL, NULL, '1890-01-01Z', NULL, NULL)) v (id, d, x, c, b, raw, wall, at, list, day)`);
    await other.query(`CREATE TABLE things (id INT PRIMARY KEY, d DECIMAL(8, 2), x DOUBLE, s TEXT, b BOOLEAN, raw BLOB,
    wall DATETIME(6), at TIMESTAMP NULL)`);
    await other.query(
      `INSERT INTO things VALUES (1, 1.1, 1e-7, 'Zoë😀', true, x'00ff', '2026-10-25 02:30:00.25', now()),
    (2, NULL, NULL, NULL, NULL, NULL, NULL, NULL)`,
    );
    await Promise.all([client.end(), other.end()]);

    const expressions = expressionSteps(),
      names = [...COMPARED, ...expressions.names, ...TABLE_STEPS.map(({ name }) => name)];
    const connections = { pg: { type: "postgres", url: postgres.url }, my: { type: "mysql", url: mariadb.url } };
    const steps = [...STEPS, ...expressions.steps, ...TABLE_STEPS];
    await using both = await bothEngines(steps, { timeZone: "Europe/Berlin", connections }, FILES);
    assert.equal((await explainOnSpark(await both.compile("local"))).match(/read by JDBC/g)?.length, 2);
    const local = await both.run("local", names), spark = await both.run("spark", names);
    for (const name of names) assert.deepEqual(spark.rows[name], local.rows[name], name);
    assert.deepEqual(spark.counters, local.counters);
  },
);

Deno.test(
  "a stream is exact when its driver or its server is killed",
  { ignore: !hasSpark || !kafka.available },
  async () => {
    await using broker = await kafka.start();
    const { consumer, topic, publish } = await broker.channel({ partitions: 2 }), source = producer(publish, 2);
    const login = { brokers: `127.0.0.1:${broker.ports.SASL_PLAINTEXT}`, ...LOGIN, mechanism: "scram-sha-256" };
    using project = tempProject(totalsProject({ ...consumer, ...login }, sparkConnection()));
    const start = () => serve(project.directory, { settle: false, args: ["--log-level", "debug"] });
    await source.send(100);
    await publish(["{", Uint8Array.of(0xff)]);
    const tagged = { key: Buffer.from("k"), headers: new Map([[Buffer.from("h"), Buffer.from("v")]]) };
    await broker.send([{ topic, partition: 1, value: Buffer.from("[]"), ...tagged }]);

    await using first = await start();
    assert.deepEqual(await totalsAt(first, 100), source.totals);
    assert.deepEqual(await first.rows("SELECT step FROM system.rejected ORDER BY step"), [["in"], ["json"]]);
    await until("the stream to run", async () => (await first.services())[0].status === "running");
    await source.send(50);
    Deno.kill(driverOf(first.pid)!, "SIGKILL");
    await source.send(50);
    assert.deepEqual(await totalsAt(first, 200), source.totals);

    const spark = descendantsOf(first.pid), folder = commandLineOf(spark.at(-1)!).trim().split(" ").at(-1)!;
    assert.ok(existsSync(folder));
    assert.ok(!(spark.map(commandLineOf).join() + first.output.stderr).includes(LOGIN.password));
    await source.send(50);
    await first.kill();
    await until("Spark to end", () => spark.every((pid) => commandLineOf(pid) === ""), PATIENCE_MS);

    await using second = await start();
    assert.deepEqual(await totalsAt(second, 250), source.totals);
    // No one row is to blame for a total that overflows.
    await publish(['[{"n": 9223372036854775807}, {"n": 1}]']);
    const listed = () => second.rows("SELECT step FROM system.rejected WHERE reason LIKE '%64-bit%'");
    await until("the failed batch", async () => (await listed()).length === 1, PATIENCE_MS);
    await broker.send([{ topic, partition: 1, value: Buffer.from('{"n": 0}'), ...tagged }]);
    assert.deepEqual(await totalsAt(second, 251), [251, source.totals[1]]);
    assert.deepEqual(await second.rows("SELECT MAX(tagged) FROM totals"), [['k{"h":"v"}']]);
    const last = descendantsOf(second.pid);
    assert.equal(await second.kill("SIGTERM"), 0);
    assert.deepEqual(last.map(commandLineOf).filter(Boolean), []);
  },
);

Deno.test(
  "a bad row fails a job's run and writes nothing, and a signal ends Spark",
  { ignore: !hasSpark },
  async () => {
    const steps = [
      grid("numbers", { n: "integer" }, [[1], [0]]),
      { name: "divide", type: "calculate", fields: { share: "1 / n", at: "now()" } },
      { name: "save", type: "csv-output", file: "out.csv" },
    ];
    using project = tempProject({
      "samovar.yaml": { connections: { cluster: sparkConnection() } },
      "t.yaml": { transformation: "t", engine: "spark", steps },
      "j.yaml": { job: "j", entries: [{ name: "run", type: "transformation", file: "t.yaml" }] },
    });
    const { code, stderr } = await samovar(["run", project.path("j.yaml")]);
    assert.equal(code, 1);
    assert.match(stderr, /Spark 4\S+ has started[^]*Step "divide" failed: Division by zero, in the row \(n=0\)/);

    await using stopped = startSamovar(["run", project.path("t.yaml")]);
    await until("Spark", () => stopped.output.stderr.includes("has started"), PATIENCE_MS);
    const spark = descendantsOf(stopped.pid);
    assert.equal(await stopped.kill("SIGTERM"), 1);
    await until("Spark to end", () => spark.every((pid) => commandLineOf(pid) === ""));
    assert.ok(!existsSync(project.path("out.csv")));
  },
);
