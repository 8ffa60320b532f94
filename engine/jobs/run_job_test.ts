import assert from "node:assert/strict";
import { checkPaths } from "../../services/check.ts";
import { giving, jobFolder, runEntries } from "../../tests/support/job.ts";
import { ManualClock } from "../../tests/support/manual_clock.ts";
import { until } from "../../tests/support/project.ts";
import { RunControl } from "../runner/context.ts";

const ok = (name: string, after?: unknown) => ({ name, type: "success", after });
const bad = (name: string, after?: unknown) => ({ name, type: "abort", message: `${name} broke`, after });
const failure = (entry: string) => ({ entry, on: "failure" });
const always = (entry: string) => ({ entry, on: "always" });

const FLOWS: [what: string, entries: object[], ran: string, success: boolean][] = [
  ["a failure ends its branch", [ok("a"), bad("b"), ok("c")], "a b", false],
  ["a failure hop takes the failure up", [bad("a"), ok("b"), ok("c", failure("a"))], "a c", true],
  ["so does an always hop", [bad("a"), ok("b", always("a"))], "a b", true],
  ["a later success hides no failure", [ok("a"), bad("b"), ok("c", "a"), ok("d"), ok("e")], "a b c d e", false],
  ["a join runs once", [ok("a"), ok("b"), ok("c"), ok("d", "a"), ok("e", ["c", "d"])], "a b d c e", true],
  ["a join needs every branch", [ok("a"), bad("b", []), ok("c"), ok("d", ["a", "c"])], "a b", false],
  [
    "even if the failure is handled",
    [ok("a"), bad("b", []), ok("c", failure("b")), ok("d", ["a", "b"])],
    "a b c",
    true,
  ],
  ["alternatives meet after a failure", [bad("a"), ok("b"), ok("c", failure("a")), ok("d", ["b", "c"])], "a c d", true],
  ["and after a success", [ok("a"), ok("b"), ok("c", failure("a")), ok("d", ["b", "c"])], "a b d", true],
  ["one handler serves a chain", [bad("a"), ok("b"), ok("c", [failure("a"), failure("b")])], "a c", true],
  ["and runs once for two", [bad("a"), bad("b", []), ok("c", [failure("a"), failure("b")])], "a b c", true],
  ["a loop is bounded", [{ ...bad("a", "b"), maxRuns: 2 }, ok("b", failure("a"))], "a b a b", false],
];
for (const [what, entries, ran, success] of FLOWS) {
  Deno.test(what, async () => {
    const result = await runEntries(entries);
    assert.deepEqual([result.ran.toSorted(), result.success], [ran.split(" ").sort(), success], result.why);
  });
}

Deno.test("a loop goes round until its question is answered, and what follows it waits", async () => {
  const { ran, success } = await runEntries([
    ok("start"),
    { name: "there", type: "file-exists", path: "flag", after: ["start", "make"] },
    { name: "make", type: "create-file", path: "flag", after: failure("there") },
    ok("other", "start"),
    ok("end", ["there", "other"]),
  ]);
  assert.deepEqual([ran.filter((name) => name !== "other"), success], [
    ["start", "there", "make", "there", "end"],
    true,
  ]);
});

Deno.test("branches run at once, a pause holds the next entry, and a stop follows no hop", async () => {
  const wait = (name: string) => ({ name, type: "delay", duration: "1m", after: [] });
  using folder = jobFolder([
    wait("a"),
    wait("b"),
    ok("c", ["a", "b"]),
    { ...wait("d"), after: "c" },
    ok("e", always("d")),
  ]);
  const clock = new ManualClock(), control = new RunControl(), stop = new AbortController(), seen: string[] = [];
  const log = (_: string, line: string) => seen.push(line);
  const running = folder.run({ clock, control, signal: stop.signal, log });
  await until("both", () => seen.length === 2);
  control.pause();
  await clock.advance(60_000);
  assert.equal(seen.length, 2);
  control.resume();
  await until("d", () => seen.includes("d: Starting"));
  stop.abort();
  const { ran, success, error } = await running;
  assert.deepEqual([ran, success, error], [["a", "b", "c", "d"], false, undefined]);
});

Deno.test("forEachRow gives each row's fields as values, and stops at a failure", async () => {
  const { logged, why } = await runEntries([
    { name: "items", type: "transformation", file: "items.yaml" },
    { name: "some", type: "evaluate", condition: "result_rows = 4" },
    { name: "each", type: "job", file: "one.yaml", forEachRow: true, parameters: { X: { field: "item" } } },
  ], {
    "items.yaml": giving("it's", "$${env:HOME}", "last", "never"),
    "one.yaml": {
      job: "one",
      parameters: { X: {} },
      entries: [
        { name: "say", type: "log", message: "${X}=${item}" },
        { name: "more", type: "evaluate", condition: "'${X}' <> 'last'" },
      ],
    },
  });
  assert.deepEqual(logged.slice(0, 3), ["say: it's=it's", "say: ${env:HOME}=${env:HOME}", "say: last=last"]);
  assert.match(why, /Entry "each" failed: .*Entry "more" failed/);
});

Deno.test("check finds faults in hops, options and files, and allows for variables that a run sets", async () => {
  using folder = jobFolder([
    { name: "set", type: "set-variables", variables: { WAIT: "1s" } },
    { name: "wait", type: "delay", duration: "${WAIT}" },
    { name: "a", type: "log", message: "${NOPE}", after: "wiat" },
    { name: "b", type: "transformation", file: "gone.yaml" },
    { name: "c", type: "job", file: "items.yaml" },
    { name: "d", type: "transformation", file: "items.yaml", parameters: { X: "1" } },
    { name: "e", type: "sql", connection: "erp", sql: "SELECT 1" },
    { name: "f", type: "evaluate", condition: "rows >" },
    { name: "g", type: "shel" },
  ], { "items.yaml": giving(), "late.yaml": { job: "late", schedule: "0 25 * * *", entries: [ok("a")] } });
  const { problems } = await checkPaths([folder.directory]);
  const expected = [
    /mean "wait"/,
    /"NOPE"/,
    /no file "gone/,
    /runs a job/,
    /parameter "X"/,
    /"erp"/,
    /./,
    /"shell"/,
    /sched/,
  ];
  assert.equal(problems.length, expected.length, problems.join("\n"));
  problems.forEach(({ message, place }, i) => (assert.match(message, expected[i]), assert.ok(place?.file)));
});
