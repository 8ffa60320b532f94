import assert from "node:assert/strict";
import { objectJson, propertiesOf } from "./json.ts";

Deno.test("properties keep their names and every digit", () => {
  const json = '{"__proto__":"x","long":9007199254740993,"double":1.5,"yes":true}';
  assert.equal(objectJson(propertiesOf(json)), json);
  assert.deepEqual(propertiesOf('{"none":null,"huge":9223372036854775808}'), [["huge", "9223372036854775808"]]);
});

Deno.test("what JMS properties cannot hold is refused", () => {
  for (const json of ["{", "[]", "1", '{"a":{}}', '{"":1}', `{"a":"${"x".repeat(40_000)}"}`]) {
    assert.throws(() => propertiesOf(json), { code: "invalid_value", message: /^The headers / });
  }
});
