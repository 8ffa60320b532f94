import assert from "node:assert/strict";
import { join } from "node:path";
import { openProject, withSteps } from "../../tests/support/transformation.ts";
import { isLoopback } from "./loopback.ts";
import { needsParent, Project } from "./project.ts";
import { watchProject } from "./watch.ts";

const GRID = "{name: grid, type: data-grid, fields: {temp: number}, rows: []}";
const ENDLESS = "{name: ticks, type: generate-rows, rate: 1, fields: {temp: 'CAST(1 AS DOUBLE PRECISION)'}}";
const consumer = (file: string) =>
  `{name: c, type: mqtt-consumer, url: 'mqtt://127.0.0.1:1', topics: [a], child: {file: ${file}, step: c}}`;

function assertMatches(actual: string[], expected: RegExp[]) {
  assert.equal(actual.length, expected.length, actual.join("\n"));
  expected.forEach((pattern, i) => assert.match(actual[i], pattern));
}

const MISTAKES: Record<string, [string, ...RegExp[]]> = {
  "independent problems": [
    withSteps(
      GRID,
      "{name: a, type: fliter}",
      "{name: b, type: filter, wher: x}",
      "{name: c, type: sort, from: grid, by: [tmp]}",
    ),
    /^main.yaml:4:21: Unknown step type "fliter"; did you mean "filter"/,
    /^main.yaml:5:5: The option "where" is missing/,
    /^main.yaml:5:29: Unknown option "wher"; did you mean "where"/,
    /^main.yaml:6:44: Unknown field "tmp"; did you mean "temp"/,
  ],
  "a field in a block of SQL": [
    withSteps(GRID, "name: f\n    type: filter\n    where: >\n      temp > 0\n      AND tmp < 9"),
    /^main.yaml:8:11: .*"tmp".*did you mean "temp"/,
  ],
  "wrong hops": [
    withSteps(GRID, "{name: a, type: log, from: gird}", "{name: b, type: log, from: {step: grid, port: rejects}}"),
    /:4:32: Unknown step "gird"; did you mean "grid"/,
    /:5:51: .*no port "rejects"; did you mean "rejected"/,
  ],
  "missing fields": [withSteps(GRID, "{name: c, type: calculate}"), /:4:5: The option "fields" is missing/],
  "a duplicate name": [withSteps(GRID, GRID), /:4:12: There is already a step named "grid"/],
  "a cycle": [withSteps("{name: a, type: log, from: b}", "{name: b, type: log}"), /cycle: "a" reads "b" reads "a"/],
  "a source with from": [withSteps(GRID, "{name: g, type: generate-rows, count: 1, from: grid}"), /:4:.*is a source/],
  "a first step that needs input": [withSteps("{name: a, type: log}"), /:3:5: .*needs input/],
  "a merge of other fields": [
    withSteps(GRID, "{name: g, type: generate-rows, count: 1}", "{name: m, type: log, from: [grid, g]}"),
    /:5:39: .*"temp" \(number\) in "grid" and "row_number" \(integer\) in "g"/,
  ],
  "a blocking step in a stream": [
    withSteps(ENDLESS, "{name: a, type: log}", "{name: s, type: sort, by: [temp]}"),
    /:5:.*move it to .*child/,
  ],
  "a finite step merged into a stream": [
    withSteps(GRID, ENDLESS, "{name: m, type: log, from: [ticks, grid]}"),
    /"grid" ends/,
  ],
  "a child that includes itself": [withSteps(consumer("main.yaml")), /:3:.*its own child/],
  "a missing child": [withSteps(consumer("nope.yaml")), /^main.yaml:3:.*no file "nope.yaml"/],
  "a child run alone": [withSteps("{name: a, type: stream-input}"), /reads the rows of a parent/],
  "bad cells": [
    withSteps("{name: g, type: data-grid, fields: {n: integer}, rows: [[x], [1, 2], [9223372036854775808]]}"),
    /:3:62: .*"x"/,
    /:3:66: .*one value per field/,
    /:3:75: /,
  ],
  "a misspelt type": [
    withSteps("{name: g, type: data-grid, fields: {n: intger}, rows: []}"),
    /:3:44: .*did you mean "integer"/,
  ],
  "an unknown variable": [
    withSteps(GRID, "{name: a, type: log, message: '${NOPE}'}"),
    /:4:35: Unknown variable "NOPE"/,
  ],
  "a service of no step": [withSteps(GRID) + "services: [{name: s, step: gri}]", /:4:28: Unknown step "gri"/],
  "a repeated key": ["transformation: a\ntransformation: b", /:2:1: .*given twice/],
  "bad syntax": ['transformation: a\nsteps: "hunter2\\q"', /^(?!.*hunter2)main.yaml:2:\d+: Invalid YAML/],
  "deep nesting": [`transformation: a\nsteps: ${"[".repeat(5000)}${"]".repeat(5000)}`, /nested/],
  "an alias inside its anchor": ["transformation: a\nsteps: &a [*a]", /nested/],
  "aliases that multiply": [
    "transformation: a\nk0: &k0 [x]\n" +
    Array.from({ length: 40 }, (_, i) => `k${i + 1}: &k${i + 1} [*k${i}, *k${i}]\n`).join(""),
    /aliases/,
  ],
};

for (const [name, [text, ...expected]] of Object.entries(MISTAKES)) {
  Deno.test(`the problem is named and placed: ${name}`, async () => {
    for (const saved of [text, `\uFEFF${text.replaceAll("\n", "\r\n")}`]) {
      await using opened = await openProject({ "main.yaml": saved });
      assertMatches(await opened.problems(), expected);
    }
  });
}

Deno.test("a project holds its own files, and lists the broken ones", async () => {
  const good = withSteps(GRID);
  await using opened = await openProject({
    "a.yaml": good,
    "sub/b.yml": good,
    ".hidden/c.yaml": good,
    "node_modules/d.yaml": good,
    "ci.yaml": "steps: [build]",
    "template.yaml": "a: {{ b }}: [",
    "job.yaml": "job: nightly",
    "typo.yaml": good.replace("transformation", "transformaton"),
  });
  const { project } = opened;
  assert.deepEqual(project.transformations.map(({ file }) => file.slice(project.directory.length)), [
    "/a.yaml",
    "/sub/b.yml",
  ]);
  assertMatches(project.problems.map(opened.describe), [
    /^job.yaml:1:1: .*"entries" is missing/,
    /^typo.yaml:1:1: .*did you mean/,
  ]);
});

Deno.test("parameters win over --var, which wins over the project, and children inherit", async () => {
  await using opened = await openProject({
    "samovar.yaml": "variables: { A: project, B: project, C: project, D: 007, E: project }",
    "main.yaml": withSteps(consumer("sub/child.yaml")) + "parameters: { A: {default: x}, B: {default: '${C}!'}, E: }",
    "sub/child.yaml": withSteps("{name: c, type: stream-input}") +
      "parameters: { B: {default: own}, F: {default: own} }",
  }, { variables: { A: "var", B: "var", C: "${D}" } });
  const compiled = await opened.compile({ A: "${B}" });
  const { prepared } = compiled.steps[0];
  assert.ok("endless" in prepared && prepared.endless.child);
  const child = prepared.endless.child.transformation;
  assert.deepEqual([..."ABCDEF"].map(compiled.variable), ["${B}", "${D}!", "${D}", "007", null, undefined]);
  assert.deepEqual([..."ABCDEF"].map(child.variable), ["${B}", "${D}!", "${D}", "007", null, "own"]);
  assert.equal(compiled.revisions.size, 2);
  assert.deepEqual([compiled, child].map(({ definition }) => needsParent(definition)), [false, true]);
  assertMatches(await opened.problems({ Z: "1" }), [/no parameter "Z"/]);
  assert.equal((await Project.around(child.definition.file)).directory, opened.project.directory);
});

Deno.test("an unset environment variable breaks only what uses its connection", async () => {
  await using opened = await openProject({
    "samovar.yaml": "connections:\n  far: { type: mqtt, url: '${env:SAMOVAR_TEST_UNSET}' }",
    "main.yaml": withSteps("{name: c, type: mqtt-consumer, connection: far, topics: [a]}"),
    "other.yaml": withSteps(GRID),
  });
  assert.deepEqual(opened.project.problems, []);
  assert.equal((await opened.project.compile(opened.project.transformations[1])).steps.length, 1);
  assertMatches(await opened.problems(), [/^samovar.yaml:2:\d+: .*"SAMOVAR_TEST_UNSET" is not set/]);
});

Deno.test("an error in SQL does not show a variable's value", async () => {
  await using opened = await openProject({
    "main.yaml": withSteps(GRID, "name: f\n    type: filter\n    where: temp > ${KEY}"),
  }, { variables: { KEY: "hunter2" } });
  assertMatches(await opened.problems(), [/^(?!.*hunter2)main.yaml:6:/]);
});

Deno.test("nothing compiles under broken settings", async () => {
  await using opened = await openProject({
    "samovar.yaml": "timeZone: Mars/Olympus\nbroker: { host: 0.0.0.0 }",
    "main.yaml": withSteps(GRID),
  });
  assert.equal(opened.project.settingsBroken, true);
  assertMatches(await opened.problems(), [/^samovar.yaml:1:11: .*time zone/, /^samovar.yaml:2:17: .*needs "users"/]);
});

Deno.test("only loopback addresses are loopback", () => {
  const hosts = ["127.0.0.1", "::1", "[0:0:0:0:0:0:0:1]", "localhost", "0.0.0.0", "::", "127.example.com", ""];
  assert.deepEqual(hosts.filter(isLoopback), hosts.slice(0, 4));
});

Deno.test("a watcher hears of a changed file", async () => {
  await using opened = await openProject({ "sub/a.yaml": "" });
  const controller = new AbortController();
  const changed = new Promise((resolve) =>
    watchProject(opened.project.directory, opened.project.directory, () => resolve(true), controller.signal)
  );
  await Deno.writeTextFile(join(opened.project.directory, "sub/a.yaml"), withSteps(GRID));
  assert.equal(await changed, true);
  controller.abort();
});
