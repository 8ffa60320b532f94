import assert from "node:assert/strict";
import * as fc from "fast-check";
import type { ServiceJson } from "../../wire/http.ts";
import { addressOf, draftOf, parameterNames, queryOf, selfContained } from "./draft.ts";
import { firstQuery } from "./first_query.ts";

const STREAM: ServiceJson = {
  name: 'a"b',
  kind: "streaming",
  status: "running",
  parameters: ["__proto__"],
  columns: [
    { name: "topic", type: "string" },
    { name: "group", type: "string" },
    { name: "device_id", type: "decimal" },
    { name: "temp", type: "integer" },
  ],
};
const SALES: ServiceJson = { name: "Sales", kind: "regular", status: "ready", columns: [], parameters: ["REGION"] };
const SERVICES = [STREAM, SALES];
const reopened = (address: string) => draftOf(STREAM, new URL(address, "http://localhost").searchParams);

Deno.test("the first query averages a stream's measurement by its own label, and lists a regular service", () => {
  assert.equal(firstQuery(STREAM), 'SELECT "group", AVG(temp) AS temp\nFROM "a""b"\nGROUP BY "group"\nORDER BY 1');
  assert.equal(firstQuery({ ...STREAM, columns: [] }), 'SELECT COUNT(*) AS count\nFROM "a""b"');
  assert.equal(firstQuery(SALES), 'SELECT *\nFROM "Sales"');
});

Deno.test("an address gives back its draft", () => {
  const text = fc.string({ unit: "grapheme", minLength: 1 });
  fc.assert(
    fc.property(text, text, text, fc.constantFrom("", "5"), (sql, name, value, every) => {
      const draft = { ...draftOf(STREAM), sql, mode: "rows" as const, every, parameters: new Map([[name, value]]) };
      assert.deepEqual(reopened(addressOf(draft)), draft);
    }),
    { seed: 1 },
  );
});

Deno.test("a query too long for a request's headers stays out of the address", () => {
  assert.equal(addressOf({ ...draftOf(SALES), sql: "x".repeat(20_000) }), "/workbench?service=Sales");
});

Deno.test("parameters are those of the services that the query names, or its placeholders", () => {
  assert.deepEqual(parameterNames('SELECT * FROM sales JOIN "a""b"', SERVICES), ["__proto__", "REGION"]);
  assert.deepEqual(parameterNames("SELECT 'sales $1' -- sales $2", SERVICES), []);
  assert.deepEqual(parameterNames("SELECT $2 FROM sales", SERVICES), ["$1", "$2"]);
});

Deno.test("a query has only the lengths and parameters that were filled in and apply", () => {
  const query = queryOf(reopened("/?size=10s&limit=+50&p.__proto__=x&p.REGION=North"), SERVICES);
  assert.deepEqual(query.window, { mode: "time", size: "10s", limit: 50 });
  assert.equal(JSON.stringify(query.parameters), '{"__proto__":"x"}');
  assert.deepEqual(queryOf(reopened("/?sql=SELECT+$1,$2&p.$2=7"), SERVICES).parameters, [null, "7"]);
});

Deno.test("a panel's query has its parameters' values written in as text", () => {
  assert.equal(
    selfContained({ sql: "SELECT '$1', $1, $2", parameters: ["it's $&", null] }),
    "SELECT '$1', 'it''s $&', NULL",
  );
  assert.equal(
    selfContained({ sql: "SELECT ';' FROM t; -- end", parameters: { A: "o'k" } }),
    "SELECT * FROM (\nSELECT ';' FROM t -- end\n) AS q\nWHERE PARAMETER('A') = 'o''k'",
  );
});
