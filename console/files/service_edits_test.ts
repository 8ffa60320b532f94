import assert from "node:assert/strict";
import { readServices, withoutService, withService } from "./service_edits.ts";

const HEAD = `# Sales.
transformation:   sales   # oddly spaced
steps:
- {name: a, type: data-grid, rows: [[12345678901234567890, 1.50]]}
`;
const TEXT = `${HEAD}services:
  - name: first # the old one
    step: a
    # Slow to make.
    cache: { duration: 1h } # or longer
  # For the night shift.
  - name: second
    step: a
# The end.
`;

Deno.test("an edit of a service keeps the comments, and all that is around it", () => {
  const [first] = readServices(TEXT).services;
  const edited = withService(TEXT, { ...first, name: "renamed", cache: { duration: "2h" } }, "first");
  assert.equal(edited.replace("\n\n", "\n"), TEXT.replace("first", "renamed").replace("1h", "2h"));
});

Deno.test("a service is added with its parameters, and removed", () => {
  const service = { name: "a: #1", step: "a", parameterPushdown: [{ field: "n", parameter: "N" }] };
  const added = withService(HEAD.trimEnd(), service);
  assert.ok(added.startsWith(HEAD));
  assert.deepEqual(readServices(added), { services: [service], parameters: ["N"] });
  assert.deepEqual(readServices(withoutService(added, service.name)).services, []);
  assert.match(withoutService(TEXT, "first"), /# For the night shift\.\n {2}- name: second\n[^]*# The end/);
});

Deno.test("a file that is written as JSON can be edited too", () => {
  const text = withService('{"transformation": "t", "steps": []}', { name: "s", step: "a" });
  assert.deepEqual(readServices(text).services, [{ name: "s", step: "a" }]);
});
