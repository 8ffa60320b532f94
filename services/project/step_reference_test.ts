import assert from "node:assert/strict";
import { join } from "node:path";
import { parse } from "yaml";
import { compileTransformation, FieldsUnknown } from "../../engine/runner/compile.ts";
import { openProject } from "../../tests/support/transformation.ts";
import { ALL_STEP_TYPES } from "./all_step_types.ts";
import { STEP_REFERENCE_FILE, stepReference } from "./step_reference.ts";

Deno.test("docs/steps.md matches the declarations (run `deno task docs`)", async () => {
  assert.equal(await Deno.readTextFile(STEP_REFERENCE_FILE), stepReference(ALL_STEP_TYPES));
});

/** The steps that an example may name, besides the one above it. */
const NAMED_STEPS = {
  readings: { device: "string", temp: "number" },
  devices: { device: "string", site: "string" },
};

function connectionFor(stepType: string) {
  if (stepType.startsWith("mqtt")) return { type: "mqtt", url: "mqtt://127.0.0.1:1" };
  if (stepType.startsWith("mongodb")) return { type: "mongodb", url: "mongodb://127.0.0.1:1/example" };
  return { type: "postgres", url: "postgres://127.0.0.1:1/example" };
}

for (const { type, example, input } of ALL_STEP_TYPES) {
  Deno.test(`the example of ${type} compiles, as far as it can without looking at its source`, async () => {
    const [step] = [parse(example)].flat();
    assert.equal(step.type, type);
    const fields = type.startsWith("parse-")
      ? { message: "string", topic: "string" }
      : { device: "string", temp: "number", message: "string", topic: "string" };
    const above = Object.entries(input === "none" ? {} : { ...NAMED_STEPS, above: fields })
      .filter(([name]) => name !== step.name)
      .map(([name, fields]) => ({ name, type: "data-grid", fields, rows: [] }));
    const child = step.child &&
      { [step.child.file]: `transformation: child\nsteps: [{name: ${step.child.step}, type: stream-input}]` };
    await using opened = await openProject({
      "main.yaml": JSON.stringify({ transformation: "example", steps: [...above, step] }),
      ...child,
      "report.yaml": type === "job-executor"
        ? "job: child\nparameters: {DEVICE: {}}\nentries: [{name: done, type: success}]"
        : "transformation: child\nparameters: {DEVICE: {}}\nsteps: [{name: in, type: rows-from-result}]",
    });
    const { project } = opened;
    const environment = {
      stepTypes: () => ALL_STEP_TYPES,
      timeZone: "UTC",
      variable: (name: string) => example.includes(`\${${name}}`) ? "1" : undefined,
      connections: new Map([[step.connection, () => connectionFor(type)]]),
      offline: true,
      load: (file: string) => project.load(file),
    };
    try {
      const compiled = await compileTransformation(
        await project.loadTransformation(join(project.directory, "main.yaml")),
        environment,
      );
      assert.equal(compiled.steps.at(-1)?.type, type);
    } catch (error) {
      if (!(error instanceof FieldsUnknown)) throw error;
    }
  });
}
