import assert from "node:assert/strict";
import { expandVariables } from "./variables.ts";

Deno.test("an escape sees the text before it with earlier values escaped", () => {
  const seen: string[] = [];
  const escape = (value: string, before: string) => (seen.push(before), encodeURIComponent(value));
  assert.equal(expandVariables("$${/${A}/${B}.", () => "?${A}", () => escape), "${/%3F%24%7BA%7D/%3F%24%7BA%7D.");
  assert.deepEqual(seen, ["${/", "${/%3F%24%7BA%7D/"]);
});
