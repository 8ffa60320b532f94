import assert from "node:assert/strict";
import * as fc from "fast-check";
import pg from "pg";
import { isDataError } from "../../engine/errors.ts";
import { converter } from "../../engine/values/convert.ts";
import { Decimal } from "../../engine/values/decimal.ts";
import { parseTimestamp } from "../../engine/values/time.ts";
import { startPostgres } from "../support/postgres.ts";

const SQL_TYPES = { string: "text", boolean: "bool", integer: "int8", number: "float8", decimal: "numeric" };

function attempt(compute) {
  try {
    return String(compute());
  } catch (error) {
    if (isDataError(error)) return "error";
    throw error;
  }
}

Deno.test("values behave as PostgreSQL's", async (t) => {
  await using postgres = await startPostgres();
  const client = new pg.Client(postgres.url);
  await client.connect();
  await using _closed = { [Symbol.asyncDispose]: () => client.end() };
  const ask = (expression, ...values) =>
    client.query(`SELECT (${expression})::text AS answer`, values).then(
      ({ rows }) => rows[0].answer,
      (error) => error.code?.startsWith("22") ? "error" : Promise.reject(error),
    );
  const numerals = await fc.sample(fc.stringMatching(/^-?\d{1,12}(\.\d{1,9})?(e-?[12]?\d)?$/), {
    seed: 1,
    numRuns: 250,
  });

  await t.step("decimal arithmetic", async () => {
    const operators = { plus: "+", minus: "-", times: "*", dividedBy: "/", modulo: "%" };
    for (const [i, a] of numerals.entries()) {
      const b = numerals.at(i - 1), scale = i % 12 - 4;
      for (const [method, operator] of Object.entries(operators)) {
        const expected = await ask(`$1::numeric ${operator} $2::numeric`, a, b);
        assert.equal(attempt(() => Decimal.parse(a)[method](Decimal.parse(b))), expected, `${a} ${operator} ${b}`);
      }
      assert.equal(String(Decimal.parse(a).round(scale)), await ask("round($1::numeric, $2)", a, scale));
    }
  });

  await t.step("casts", async () => {
    const edges = "0.5|1.5|2.5|-2.5|-0| 7 |+1|1.|.5|.||1e15|1e-5|1e400|1e-400|9223372036854775808|t|YES|of|o".split(
      "|",
    );
    const routes = [
      "boolean",
      "integer",
      "number",
      "number integer",
      "number decimal",
      "decimal integer",
      "decimal number",
    ];
    for (const text of [...edges, ...numerals]) {
      for (const route of routes) {
        const types = ["string", ...route.split(" "), "string"];
        const cast = () => types.slice(1).reduce((value, to, i) => converter(types[i], to)(value, "UTC"), text);
        const expected = await ask(`$1::${types.map((type) => SQL_TYPES[type]).join("::")}`, text);
        assert.equal(attempt(cast), expected, `${text} as ${route}`);
      }
    }
  });

  await t.step("timestamps", async () => {
    await client.query("SET TIME ZONE 'Europe/Berlin'");
    const texts = [
      "2026-03-29 02:30:00",
      "2026-10-25T02:30",
      "2026-02-30 00:00:00",
      "2026-1-2",
      "2026/03/29 14:00:00.25",
      "20260329T140000Z",
      "2026-03-29 24:00:00",
      "2016-12-31T23:59:60Z",
      "2026-03-29T01:00:00.123456789+05:30",
      "2026-03-29 01:00:00 -0800",
      "2026-03-29 01:00:00 UTC",
      "0001-01-01 00:00:00",
      "9999-12-31 23:59:59.999999",
    ];
    for (const text of texts) {
      const expected = await ask("(extract(epoch FROM $1::timestamptz) * 1000000)::int8", text);
      assert.equal(attempt(() => parseTimestamp(text, "Europe/Berlin")), expected, text);
    }
  });
});
