import assert from "node:assert/strict";
import * as fc from "fast-check";
import { readFile } from "../../tests/support/file_steps.ts";
import { DocumentSplitter } from "./json_splitter.ts";

const read = (content, options?) => readFile("json-input", content, options);

Deno.test("json-input reads arrays, lines and documents alike, with exact inferred types", async () => {
  const items = ['{"id":9007199254740993,"at":"2024-01-31","tags":["]"]}', '{"id":2,"ID":1.5,"__proto__":true}'];
  const forms = [
    [`[${items}]`],
    [`\ufeff${items.join("\r\n\r\n")}`],
    [items.join("").replaceAll(":", ":\n")],
    [`{"skip":{"rows":[1]},"a":[0,{"rows":[${items}]}],"z":1}`, "a[1].rows"],
    [items.map((item) => `{"rows":[${item}]}`).join("\n"), "rows"],
  ];
  for (const [text, each] of forms) {
    const { fields, rows } = await read(text, { each });
    assert.deepEqual(fields, ["id integer", "at date", "tags string", "ID_2 number", "__proto__ boolean"]);
    assert.deepEqual(rows, [["9007199254740993", "2024-01-31", '["]"]', null, null], [2, null, null, 1.5, true]]);
  }
});

Deno.test("paths reach within an item and around it", async () => {
  const fields = { city: { type: "string", path: "address.city" }, site: { type: "string", path: "$.site" } };
  const { rows } = await read('{"rows":[{"address":{"city":"Oslo"}}],"site":"north"}', { fields, each: "rows" });
  assert.deepEqual(rows, [["Oslo", "north"]]);
});

Deno.test("a bad item or line is rejected alone, and a broken document is an error", async () => {
  const fields = { n: "integer" };
  for (const text of ['{"n":1}\n{"n":"x\n{"n":3}', '[{"n":1},\n{"n":"x"},\n{"n":3}]']) {
    const { rows, rejected } = await read(text, { fields });
    assert.deepEqual(rows, [[1], [3]]);
    assert.match(rejected.join(), /^data, line 2: /);
  }
  await assert.rejects(read('[{"n":1},\n{"n":', { fields }), /line 2: the file ends/);
  await assert.rejects(read('[{"n":1},]', { fields }), /comma/);
  await assert.rejects(read('{"a" 1,"rows":[]}', { fields, each: "rows" }), /invalid JSON/);
  await assert.rejects(read('{"a":[]}', { fields, each: "rows" }), /no array at "rows"/);
});

Deno.test("the splitter finds the items that JSON.parse does, wherever the text is cut", async () => {
  await fc.assert(
    fc.property(fc.array(fc.jsonValue()), fc.jsonValue(), fc.integer({ min: 1, max: 40 }), (items, other, size) => {
      const text = JSON.stringify({ before: other, 'a"': { other, rows: items }, rows: [other] }, null, size % 2);
      const splitter = new DocumentSplitter(['a"', "rows"]), found = [];
      for (let at = 0; at < text.length; at += size) {
        found.push(...splitter.split(text.slice(at, at + size), at + size >= text.length).texts);
      }
      assert.deepEqual(found.map((item) => JSON.parse(item)), JSON.parse(text)['a"'].rows);
    }),
    { seed: 1, numRuns: 500 },
  );
});
