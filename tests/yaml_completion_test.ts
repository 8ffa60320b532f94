import assert from "node:assert/strict";
import { type Schema, suggestionsAt } from "../console/editor/yaml_completion.ts";
import { projectSchema } from "../services/project/json_schema.ts";

Deno.test("the editor completes what the project's schema allows at the cursor", () => {
  const schema = projectSchema() as Schema;
  const at = (text: string) => suggestionsAt(schema, ...text.split("|") as [string, string]).map(({ label }) => label);
  const steps = "transformation: t\nsteps:\n";
  assert.ok(at(`${steps}  - name: a\n    type: |\n`).includes("mqtt-consumer"));
  assert.deepEqual(at(`${steps}  - name: a\n    |\n    type: filter\n`).sort(), ["from", "where"]);
  assert.deepEqual(at(`${steps}  - { name: a, type: filter, from: b, | }\n`), ["where"]);
  assert.ok(at(`${steps}services:\n  - streaming:\n      |`).includes("retain"));
  assert.ok(at("job: j\nentries:\n  - type: |").includes("shell"));
  assert.ok(at("connections:\n  a:\n    type: postgres\n    |").includes("url"));
  assert.deepEqual(at(`${steps}# |`), []);
});
