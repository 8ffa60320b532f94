import assert from "node:assert/strict";
import { refusalAfter, rowsAfter } from "../tests/support/kettle_rows.ts";

const FIELDS = { id: "Integer", a: "Integer", b: "Integer", text: "String" };
const ROWS = [[1, 1, 2, "ab;c"], [2, 2, 2, "b"], [3, null, 2, null], [4, 2, null, "2"], [5, null, null, "abc"]];

const filter = (condition) => ({ type: "FilterRows", compare: { condition } });
const kept = async (condition) => (await rowsAfter(FIELDS, ROWS, filter(condition))).map((row) => row[0]).join("");
const test = (leftvalue, name, text, type = "String") => ({
  leftvalue,
  function: name,
  value: { type, text, isnull: false },
});

Deno.test("NULL equals NULL and is lowest, but is never less", async () => {
  for (const [name, ids] of Object.entries({ "=": "25", "<>": "134", "<": "1", "<=": "12", ">": "4", ">=": "245" })) {
    assert.equal(await kept({ leftvalue: "a", function: name, rightvalue: "b" }), ids, name);
  }
  assert.equal(await kept({ ...test("a", ">", "1", "Integer"), negated: true }), "135");
  assert.equal(await kept(test("a", "<", "1.4", "Number")), "1");
  assert.equal(await kept(test("text", "=", "2", "Integer")), "4");
});

Deno.test("text is tested as Kettle tests it", async () => {
  assert.equal(await kept(test("text", "IN LIST", "b;ab\\;c")), "12");
  assert.equal(await kept({ leftvalue: "a", function: "IN LIST", rightvalue: "text" }), "4");
  assert.equal(await kept(test("text", "LIKE", "a?%c")), "15");
  assert.equal(await kept({ ...test("text", "ENDS WITH", "c"), negated: true }), "234");
  assert.match(await refusalAfter(FIELDS, filter(test("text", "REGEXP", "a(?!b)"))), /Look-around/);
});

Deno.test("operators apply from left to right", async () => {
  const condition = [
    test("id", "=", "1", "Integer"),
    { operator: "OR", leftvalue: "a", function: "IS NULL" },
    { operator: "AND NOT", leftvalue: "b", function: "IS NOT NULL" },
    { operator: "XOR", ...test("text", "CONTAINS", "b") },
  ];
  assert.equal(await kept({ conditions: { condition } }), "12");
});
