import assert from "node:assert/strict";
import { parse } from "yaml";
import { openProject } from "../../tests/support/transformation.ts";
import { ALL_STEP_TYPES } from "./project.ts";
import { STEP_REFERENCE_FILE, stepReference } from "./step_reference.ts";

Deno.test("docs/steps.md matches the declarations (run `deno task docs`)", async () => {
  assert.equal(await Deno.readTextFile(STEP_REFERENCE_FILE), stepReference(ALL_STEP_TYPES));
});

for (const { type, example, input } of ALL_STEP_TYPES) {
  Deno.test(`the example of ${type} compiles`, async () => {
    const [step] = [parse(example)].flat();
    assert.equal(step.type, type);
    const fields = type.startsWith("parse-")
      ? { message: "string", topic: "string" }
      : { device: "string", temp: "number", message: "string", topic: "string" };
    const above = input === "none" ? [] : [{ name: "above", type: "data-grid", fields, rows: [] }];
    const child = step.child &&
      { [step.child.file]: `transformation: child\nsteps: [{name: ${step.child.step}, type: stream-input}]` };
    await using opened = await openProject({
      "samovar.yaml": "connections: { plant: { type: mqtt, url: 'mqtt://127.0.0.1:1' } }",
      "main.yaml": JSON.stringify({ transformation: "example", steps: [...above, step] }),
      ...child,
    });
    assert.equal((await opened.compile()).steps.at(-1)?.type, type);
  });
}
