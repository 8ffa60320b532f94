import assert from "node:assert/strict";
import { isDestinationName, oneNamePart, selectorLiteral } from "./names.ts";

Deno.test("a name is one destination", () => {
  assert.deepEqual(["a.>", "a::b", "a,b", "a?x=1", "queue://a", " a", ""].filter(isDestinationName), ["a.>", "a::b"]);
});

Deno.test("a caller's value cannot widen a name or a selector", () => {
  assert.equal(oneNamePart("north-1", "plant."), "north-1");
  for (const value of [">", "*", "#", "a.b", "a::b", ""]) {
    assert.throws(() => oneNamePart(value, "plant."), /only letters/);
  }
  assert.equal(selectorLiteral("x' OR 'a' = 'a", "line = '"), "x'' OR ''a'' = ''a");
  assert.equal(selectorLiteral("-2.5", "line = 'it''s' AND size > "), "-2.5");
  assert.throws(() => selectorLiteral("1 OR TRUE", "size > "), /must be a number/);
  assert.throws(() => selectorLiteral("%", "line LIKE 'n"), /LIKE/);
  assert.equal(selectorLiteral("5%", "line LIKE 'n%' AND rate = '"), "5%");
});
