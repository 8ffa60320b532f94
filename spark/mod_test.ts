import assert from "node:assert/strict";
import { explainOnSpark } from "../services/project/spark.ts";
import { samovar, tempProject } from "../tests/support/project.ts";
import { compileSteps, openProject, withSteps } from "../tests/support/transformation.ts";
import { text } from "./sql_text.ts";
import { resultsOf } from "./stream.ts";

const GRID = "{name: grid, type: data-grid, fields: {s: string, n: integer}, rows: [[a, 1]]}";
const CHILD = withSteps("{name: batch, type: stream-input}");
const consumer = (more: string) => `{name: in, type: kafka-consumer, brokers: '127.0.0.1:1', topics: [t], ${more}}`;

async function problems(steps: string[], files = {}) {
  await using opened = await openProject({ "main.yaml": `${withSteps(...steps)}engine: spark\n`, ...files });
  return (await opened.problems()).join("\n");
}

Deno.test("what Spark cannot do exactly is refused by name", async () => {
  const refused = {
    "{name: x, type: sequence, field: k}": /main\.yaml:4:\d+: Step "x" cannot run on Spark: sequence steps/,
    "{name: x, type: calculate, fields: {r: random()}}": /it uses the function random\(\)/,
    "{name: x, type: calculate, fields: {r: 'sqrt(n::numeric)'}}": /the function sqrt\(decimal\)/,
    "{name: x, type: calculate, fields: {r: s REGEX s}}": /regex with an operand 2 that is not a constant/,
    "{name: x, type: calculate, fields: {r: \"date_to_str(now(), 'z')\"}}": /z in a mask/,
    "{name: x, type: split-to-rows, field: s, regex: true}": /its option "regex"/,
    "{name: x, type: group-by, aggregates: {m: mode() WITHIN GROUP (ORDER BY n)}}": /the aggregate mode\(integer\)/,
  };
  for (const [step, message] of Object.entries(refused)) assert.match(await problems([GRID, step]), message);
});

Deno.test("a stream needs Kafka, a child and a duration", async () => {
  const child = "child: {file: child.yaml, step: batch}", files = { "child.yaml": CHILD };
  assert.equal(await problems([consumer(child)], files), "");
  assert.match(await problems([consumer("start: latest")]), /it has no "child"/);
  assert.match(await problems([consumer(`${child}, batch: {rows: 10, duration: 0}`)], files), /by time only/);
  assert.match(
    await problems(["{name: in, type: mqtt-consumer, url: 'mqtt://127.0.0.1:1', topics: [t]}"]),
    /only kafka-consumer/,
  );
  assert.match(
    await problems([consumer(child)], { "child.yaml": `${CHILD}engine: spark` }),
    /runs where its consumer does/,
  );
});

Deno.test("names and text reach the SQL only as literals", async () => {
  assert.equal(text("it's \\ ${x}\n😀"), String.raw`'it\u0027s \u005c \u0024{x}\u000a\U0001f600'`);
  const step = { name: "x\nDROP", type: "calculate", fields: { "`; DROP": "s || '''; --'" } };
  const sql = await explainOnSpark(await compileSteps(GRID, step));
  assert.match(sql, /concat\(c0, '\\u0027; --'\)/);
  assert.doesNotMatch(sql.replace(/^--.*/gm, ""), /DROP/);
});

Deno.test("--explain needs no Spark and shows no secret, and a run says that Spark is missing", async () => {
  using project = tempProject({
    "samovar.yaml": { connections: { big: { type: "spark", submit: "no-such-submit" } } },
    "t.yaml": withSteps(GRID, `{name: x, type: filter, where: "s = '\${env:WORD}'"}`),
  });
  const run = (...more: string[]) => samovar(["run", project.path("t.yaml"), ...more], { WORD: "it's-$ecret" });
  const [explained, missing, local] = await Promise.all([
    run("--engine", "spark", "--explain"),
    run("--engine", "spark"),
    run("--explain"),
  ]);
  assert.deepEqual([explained.code, missing.code, local.code], [0, 1, 2]);
  assert.match(explained.stdout, /-- Step "x"[^]*SELECT/);
  assert.doesNotMatch(explained.stdout, /ecret/);
  assert.match(missing.stderr, /there is no program "no-such-submit"\. Install Spark/);
});

Deno.test("only whole results of the present application count, and each once", async () => {
  async function* records(...keys: string[]) {
    for (const key of keys) yield { key, value: new TextEncoder().encode(`<${key}>`) };
  }
  const written = records("old 7 more", "new 0 more", "old 8 last", "new 0 more", "new 1 last", "new 2 more");
  assert.deepEqual(await Array.fromAsync(resultsOf(written, "new")), ["<new 0 more><new 1 last>"]);
  await assert.rejects(Array.fromAsync(resultsOf(records("new 0 last", "new 2 last"), "new")), /lost part/);
});
