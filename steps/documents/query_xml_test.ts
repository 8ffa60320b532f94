import assert from "node:assert/strict";
import { folderOf, grid } from "../../tests/support/file_steps.ts";

async function query(text: string, options: object, settings = {}) {
  await using folder = await folderOf();
  const { rows, rejected } = await folder.run([grid({ message: "string" }, [[text]]), {
    type: "query-xml",
    ...options,
  }], settings);
  return rejected[0] ?? rows.map((row) => row.slice(1).join());
}

const TEXT = '<r><b n="1"><a n="2"><a n="3">x<![CDATA[<]]></a></a></b><a n="4"><!--c--></a></r>';

Deno.test("query-xml gives each node once, in the document's order", async () => {
  const fields = { n: "@n" };
  assert.deepEqual(await query(TEXT, { each: "//a | //b | //a/a/..", fields }), ["1", "2", "3", "4"]);
  assert.deepEqual(
    await query(TEXT, { fields: { last: "(//@n)[last()]", count: "count(//a/ancestor::*)", text: "b" } }),
    ["4,3,x<"],
  );
  assert.deepEqual(await query(TEXT, { fields: { a: { xml: "a" } }, comments: false }), ['<a n="4"/>']);
});

Deno.test("query-xml rejects what is not XML, and a caller's value cannot change a path", async () => {
  assert.match(`${await query("<a><b></a>", { fields: { a: "." } })}`, /not XML/);
  const options = { each: "//a[@n='${n}']", fields: { n: "@n" } };
  assert.deepEqual(await query(TEXT, options, { caller: { n: "4" } }), ["4"]);
  await assert.rejects(query(TEXT, options, { caller: { n: "' or '1" } }), /one plain word/);
  await assert.rejects(query(TEXT, { fields: { n: "a[@n='${n}']" } }, { caller: { n: "' or '1" } }), /one plain word/);
});
