import assert from "node:assert/strict";
import { existsSync } from "node:fs";
import { DatabaseSync } from "node:sqlite";
import { parse } from "yaml";
import { checkPaths } from "../../services/check.ts";
import { ENTRY_REFERENCE_FILE, entryReference } from "../../services/project/step_reference.ts";
import { giving, jobFolder, runEntries } from "../../tests/support/job.ts";
import { until } from "../../tests/support/project.ts";
import { ENTRY_TYPES } from "./mod.ts";

const named = (...entries: object[]) => entries.map((entry, i) => ({ name: `e${i}`, ...entry }));
const SQLITE = { "samovar.yaml": { connections: { erp: { type: "sqlite", file: "erp.db" } } } };

Deno.test("docs/entries.md matches the declarations (run `deno task docs`), whose examples pass check", async () => {
  assert.equal(await Deno.readTextFile(ENTRY_REFERENCE_FILE), entryReference());
  const parameters = { DAY: {} };
  using folder = jobFolder(ENTRY_TYPES.map(({ example }) => parse(example)), {
    ...SQLITE,
    "load.yaml": { ...giving(), parameters },
    "report.yaml": { job: "report", parameters, entries: named({ type: "success" }) },
  }, parameters);
  assert.deepEqual((await checkPaths([folder.directory])).problems, []);
});

Deno.test("files and folders are created, copied, moved and deleted", async () => {
  using folder = jobFolder(
    named(
      { type: "create-folder", path: "empty/inside" },
      { type: "create-file", path: "in/a.csv", content: "a" },
      { type: "create-file", path: "in/a.csv", content: "b", ifExists: "append" },
      { type: "copy", from: "in", to: "backup" },
      { type: "move", from: "in", pattern: "*.csv", to: "done" },
      { type: "copy", from: "done/a.csv", to: "empty" },
      { type: "delete", path: "backup", pattern: "*.txt" },
      { type: "delete", path: "in", recursive: true },
      { type: "delete", path: "never-there" },
      { type: "copy", from: "job.yaml", to: "done/a.csv" },
    ),
    { "in/b.txt": "b" },
  );
  assert.match((await folder.run()).why, /"e9" failed.*overwrite/);
  assert.deepEqual(["backup/a.csv", "done/a.csv", "empty/a.csv"].map(folder.read), ["ab", "ab", "ab"]);
  assert.deepEqual(["in", "backup/b.txt"].map(folder.path).map(existsSync), [false, false]);
});

Deno.test("no empty variable, dots or value from data makes a delete take a folder above", async () => {
  const paths = [
    "out/${DAY}",
    "out/%%DAY%%",
    "${DAY}out",
    "${JOINED}",
    "${JOINED}/kept",
    "out/${UP}",
    "out/x/${item}",
    "${HERE}",
  ];
  for (const options of [...paths.map((path) => ({ path, recursive: true })), { path: "out", pattern: "${DAY}*" }]) {
    using folder = jobFolder(
      named(
        {
          type: "set-variables",
          variables: { JOINED: "out/${DAY}", UP: "x/..", HERE: "${Internal.Job.Filename.Directory}" },
        },
        { type: "transformation", file: "items.yaml" },
        { type: "delete", forEachRow: true, ...options },
      ),
      { "out/kept": "", "out/x/y": "", "items.yaml": giving("../kept") },
      { DAY: {} },
    );
    assert.match((await folder.run()).why, /"e2" failed.*(nothing was removed|plain name)/, JSON.stringify(options));
    assert.ok(existsSync(folder.path("out/kept")));
  }
});

Deno.test("sql binds values, and a failure undoes the entry's statements", async () => {
  using folder = jobFolder(
    named(
      { type: "sql", connection: "erp", sql: "CREATE TABLE t (v TEXT)" },
      { type: "transformation", file: "items.yaml" },
      { type: "sql", connection: "erp", sql: "INSERT INTO t VALUES ('${item}')", forEachRow: true },
      { type: "sql", connection: "erp", sql: "DELETE FROM t; DELETE FROM missing" },
    ),
    { ...SQLITE, "items.yaml": giving("O'Brien", "x'); --") },
  );
  assert.match((await folder.run()).why, /"e3" failed.*missing/);
  using database = new DatabaseSync(folder.path("erp.db"));
  assert.deepEqual(database.prepare("SELECT v FROM t").all().map(({ v }) => v), ["O'Brien", "x'); --"]);
});

Deno.test("http sends, saves, and fails on a refusal", async () => {
  await using server = Deno.serve({ hostname: "127.0.0.1", port: 0, onListen() {} }, async (request) => {
    const { pathname } = new URL(request.url);
    return new Response(`${pathname} ${await request.text()}`, { status: pathname === "/no" ? 404 : 200 });
  });
  const url = `http://127.0.0.1:${server.addr.port}`;
  using folder = jobFolder(
    named(
      { type: "transformation", file: "items.yaml" },
      {
        type: "http",
        method: "PUT",
        url: `${url}/\${item}`,
        body: '{"a": "${item}"}',
        saveAs: "got",
        forEachRow: true,
      },
      { type: "http", url: `${url}/no` },
    ),
    { "items.yaml": giving('a/"b') },
  );
  assert.match((await folder.run()).why, /"e2" failed.*404/);
  assert.equal(folder.read("got"), '/a%2F%22b {"a": "a/\\u0022b"}');
});

Deno.test("a value is never shell text, and output and the exit status are told", async () => {
  const value = "a b; echo $(echo ran) '\"";
  const { logged, why, exitStatus } = await runEntries(
    named(
      { type: "shell", command: ["printf", "[%s]", "${V}"] },
      { type: "shell", script: 'echo "${V}" "${Internal.Job.Name}" "$W"', env: { W: "w" } },
      { type: "shell", script: "echo oops >&2; exit 3" },
    ),
    {},
    { V: { default: value } },
  );
  assert.deepEqual(logged.slice(0, 3), [`e0: [${value}]`, `e1: ${value} job w`, "e2: oops"]);
  assert.match(why, /exited with 3: oops/);
  assert.equal(exitStatus, 3);
});

Deno.test("a stop or a time-out ends the program's children too", async () => {
  using folder = jobFolder(named({ type: "shell", script: "sleep 60 & echo $! > pid; wait" }));
  const stop = new AbortController(), running = folder.run({ signal: stop.signal });
  await until("the child", () => folder.read("pid"));
  stop.abort();
  assert.equal((await running).success, false);
  const state = () => new Deno.Command("ps", { args: ["-o", "stat=", folder.read("pid").trim()] }).outputSync().stdout;
  await until("its end", () => /^(Z|$)/.test(new TextDecoder().decode(state()).trim()));
  const { why } = await runEntries(named({ type: "shell", command: ["sleep", "60"], timeout: "20ms" }));
  assert.match(why, /did not end within 20ms/);
});
