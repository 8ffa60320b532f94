import assert from "node:assert/strict";
import pg from "pg";
import { columnType, type Type, type Value } from "../../engine/types.ts";
import { converter } from "../../engine/values/convert.ts";
import { startPostgres } from "../support/postgres.ts";
import { isAlike, mayComeEarly, TestDatabase, type TestTable } from "../support/sql.ts";
import { POSTGRES_TYPES } from "../support/sql_expressions.ts";
import { SqlGenerator } from "../support/sql_generator.ts";

const QUERIES = Number(Deno.env.get("SQL_QUERIES") ?? 1000);
const SEED = Number(Deno.env.get("SQL_SEED") ?? 1);
const QUERIES_PER_DATABASE = 250;
const TYPE_IDS = {
  string: 25,
  boolean: 16,
  integer: 20,
  number: 701,
  decimal: 1700,
  date: 1082,
  timestamp: 1184,
  binary: 17,
};

function textOf(value: Value, type: Type) {
  return value === null ? null : converter(type, "string")(value, "UTC");
}

async function load(client: pg.Client, name: string, { fields, rows }: TestTable) {
  const columns = fields.map(({ name, type }) => `${name} ${POSTGRES_TYPES[columnType(type)]}`);
  await client.query(`DROP TABLE IF EXISTS ${name}; CREATE TABLE ${name} (${columns})`);
  const insert = `INSERT INTO ${name} VALUES (${fields.map((_, i) => `$${i + 1}`)})`;
  for (const row of rows) await client.query(insert, row.map((value, i) => textOf(value, fields[i].type)));
  await client.query(`ANALYZE ${name}`);
}

function agrees(ours: Value, theirs: string | null, type: Type) {
  return isAlike(ours, theirs === null ? null : converter("string", type)(theirs, "UTC"), type);
}

/** Which side overflowed or had too many rows from a subquery, if any. Any other error fails the test. */
async function compare(client: pg.Client, database: TestDatabase, sql: string) {
  const plan = await database.plan(sql);
  const [theirs, ours]: [pg.QueryArrayResult | undefined, Value[][] | undefined] = await Promise.all([
    client.query({ text: sql, rowMode: "array" }).catch((error: { code: string }) =>
      ["22003", "21000"].includes(error.code) ? undefined : Promise.reject(error)
    ),
    database.run(plan).catch((error) => mayComeEarly(error) ? undefined : Promise.reject(error)),
  ]);
  if (!theirs || !ours) return theirs ? "samovar" : ours ? "postgres" : "both";
  const types = plan.fields.map(({ type }) => type);
  assert.deepEqual(
    types.map((type) => TYPE_IDS[columnType(type)]),
    theirs.fields.map((field: { dataTypeID: number }) => field.dataTypeID),
  );
  assert.equal(ours.length, theirs.rows.length);
  ours.forEach((row, r) =>
    row.forEach((value, c) => {
      const expected = theirs.rows[r][c];
      assert.ok(
        agrees(value, expected, types[c]),
        `row ${r}, c${c + 1}: ${textOf(value, types[c])} is not ${expected}`,
      );
    })
  );
  return "neither";
}

Deno.test("generated queries give PostgreSQL's rows and types", async () => {
  await using postgres = await startPostgres();
  const client = new pg.Client({ connectionString: postgres.url, types: { getTypeParser: () => String } });
  await client.connect();
  await client.query("SET jit = off; SET statement_timeout = '20s'");
  const overflows = { neither: 0, both: 0, samovar: 0, postgres: 0 };
  const failures: string[] = [];
  try {
    for (let round = 0; round * QUERIES_PER_DATABASE < QUERIES; round++) {
      const generator = new SqlGenerator(SEED * 1_000_003 + round * 7919);
      const database = new TestDatabase(generator.tables, { plainLike: true });
      for (const [name, table] of Object.entries(generator.tables)) await load(client, name, table);
      for (let i = 0; i < QUERIES_PER_DATABASE; i++) {
        const sql = generator.query();
        await compare(client, database, sql).then(
          (side) => overflows[side]++,
          (error) => failures.push(`${sql}\n  ${error.message}`),
        );
      }
    }
  } finally {
    await client.end();
  }
  const shortest = failures.sort((a, b) => a.length - b.length).slice(0, 8);
  assert.equal(failures.length, 0, `${failures.length} queries differ:\n${shortest.join("\n")}`);
  console.log("Queries by the side that failed:", overflows);
  assert.ok(overflows.neither > QUERIES * 0.8);
  assert.ok(overflows.samovar + overflows.postgres < QUERIES * 0.04);
});
