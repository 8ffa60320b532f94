// The same bytes go to PostgreSQL and to Samovar, and the answers must agree.
import assert from "node:assert/strict";
import { Buffer } from "node:buffer";
import * as fc from "fast-check";
import { OID } from "../../services/catalog/type_ids.ts";
import { grid } from "../support/host.ts";
import { startPostgres } from "../support/postgres.ts";
import { range } from "../support/project.ts";
import {
  bind,
  cellsOf,
  close,
  describe,
  execute,
  int32,
  message,
  parse,
  query,
  signedIn,
  summary,
  SYNC,
} from "../support/wire_client.ts";
import { wireServer } from "../support/wire_server.ts";

const COLUMNS = {
  i: ["integer", "int8"],
  s: ["string", "text"],
  f: ["number", "float8"],
  n: ["decimal", "numeric"],
  b: ["boolean", "bool"],
  d: ["date", "date"],
  at: ["timestamp", "timestamptz"],
  y: ["binary", "bytea"],
};

const digits = (maxLength: number) => fc.string({ unit: fc.constantFrom(..."0001234569"), minLength: 1, maxLength });
const moment = fc.tuple(
  fc.date({ min: new Date("0001-01-01Z"), max: new Date("9999-12-30Z"), noInvalidDate: true }),
  digits(3),
).map(([date, micros]) => date.toISOString().replace("Z", `${micros}Z`));
const recent = fc.integer({ min: 0, max: 2e9 }).map((seconds) => new Date(seconds * 1000).toISOString());
const TEXTS: [keyof typeof OID, fc.Arbitrary<string>][] = [
  ["bool", fc.constantFrom("t", "false", "yes", "0")],
  ["int8", fc.bigInt({ min: -(2n ** 63n), max: 2n ** 63n - 1n }).map(String)],
  ["float8", fc.oneof(fc.double().map(String), fc.constantFrom("-0", "NaN", "-Infinity", "1e15", "0.0001", "1e-5"))],
  [
    "numeric",
    fc.tuple(fc.constantFrom("", "-"), digits(30), fc.constantFrom(".", ""), digits(20)).map((p) => p.join("")),
  ],
  ["text", fc.string({ unit: "binary", size: "medium" }).map((text) => text.replaceAll("\0", ""))],
  ["bytea", fc.uint8Array().map((bytes) => `\\x${bytes.toHex()}`)],
  ["date", moment.map((text) => text.slice(0, 10))],
  ["timestamptz", fc.oneof(moment, recent, recent.map((text) => text.replace("Z", "")))],
];

/** Values that no column holds, and what gives them a type that one does. */
const OTHER_VALUES: [keyof typeof OID, string, string][] = [
  ["int2", "-32768", "$1::int8"],
  ["int4", "-2147483648", "$1::int8"],
  ["oid", "4294967295", "$1::int8"],
  ["float4", "0.1", "$1::float8"],
  ["varchar", "ü", "$1::text"],
  ["uuid", "a0eebc99-9c0b-4ef8-bb6d-6bb9bd380a11", "$1::text"],
  ["jsonb", '{"a": 1}', "$1::text"],
  ["timestamp", "2026-03-29 02:30:00.25", "$1::timestamptz"],
  ["interval", "1 year -2 days 03:00:00.5", "$1::text"],
];

const run = (sql: string) => [parse(sql), bind(), describe("P"), execute()];
const ROWS = "SELECT i FROM t ORDER BY i", FAIL = "SELECT nope FROM t", NAME = "SHOW application_name";

/** Each item is a simple query, or messages that a Sync follows. */
const SCRIPTS: Record<string, (string | Uint8Array[])[]> = {
  "several statements": ["", " ; -- x\n;", `${ROWS};; SELECT ';' AS a /* ; */`, `${NAME}; ${FAIL}; ${NAME}`],
  "error positions": [
    "SELECT '😀' AS a;\r\n SELECT\n\t'é', nope FROM t",
    "SELECT * FROM missing",
    "SELECT 'a",
    "SET x y",
  ],
  "transactions": [
    ...["COMMIT", "ROLLBACK", "BEGIN", "BEGIN", FAIL, ROWS, NAME, "", "COMMIT", "START TRANSACTION READ ONLY", "END"],
    ...["BEGIN WORK ISOLATION LEVEL READ UNCOMMITTED, READ ONLY", "COMMIT AND CHAIN", "SHOW transaction_isolation"],
    ...["ABORT", "SHOW TRANSACTION ISOLATION LEVEL", "COMMIT AND CHAIN", `BEGIN; ${FAIL}; ROLLBACK`, "ROLLBACK"],
    ...["SET SESSION CHARACTERISTICS AS TRANSACTION ISOLATION LEVEL READ UNCOMMITTED", "SHOW transaction_isolation"],
    ...["BEGIN READ ONLY", "DELETE FROM t", "DISCARD ALL", "ROLLBACK", "SET TRANSACTION READ ONLY"],
  ],
  "savepoints": [
    ...["SAVEPOINT a", "BEGIN", "SET application_name = one", "SAVEPOINT A", "SET application_name = 'Two'"],
    ...['SAVEPOINT "A"', FAIL, "RELEASE a", "ROLLBACK TO missing", 'ROLLBACK TO "A"', NAME, "ROLLBACK TO SAVEPOINT a"],
    ...[NAME, 'RELEASE "A"', "ROLLBACK TO a", "RELEASE SAVEPOINT a", "COMMIT", NAME],
  ],
  "settings": [
    ...["SET application_name TO a", `SET application_name = b; ${FAIL}`, NAME, "SET LOCAL application_name = c"],
    ...["BEGIN", "SET LOCAL application_name = d", NAME, "COMMIT", "BEGIN; SET application_name = e", "ROLLBACK"],
    ...["RESET application_name", "SET nope = 1", "SHOW nope", "RESET nope", "SET server_version = 1", "SHOW my.own"],
    ...["SET my.own = -1.5; SHOW my.own", "SET statement_timeout = 120000; SHOW statement_timeout", "RESET ALL"],
    ...["SET statement_timeout = 'x'", "SET DateStyle = 'ISO'", "SET datestyle TO ISO, DMY", "SET NAMES 'unicode'"],
    ...['SET search_path = "$user", Public, "A b"; SHOW search_path', "SET extra_float_digits = 3", "UNLISTEN *"],
    ...["SET SESSION AUTHORIZATION DEFAULT", "RESET ROLE", "DISCARD TEMP", "SET client_min_messages = error", "COMMIT"],
  ],
  "time zones": [
    ...["'asia/kolkata'", "-7", "5.5", "0", "'GMT-02:00'", "'utc+3'", "'+02:00'", "'Etc/UTC'", "'Etc/GMT+5'", "LOCAL"],
    ...["INTERVAL '-03:30' HOUR TO MINUTE", "'Mars/Olympus'"],
  ].map((zone) =>
    `SET TIME ZONE ${zone}; SELECT at, at::date AS day, '2026-07-01 +01'::timestamptz AS x FROM t LIMIT 1`
  ),
  "row limits": [
    [parse(ROWS), bind(), execute("", 2), execute("", 3), execute("", 1), execute()],
    [execute()],
    ...["BEGIN", [parse(ROWS), bind([], { portal: "p" }), execute("p", 1)], "FETCH 2 FROM p", [execute("p", 9)]],
    ...[[parse(ROWS), bind([], { portal: "p" })], "ROLLBACK", [execute("p")], [close("P", "p"), close("S", "p")]],
  ],
  "cursors": [
    ...[`DECLARE c CURSOR FOR ${ROWS}`, `BEGIN; DECLARE c NO SCROLL CURSOR FOR ${ROWS}`, "FETCH c", "MOVE 1 IN c"],
    ...[[describe("P", "c")], run("FETCH FORWARD 2 FROM c"), "FETCH ALL c", "FETCH NEXT FROM c", "CLOSE c", "CLOSE c"],
    ...["ROLLBACK", `DECLARE h CURSOR WITH HOLD FOR ${ROWS}`, "BEGIN; FETCH h; ROLLBACK", "FETCH h", "CLOSE ALL"],
    ...["BEGIN", [parse("DECLARE d CURSOR FOR SELECT i FROM t WHERE i > $1"), describe("S"), bind(["3"]), execute()]],
    ...["FETCH 9 d", "COMMIT", "FETCH d"],
  ],
  "prepared statements": [
    ...[[parse(ROWS, { name: "a" })], [parse(ROWS, { name: "a" })], [parse(FAIL, { name: "b" })], [describe("S", "b")]],
    ...[[bind(["1"], { name: "a" })], [bind([], { name: "a", results: [0, 1] })], "DEALLOCATE a", "DEALLOCATE a"],
    ...[run(""), run(NAME), run("BEGIN"), run("ROLLBACK"), [parse("BEGIN"), describe("S")], [
      parse(`${ROWS}; ${ROWS}`),
    ]],
    ...[[parse(ROWS)], [bind(), execute()], NAME, [bind()], [parse(ROWS, { name: "a" })], "DEALLOCATE PREPARE ALL"],
    [...run("SET application_name = x"), bind([], { name: "a" }), ...run(ROWS), query(ROWS)],
    ...[NAME, "BEGIN", FAIL, run(ROWS), run("ROLLBACK")],
  ],
  "bad values": [
    [parse("SELECT i FROM t WHERE i = $1", { types: [OID.int8] }), bind(["x"])],
    ...[[bind([int32(1), "2"])], [bind([Buffer.of(0xff)])], [bind(["99999999999999999999"])]],
    [bind([Buffer.alloc(9)], { formats: [1] })],
    [message("B", "")],
    [message("D", "X")],
  ],
  "inferred types": [
    "SELECT * FROM t WHERE i = $1 AND s = $2 AND f > $3 AND n <= $4 AND b = $5 AND d <> $6 AND at < $7 AND y = $8",
    "SELECT i FROM t WHERE $1 AND i IN ($2, $3) AND at BETWEEN $4 AND $5 AND s LIKE $6 LIMIT $7 OFFSET $8",
    "SELECT $1 AS a, $2::date AS b, f * $3 AS c, coalesce(n, $4) AS d, upper($5) AS e, s || $6 AS f FROM t",
    "SELECT CASE WHEN b THEN $1 ELSE at END AS a, date_trunc($2, at) AS b, at - $3::interval AS c FROM t",
    "SELECT i FROM t WHERE i = (SELECT max(i) FROM t WHERE d > $1) UNION SELECT $2",
    "SELECT to_char(at, $1) AS a, s ~ $2 AS b, at AT TIME ZONE $3 IS NULL AS c, nullif(i, $4) AS d FROM t",
    "SELECT string_agg(s, $1) AS a, percentile_cont($2) WITHIN GROUP (ORDER BY f) AS b FROM t HAVING count(*) > $3",
  ].map((sql) => [parse(sql), describe("S")]),
  "bound values": [
    [
      parse("SELECT i, s FROM t WHERE i > $1 AND s <> $2 LIMIT $3"),
      bind([Buffer.alloc(8), "a?", "2"], {
        formats: [1, 1, 0],
        results: [1, 0],
      }),
      describe("P"),
      execute(),
    ],
    [bind([null, null, null]), execute()],
    "SELECT i FROM t WHERE s LIKE 'a?'",
  ],
};

Deno.test("the PostgreSQL port answers as PostgreSQL does", async (t) => {
  const at = "2026-03-28T23:30:00.5Z";
  const rows = range(1, 6).map((i) => [i, i === 2 ? "a?" : `a${i}`, null, null, null, null, at, null]);
  const fields = Object.entries(COLUMNS).map(([name, [type]]) => [name, type]);
  await using postgres = await startPostgres();
  await using samovar = await wireServer({ "t.yaml": grid("t", Object.fromEntries(fields), rows) });
  await using theirs = await signedIn(postgres.port, { user: "postgres" });
  await using ours = await signedIn(samovar.port);
  await theirs.exchange(query(
    `CREATE TABLE t (${Object.entries(COLUMNS).map(([name, [, type]]) => `${name} ${type}`)});
     INSERT INTO t (i, s, at) VALUES ${rows.map(([i, s]) => `(${i}, '${s}', '${at}')`)}`,
  ));
  async function agree(messages: Uint8Array[]) {
    const [expected, actual] = await Promise.all([theirs.exchange(...messages), ours.exchange(...messages)]);
    const [sent, said] = [JSON.stringify(Buffer.concat(messages).toString()), `${actual.map(({ body }) => body)}`];
    const answers = JSON.stringify({ expected: expected.map(summary), actual: actual.map(summary), said });
    assert.deepEqual(actual.map(summary), expected.map(summary), `${sent}: ${answers}`);
    return expected.filter(({ type }) => type === "D").map(cellsOf);
  }

  for (const [name, script] of Object.entries(SCRIPTS)) {
    await t.step(name, async () => {
      for (const client of [theirs, ours]) for (const sql of ["ROLLBACK", "DISCARD ALL"]) await client.say(query(sql));
      for (const item of script) await agree(typeof item === "string" ? [query(item)] : [...item, SYNC]);
    });
  }

  const echo = (select: string, type: number, value: string | Uint8Array, format: number) => [
    parse(`SELECT ${select} AS a, ${select} AS b`, { types: [type] }),
    bind([value], { formats: [format], results: [0, 1] }),
    describe("P"),
    execute(),
    SYNC,
  ];

  await t.step("every type, in text and binary, both ways", async () => {
    for (const [type, texts] of TEXTS) {
      const zones = fc.constantFrom("UTC", "Europe/Berlin", "America/St_Johns", "GMT+11");
      const property = fc.asyncProperty(texts, zones, async (text, zone) => {
        await agree([query(`SET TIME ZONE '${zone}'`)]);
        const [[, bytes]] = await agree(echo("$1", OID[type], text, 0));
        await agree(echo(`$1::${type}`, 0, bytes!, 1));
      });
      await fc.assert(property, { numRuns: 100, seed: 7 });
    }
  });

  await t.step("values of the types that no column has", async () => {
    await agree([query("SET TIME ZONE 'Europe/Berlin'")]);
    for (const [type, text, select] of OTHER_VALUES) {
      const row = (await theirs.exchange(...echo("$1", OID[type], text, 0))).find(({ type }) => type === "D")!;
      await agree(echo(select, OID[type], text, 0));
      await agree(echo(select, OID[type], cellsOf(row)[1]!, 1));
    }
  });
  assert.deepEqual(samovar.logged, []);
});
