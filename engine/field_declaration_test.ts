import assert from "node:assert/strict";
import { fieldDeclarations, typedFields } from "./field_declaration.ts";

Deno.test("short and long declarations become one list", () => {
  const at = { type: "timestamp", format: "epoch-seconds", path: "meta.ts" };
  assert.deepEqual(fieldDeclarations.parse({ z: "string", at }), [{ name: "z", type: "string" }, {
    name: "at",
    ...at,
  }]);
  assert.equal(typedFields.safeParse({ at }).success, false);
});

Deno.test("a bad declaration is reported at its option", () => {
  const cases = [
    [{ a: "strng" }, "a.type", /did you mean "string"/],
    [{ a: { type: "date", format: "QQ" } }, "a.format", /unknown letter Q/],
    [{ a: { type: "string", path: "a..b" } }, "a.path", /Cannot read the path/],
    [{}, "", /at least one field/],
  ];
  for (const [fields, path, message] of cases) {
    const [issue] = fieldDeclarations.safeParse(fields).error.issues;
    assert.equal(issue.path.join("."), path);
    assert.match(issue.message, message);
  }
});
