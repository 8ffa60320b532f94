// Each client does the same against Samovar and against a PostgreSQL with the same table, and must see the same.
import assert from "node:assert/strict";
import { existsSync } from "node:fs";
import { homedir } from "node:os";
import { join } from "node:path";
import { isDeepStrictEqual } from "node:util";
import pg from "pg";
import { ANSWERED, REFUSED } from "../clients/catalog_queries.ts";
import { EVERY_TYPE, EVERY_TYPE_FILES, postgresWithEveryType } from "../support/every_type.ts";
import { findProgram } from "../support/programs.ts";
import { PASSWORD, startProcess } from "../support/project.ts";
import { wireServer } from "../support/wire_server.ts";

/** Where .ci/install puts them. */
const CLIENTS = join(Deno.env.get("XDG_CACHE_HOME") ?? join(homedir(), ".cache"), "samovar", "clients");

function installed(name: string) {
  const path = join(CLIENTS, name);
  if (!existsSync(path) && Deno.env.get("CI")) throw new Error(`${path} is not installed`);
  return existsSync(path) ? path : undefined;
}

const python = installed("python/bin/python"), driver = installed("postgresql.jar"), rscript = findProgram("Rscript");
const hasInR = async (name: string) => rscript && await startProcess(rscript, ["-e", `library(${name})`]).exited === 0;

const PROGRAMS: [name: string, program: string | false | undefined, args: string[], sees: RegExp][] = [
  ["psql", findProgram("psql"), ["-XA", "-f", "tests/clients/with_psql.sql"], /^at\|timestamp with time zone\|/m],
  ["JDBC", driver && findProgram("java"), ["-cp", driver!, "tests/clients/Jdbc.java"], /^column 7 at 93 timestamptz/m],
  ["psycopg 3", python, ["tests/clients/with_psycopg.py"], /^same True/m],
  ["SQLAlchemy with pandas", python, ["tests/clients/with_sqlalchemy.py"], /^same .*9007199254740993/m],
  ["RPostgreSQL", rscript, ["tests/clients/with_rpostgresql.R"], /Baker's café/],
  // Debian does not package it, so it runs only where it has been installed from CRAN.
  ["RPostgres", await hasInR("RPostgres") && rscript, ["tests/clients/with_rpostgres.R"], /9007199254740993/],
];

async function printed(program: string, args: string[], port: number) {
  const login = {
    PGHOST: "127.0.0.1",
    PGPORT: `${port}`,
    PGDATABASE: "samovar",
    PGUSER: "analyst",
    PGPASSWORD: PASSWORD,
  };
  await using child = startProcess(program, args, { ...login, LC_ALL: "C.UTF-8", TZ: "UTC", PGTZ: "UTC" });
  assert.equal(await child.exited, 0, child.output.stderr);
  return child.output;
}

async function connect(port: number, options = {}) {
  const login = { host: "127.0.0.1", port, database: "samovar", user: "analyst", password: PASSWORD };
  const client = new pg.Client({ ...login, ...options });
  await client.connect();
  return Object.assign(client, { [Symbol.asyncDispose]: () => client.end() });
}

async function seenByNode(port: number) {
  await using client = await connect(port);
  const tables = "SELECT table_name FROM information_schema.tables WHERE table_schema = ANY($1)";
  const columns = `SELECT ordinal_position, column_name, data_type, udt_name FROM information_schema.columns
      WHERE table_name = $1 ORDER BY ordinal_position`;
  const names = Object.keys(EVERY_TYPE.fields);
  const text = `SELECT * FROM every_type WHERE ${names.map((name, i) => `${name} = $${i + 1}`).join(" AND ")}`;
  const seen = [await client.query(tables, [["public"]]), await client.query(columns, ["every_type"])];
  for (let run = 0; run < 3; run++) {
    seen.push(await client.query({ name: "same", text, values: EVERY_TYPE.values }));
    seen.push(await client.query({ name: "by id", text: "SELECT * FROM every_type WHERE id = $1", values: [2] }));
  }
  return seen.map(({ rows }) => rows);
}

Deno.test("real clients see what they see in PostgreSQL", async (t) => {
  await using samovar = await wireServer(EVERY_TYPE_FILES);
  await using postgres = await postgresWithEveryType();
  await samovar.accounts.users.add({ name: "analyst", password: PASSWORD, roles: ["analysts"] });
  const ports = [samovar.port, postgres.port];

  await t.step("node-postgres", async () => {
    const [ours, theirs] = await Promise.all(ports.map(seenByNode));
    assert.deepEqual(ours, theirs);
    assert.equal(ours[2][0].label, "Baker's café");
  });
  await t.step("catalog queries, arrays and escapes", async () => {
    const asText = { types: { getTypeParser: () => String } };
    await using ours = await connect(samovar.port, asText), theirs = await connect(postgres.port, asText);
    const faults = [];
    for (const text of [...ANSWERED, ...REFUSED]) {
      const [actual, expected] = await Promise.all(
        [ours, theirs].map((client) =>
          client.query({ text, rowMode: "array" }).then(
            ({ rows }) => rows,
            (error) => REFUSED.includes(text) ? "refused" : error.message,
          )
        ),
      );
      if (!isDeepStrictEqual(actual, expected) || REFUSED.includes(text) !== (actual === "refused")) {
        faults.push({ text, actual, expected });
      }
    }
    assert.deepEqual(faults, []);
  });
  for (const [name, program, args, sees] of PROGRAMS) {
    const fn = async () => {
      const [ours, theirs] = await Promise.all(ports.map((port) => printed(program as string, args, port)));
      assert.deepEqual(ours, theirs);
      assert.match(ours.stdout, sees);
    };
    await t.step({ name, ignore: !program, fn });
  }
  assert.deepEqual(samovar.logged, []);
});
