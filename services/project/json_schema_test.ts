import assert from "node:assert/strict";
import { join } from "node:path";
import { Ajv } from "ajv";
import { parse } from "yaml";
import { ENTRY_TYPES } from "../../steps/entries/mod.ts";
import { ROOT } from "../../tests/support/project.ts";
import { findDefinitionFiles } from "./files.ts";
import { projectSchema } from "./json_schema.ts";
import { ALL_STEP_TYPES } from "./all_step_types.ts";

const ajv = new Ajv({ strictTypes: false, keywords: ["enumDescriptions"], code: { optimize: false } });
const validate = ajv.compile(projectSchema());
const accepts = (file: unknown) =>
  assert.ok(validate(file), `${ajv.errorsText(validate.errors)} in ${JSON.stringify(file)}`);
const refuses = (file: unknown) => assert.ok(!validate(file), JSON.stringify(file));

const withSteps = (...steps: unknown[]) => ({ transformation: "t", steps });
const withStep = (text: string) => withSteps({ name: "s", ...parse(text) });
const withService = (text: string) => ({
  ...withStep("type: stream-input"),
  services: [{ name: "s", step: "s", ...parse(text) }],
});
const examplesIn = (page: string) =>
  [...Deno.readTextFileSync(join(ROOT, page)).matchAll(/```yaml\n(.*?)```/gs)].map(([, text]) => parse(text));

for (
  const [page, types, fileOf] of [
    ["docs/steps.md", ALL_STEP_TYPES, withSteps],
    ["docs/entries.md", ENTRY_TYPES, (entry: unknown) => ({ job: "j", entries: [entry] })],
  ] as const
) {
  Deno.test(`every example in ${page} is valid, and is not once any of its options is misspelt`, () => {
    const examples = examplesIn(page);
    assert.equal(examples.length, types.length);
    for (const [example] of examples) {
      accepts(fileOf(example));
      for (const key of Object.keys(example)) refuses(fileOf({ ...example, [`${key}x`]: example[key] }));
    }
  });
}

Deno.test("the example projects are valid, as is every whole file in the manual", async () => {
  for (const folder of ["examples", "cli/starter"]) {
    const files = await findDefinitionFiles(join(ROOT, folder), []);
    assert.ok(files.length > 0);
    for (const file of files) accepts(parse(Deno.readTextFileSync(file)));
  }
  const pages = ["docs", "docs/brokers"].flatMap((folder) =>
    [...Deno.readDirSync(join(ROOT, folder))].filter(({ isFile }) => isFile).map(({ name }) => join(folder, name))
  );
  const whole = pages.flatMap(examplesIn).filter((file) => file?.transformation || file?.job || file?.connections);
  assert.ok(whole.length > 10);
  whole.forEach(accepts);
});

Deno.test("a variable stands for a number, a boolean or a choice, but not for a type", () => {
  accepts(withStep('{type: mqtt-consumer, url: "${U}", topics: [a], qos: "${Q}", batch: {rows: "${env:N}0"}}'));
  accepts(withStep('{type: parse-json, field: m, fields: {a: "${T}", b: {type: "${T}"}}}'));
  accepts(withService('{cache: "${C}", streaming: {retain: {rows: "${N}"}, durability: "${D}"}}'));
  accepts(parse('{broker: {port: "${P}"}, connections: {a: {type: postgres, url: "${env:U}"}}}'));
  refuses(withStep('type: "${T}"'));
  refuses(parse("broker: {port: many}"));
});

Deno.test("short forms, numbers for text and an empty samovar.yaml are valid", () => {
  accepts(withStep("{type: http-consumer, deduplicate: message}"));
  accepts({ ...withStep("{type: calculate, fields: {one: 1, on: true}}"), parameters: { A: null, B: { default: 1 } } });
  accepts(null);
});

Deno.test("mistakes are found at any depth", () => {
  [
    withStep("type: filter"),
    withStep("type: filtre"),
    withStep("{type: parse-json, field: m, fields: {a: intger}}"),
    withStep("{type: parse-json, field: m, fields: {a: {type: string, pth: a}}}"),
    withStep("{type: service-input, sql: s, window: {mode: time, size: 1m, evry: 1s}}"),
    withService("streaming: {retain: {row: 1}}"),
    withService("acess: [a]"),
    parse("timezone: UTC"),
    parse("limits: {queryTme: 1s}"),
    parse("connections: {a: {type: postgres, url: u, usr: me}}"),
    parse("{job: j, entrys: []}"),
  ].forEach(refuses);
});
