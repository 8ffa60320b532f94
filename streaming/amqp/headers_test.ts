import assert from "node:assert/strict";
import { headersJson, headersOf } from "./headers.ts";

Deno.test("headers come back as the JSON that they were made from, whatever their names", () => {
  const json = '{"!":"timestamp","__proto__":{"!":"decimal","value":1},"list":[1.5,true,null,{"a":"é"}]}';
  assert.equal(headersJson(headersOf(json)), json);
  assert.equal(headersJson(headersOf(null)), null);
});

Deno.test("a 64-bit integer keeps its digits, and AMQP's own types become numbers", () => {
  assert.deepEqual(headersOf('{"id":9007199254740993}'), { id: "9007199254740993" });
  const typed = { at: { "!": "timestamp", value: 5 }, price: { "!": "decimal", value: { digits: 123, places: 2 } } };
  assert.equal(headersJson(typed), '{"at":5,"price":1.23}');
});

Deno.test("headers that cannot be sent are one row's fault", () => {
  const deep = `{"a":${"[".repeat(200)}${"]".repeat(200)}}`, large = `{"a":"${"x".repeat(60_000)}"}`;
  for (const json of ["{", "[]", '{"CC":"q"}', '{"a":1e999}', `{"${"n".repeat(256)}":1}`, deep, large]) {
    assert.throws(() => headersOf(json), { code: "invalid_value" });
  }
});
