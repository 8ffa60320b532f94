import { Buffer } from "node:buffer";
import pg from "pg";
import { grid } from "./host.ts";
import { startPostgres } from "./postgres.ts";

const TEXTS = [
  "9007199254740993",
  "Baker's café",
  "true",
  "0.1",
  "12345678901234567890.05",
  "2024-02-29",
  "2024-02-29T13:14:15.123456Z",
];
const BYTES = Buffer.from([0, 255, 92]);

export const EVERY_TYPE = {
  fields: {
    id: "integer",
    label: "string",
    ok: "boolean",
    ratio: "number",
    price: "decimal",
    day: "date",
    at: "timestamp",
    bytes: "binary",
  },
  values: [...TEXTS, BYTES],
};

const NULLS = [2, ...TEXTS.map(() => null)];

/** `every_type`, which the role `analysts` may read, and `payroll`, which it may not. */
export const EVERY_TYPE_FILES = {
  "every_type.yaml": grid("every_type", EVERY_TYPE.fields, [[...TEXTS, BYTES.toString("base64")], NULLS], {
    access: ["analysts"],
  }),
  "payroll.yaml": grid("payroll", { salary: "integer" }, [[1]]),
};

/** A PostgreSQL in which `analyst` sees what it would in those files. */
export async function postgresWithEveryType() {
  const postgres = await startPostgres();
  const run = async (database: string, ...statements: [string, unknown[]?][]) => {
    const client = new pg.Client({ host: "127.0.0.1", port: postgres.port, user: "postgres", database });
    await client.connect();
    for (const [text, values] of statements) await client.query(text, values);
    await client.end();
  };
  const insert = "INSERT INTO every_type VALUES ($1, $2, $3, $4, $5, $6, $7, $8)";
  await run("postgres", ["CREATE ROLE samovar; CREATE USER analyst IN ROLE samovar"], [
    "CREATE DATABASE samovar OWNER samovar",
  ]);
  await run(
    "samovar",
    [`ALTER SCHEMA public OWNER TO samovar; SET ROLE samovar; CREATE TABLE every_type
      (id bigint, label text, ok boolean, ratio float8, price numeric, day date, at timestamptz, bytes bytea)`],
    [insert, EVERY_TYPE.values],
    [insert, NULLS],
  );
  return postgres;
}
