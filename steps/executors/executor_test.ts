import assert from "node:assert/strict";
import * as fc from "fast-check";
import { type Batch, batchOf, rowsOf, splitBatch } from "../../engine/batch.ts";
import type { RunEvent } from "../../engine/events.ts";
import { RunControl } from "../../engine/runner/context.ts";
import type { PrepareContext, StepIo } from "../../engine/step.ts";
import type { Field } from "../../engine/types.ts";
import { checkPaths } from "../../services/check.ts";
import { ProjectLauncher } from "../../services/launcher.ts";
import { runOnce } from "../../services/run_once.ts";
import { runRecorded } from "../../services/run_recorded.ts";
import { openHost } from "../../tests/support/host.ts";
import { ManualClock, settle } from "../../tests/support/manual_clock.ts";
import { grid, openProject } from "../../tests/support/transformation.ts";
import { groupingOf } from "./groups.ts";

const rows = grid("rows", { k: "string", v: "integer" }, [["a", 1], ["a", 2], [null, 4], ["b", 8]]);
const each = (more = {}) => ({ name: "each", type: "transformation-executor", file: "child.yaml", ...more });
const port = (name: string) => ({
  name: `of_${name}`,
  type: "filter",
  where: "TRUE",
  from: { step: "each", port: name },
});
const handed = { name: "in", type: "rows-from-result" }, result = { name: "out", type: "rows-to-result" };
const got = (fields: object) => ({ name: "got", type: "get-variables", fields });
const file = (steps: object[], parameters = {}) => ({ transformation: "t", parameters, steps });
const open = (files: Record<string, object>) =>
  openProject(Object.fromEntries(Object.entries(files).map(([name, value]) => [name, JSON.stringify(value)])));

async function outputs(opened: Awaited<ReturnType<typeof open>>, options = {}) {
  const compiled = await opened.compile(), found: Record<string, unknown[][]> = {};
  const sinks = new Map(compiled.steps.map(({ name }) => {
    found[name] = [];
    return [name, (batch: Batch) => void found[name].push(...rowsOf(batch))];
  }));
  await runRecorded(compiled, { clock: new ManualClock(), log() {}, listener() {}, user: "u", sinks, ...options });
  return found;
}

async function run(files: Record<string, object>, options = {}) {
  await using opened = await open(files);
  return await outputs(opened, options);
}

async function problems(files: Record<string, object>) {
  await using opened = await open(files);
  return (await checkPaths([opened.project.directory])).problems.map(opened.describe).join("\n");
}

const KEY: Field[] = [{ name: "k", type: "string" }];
const groups = (option: object, input: unknown, clock?: ManualClock) =>
  groupingOf(option, { input: KEY } as unknown as PrepareContext)({ input, clock } as unknown as StepIo);
const keysOf = (group: readonly Batch[]) => group.flatMap(rowsOf).flat();

Deno.test("groups do not depend on how rows are batched", async () => {
  const small = fc.integer({ min: 1, max: 5 });
  await fc.assert(
    fc.asyncProperty(fc.array(fc.constantFrom("a", "b", "", null)), small, small, async (keys, size, count) => {
      const cut = async (option: object) =>
        (await Array.fromAsync(groups(option, splitBatch(batchOf(KEY, keys.map((k) => [k])), size)))).map(keysOf);
      const slowly = (begins: (i: number) => boolean) =>
        keys.reduce(
          (all, k, i) => (i === 0 || begins(i) ? all.push([k]) : all.at(-1)!.push(k), all),
          [] as unknown[][],
        );
      assert.deepEqual(await cut({ field: "k" }), slowly((i) => keys[i] !== keys[i - 1]));
      assert.deepEqual(await cut({ rows: count }), slowly((i) => i % count === 0));
      assert.deepEqual(await cut({ rows: 0 }), slowly(() => false));
    }),
    { seed: 6 },
  );
});

Deno.test("a time group closes on its timer, with no further row", async () => {
  const clock = new ManualClock(), { readable, writable } = new TransformStream(), writer = writable.getWriter();
  const seen: unknown[][] = [];
  const reading = (async () => {
    for await (const group of groups({ time: 1000 }, readable, clock)) seen.push(keysOf(group));
  })();
  for (const key of ["a", "b"]) {
    writer.write(batchOf(KEY, [[key]]));
    await clock.advance(400);
  }
  assert.deepEqual(seen, []);
  await clock.advance(200);
  assert.deepEqual(seen, [["a", "b"]]);
  writer.write(batchOf(KEY, [["c"]]));
  writer.close();
  await reading;
  assert.deepEqual(seen, [["a", "b"], ["c"]]);
});

Deno.test("each run has its own parameters, in text and in SQL, and copies keep the order", async () => {
  const found = await run({
    "main.yaml": file([
      rows,
      each({ copies: 3, parameters: { K: { field: "k" }, V: { field: "v" } } }),
      port("rows"),
      port("input"),
    ]),
    "child.yaml": file([got({ k: "${K}", text: "<%%K%%>" }), {
      name: "c",
      type: "calculate",
      fields: { twice: "${V} * 2" },
    }, result], { K: {}, V: {} }),
  });
  assert.deepEqual(found.of_rows, [["a", "<a>", 2], ["a", "<a>", 4], [null, "<>", 8], ["b", "<b>", 16]]);
  assert.deepEqual(found.of_input, rows.rows);
});

Deno.test("a child inherits variables unless told not to, and a value from data is never expanded", async () => {
  const files = (inheritVariables: boolean) => ({
    "main.yaml": file([
      grid("rows", { k: "string" }, [["$${DAY}"]]),
      each({ inheritVariables, parameters: { K: { field: "k" } } }),
      port("rows"),
    ], { DAY: { default: "tue" } }),
    "child.yaml": file([got({ day: "${DAY}", k: "${K}", me: "${Internal.Transformation.Filename.Name}" }), result], {
      DAY: { default: "mon" },
      K: {},
    }),
  });
  assert.deepEqual((await run(files(true))).of_rows, [["tue", "${DAY}", "child.yaml"]]);
  assert.deepEqual((await run(files(false))).of_rows, [["mon", "${DAY}", "child.yaml"]]);
});

Deno.test("a child's writer replaces its file, lists it, and keeps a field's value inside its folder", async () => {
  await using opened = await open({
    "main.yaml": file([
      grid("rows", { k: "string", v: "integer" }, [["a", 1], ["a", 2], ["../up", 3]]),
      each({ parameters: { K: { field: "k" } } }),
      port("files"),
    ]),
    "child.yaml": file([handed, { name: "w", type: "csv-output", file: "${OUT}" }], {
      K: {},
      OUT: { default: "out/${K}.csv" },
    }),
  });
  const found = await outputs(opened), path = `${opened.project.directory}/out/a.csv`;
  assert.deepEqual(found.of_files, [[path], [path]]);
  assert.match(await Deno.readTextFile(path), /^k,v\r?\na,2\r?\n$/);
  assert.deepEqual(found.each.map((row) => row[1]), [true, true, false]);
  assert.match(String(found.each[2][12]), /must be a plain name/);
  assert.equal((await opened.compile()).steps[1].writes, true);
});

Deno.test("a field may name a whole file, whose fields must then be declared", async () => {
  const files = (more: object) => ({
    "main.yaml": JSON.stringify(
      file([
        grid("rows", { f: "string" }, [["in/a.csv"]]),
        each({ parameters: { F: { field: "f" } }, ...more }),
        port("rows"),
      ]),
    ),
    "child.yaml": JSON.stringify(file([{ name: "r", type: "csv-input", file: "${F}" }, result], { F: {} })),
    "in/a.csv": "x,y\n1,2\n",
  });
  await using undeclared = await openProject(files({}));
  assert.match((await undeclared.problems()).join(), /declare them under "fields"/);
  await using declared = await openProject(files({ fields: { y: "integer" } }));
  assert.deepEqual((await outputs(declared)).of_rows, [[2]]);
  assert.deepEqual((await checkPaths([declared.project.directory])).problems, []);
});

Deno.test("a job runs for each group, and concurrent runs keep their variables apart", async () => {
  const found = await run({
    "main.yaml": file([rows, each({ type: "job-executor", copies: 4, fields: { v: "integer" } }), port("rows")]),
    "child.yaml": {
      job: "j",
      entries: ["set", "get"].map((name) => ({ name, type: "transformation", file: `${name}.yaml` })),
    },
    "set.yaml": file([handed, { name: "s", type: "set-variables", variables: { V: "v" } }]),
    "get.yaml": file([got({ v: "${V}" }), result]),
  });
  assert.deepEqual(found.of_rows, [[1], [2], [4], [8]]);
});

Deno.test("a failing child's log text is bounded and ends with the cause", async () => {
  const { each: [row] } = await run({
    "main.yaml": file([{ name: "rows", type: "generate-rows", count: 5000 }, each({ group: { rows: 0 } })]),
    "child.yaml": file([
      handed,
      { name: "say", type: "log" },
      { name: "last", type: "sort", by: ["row_number"] },
      { name: "stop", type: "abort", message: "the cause" },
    ]),
  });
  assert.deepEqual([row[1], row[2], row[11]], [false, 1, 1]);
  assert.match(String(row[12]), /the cause.*\n$/);
  assert.ok(String(row[12]).length <= 10_000);
});

Deno.test("recursion may end by itself; endless recursion fails the whole run, however it branches", async () => {
  const events: RunEvent[] = [], again = each({ file: "main.yaml", parameters: { N: { field: "n" } } });
  const less = [got({ n: { value: "${N}", type: "integer" } }), {
    name: "c",
    type: "calculate",
    fields: { n: "n - 1" },
  }];
  await run({
    "main.yaml": file([...less, { name: "f", type: "filter", where: "n > 0" }, again], { N: { default: 5 } }),
  }, {
    listener: (event: RunEvent) => events.push(event),
  });
  assert.equal(events.filter((event) => event.type === "ended" && event.outcome.status === "end").length, 5);
  await assert.rejects(
    run({ "main.yaml": file([rows, each()]), "child.yaml": file([rows, each({ file: "main.yaml", copies: 2 })]) }),
    /Endless recursion: \w+\.yaml runs \w+\.yaml runs \w+\.yaml/,
  );
});

Deno.test("a paused run starts no child, and can be stopped while paused", async () => {
  await using opened = await open({ "main.yaml": file([rows, each()]), "child.yaml": file([handed]) });
  const control = new RunControl(), stop = new AbortController(), events: string[] = [];
  const running = new ProjectLauncher(opened.project).launch(`${opened.project.directory}/main.yaml`, {
    control,
    signal: stop.signal,
    listener(event) {
      events.push(event.type === "ended" ? event.outcome.status : event.type);
      if (event.type === "ended") control.pause();
    },
  });
  while (!control.paused) await settle();
  await settle();
  stop.abort();
  const { success, error } = await running;
  assert.deepEqual([success, error], [false, undefined]);
  assert.deepEqual(events.filter((type) => type !== "paused"), ["started", "started", "end", "stop"]);
});

Deno.test("check sees a child through its parent, and allows only for variables that something provides", async () => {
  const child = (where: string) => ({
    "main.yaml": file([rows, each({ parameters: { V: { field: "v" } } })], { DAY: {} }),
    "child.yaml": file([handed, { name: "f", type: "filter", where }], { V: {} }),
  });
  assert.equal(await problems(child("v > ${V} AND k = ${DAY}")), "");
  assert.match(await problems(child("nope > ${V}")), /^child.yaml.*"nope"/);
  assert.match(await problems(child("v > ${NOPE}")), /^child.yaml.*Unknown variable "NOPE"/);
  assert.match(await problems({ ...child(""), "child.yaml": file([handed]) }), /^main.yaml.*has no parameter "V"/);
  const job = (name: string) => ({
    "job.yaml": {
      job: "j",
      entries: ["set", "get"].map((name) => ({ name, type: "transformation", file: `${name}.yaml` })),
    },
    "set.yaml": file([rows, { name: "s", type: "set-variables", variables: { V: "v" } }]),
    "get.yaml": file([{ name: "g", type: "generate-rows", count: `\${${name}}`, fields: {} }]),
  });
  assert.equal(await problems(job("V")), "");
  assert.match(await problems(job("W")), /Unknown variable "W"/);
});

Deno.test("an executor works in a service, where no query sees another's process variables", async () => {
  await using host = await openHost({
    "main.yaml": {
      ...file([rows, each({ group: { rows: 0 } }), port("rows")], { WHO: {} }),
      services: [{ name: "s", step: "of_rows" }],
    },
    "child.yaml": {
      ...file([
        got({ who: "${WHO}", seen: "${SEEN}" }),
        { name: "s", type: "set-variables", variables: { SEEN: "who" }, scope: "process" },
        result,
      ], { SEEN: {} }),
      transformation: "child",
    },
  });
  for (const WHO of ["a", "b"]) {
    assert.deepEqual(await host.rows("SELECT * FROM s", { parameters: { WHO } }), [[WHO, null]]);
  }
});

Deno.test("an executor works in a stream", async () => {
  const stop = new AbortController(), seen: unknown[] = [];
  await using opened = await open({
    "main.yaml": file([
      { name: "rows", type: "generate-rows", rate: 100 },
      each({ parameters: { N: { field: "row_number" } } }),
      port("rows"),
    ]),
    "child.yaml": file([got({ n: "#${N}" }), result], { N: {} }),
  });
  const print = (batch: Batch) => {
    if (seen.push(...rowsOf(batch).flat()) >= 3) stop.abort();
    return Promise.resolve();
  };
  await runOnce(await opened.compile(), {
    print: { step: "of_rows", begin() {}, rows: print },
    user: "u",
    log() {},
    listener() {},
    signal: stop.signal,
  });
  assert.deepEqual(seen.slice(0, 3), ["#1", "#2", "#3"]);
});
