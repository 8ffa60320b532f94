import assert from "node:assert/strict";
import { join } from "node:path";
import { DatabaseSync } from "node:sqlite";
import { type Counters, type Run, type RunEvent, type RunOutcome, zeroCounters } from "../engine/events.ts";
import { openMart } from "./mod.ts";

const START = Date.parse("2026-03-28T23:30:05.250Z");

function runOf(name: string, more: Partial<Run> = {}): Run {
  const id = crypto.randomUUID();
  return {
    id,
    kind: "transformation",
    name,
    file: `/p/${name}.yaml`,
    revision: "a",
    user: "ann",
    startedAt: START,
    ...more,
  };
}

const started = (run: Run): RunEvent => ({ type: "started", run });
const ended = (run: Run, outcome: Partial<RunOutcome> = {}): RunEvent => ({
  type: "ended",
  run,
  outcome: { status: "end", endedAt: run.startedAt + 1500, steps: [], ...outcome },
});
const step = (counters: Partial<Counters>) => (
  { name: "s", type: "t", counters: { ...zeroCounters(), ...counters }, startMs: 0, endMs: 0, busyMs: 0 }
);

function folder() {
  const dataDirectory = Deno.makeTempDirSync();
  const file = join(dataDirectory, "mart.db");
  const open = () => openMart({ dataDirectory, timeZone: "Europe/Berlin", log: (_, line) => assert.fail(line) });
  return {
    file,
    open,
    async record(...events: RunEvent[]) {
      const mart = await open();
      events.forEach(mart.listener);
      await mart.close();
    },
    rows(sql: string) {
      using database = new DatabaseSync(file);
      return database.prepare(sql).all().map(Object.values);
    },
    [Symbol.dispose]: () => Deno.removeSync(dataDirectory, { recursive: true }),
  };
}

Deno.test("a run is recorded when it starts, and its row is completed when it ends", async () => {
  using mart = folder();
  const run = runOf("load");
  const facts = `SELECT execution_status, executing_user, execution_timestamp, duration, rows_input, rows_read,
    rows_written, rows_output, rows_rejected, errors, failed_step, error_text
    FROM fact_execution JOIN dim_execution USING (execution_tk)`;
  await mart.record(started(run));
  assert.deepEqual(mart.rows(facts), [[
    "start",
    "ann",
    "2026-03-28T23:30:05.250Z",
    null,
    0,
    0,
    0,
    0,
    0,
    0,
    null,
    null,
  ]]);

  const steps = [
    step({ input: 10, written: 10 }),
    step({ read: 10, written: 7, rejected: 3 }),
    step({ read: 7, output: 7 }),
  ];
  await mart.record(ended(run, { status: "error", steps, failure: { step: "save", message: "it's full" } }));
  assert.deepEqual(mart.rows(facts), [
    ["error", "ann", "2026-03-28T23:30:05.250Z", 1.5, 10, 10, 10, 7, 3, 1, "save", "it's full"],
  ]);
  assert.equal(Deno.statSync(mart.file).mode! & 0o077, 0);
});

Deno.test("dates and times are the project's, and dim_time has every second", async () => {
  using mart = folder();
  await mart.record(ended(runOf("load")));
  assert.deepEqual(mart.rows("SELECT d.* FROM fact_execution JOIN dim_date d ON date_tk = execution_date_tk"), [
    [20260329, "2026-03-29", "20260329", "202603", 2026, 1, "Q1", 3, "March", "MAR", 29, 88, 1, "Sunday", "SUN", 13],
  ]);
  assert.deepEqual(mart.rows("SELECT t.* FROM fact_execution JOIN dim_time t ON time_tk = execution_time_tk"), [
    [3005, "00:30:05", "00:30", "am", 0, 12, 30, 5],
  ]);
  const agreeing =
    `SELECT COUNT(DISTINCT hms) FROM dim_time WHERE hms = time(hour * 3600 + minute * 60 + second, 'unixepoch')
    AND ampm = strftime('%P', hms) AND hour12 = 0 + strftime('%I', hms) AND hm = strftime('%R', hms)`;
  assert.deepEqual(mart.rows(agreeing), [[86_400]]);
});

Deno.test("each run names its parent and its root", async () => {
  using mart = folder();
  const root = runOf("root"), middle = runOf("middle", { parent: root }), leaf = runOf("leaf", { parent: middle });
  await mart.record(...[root, middle, leaf].map(started));
  const lineage = `SELECT e.executor_name, p.executor_name AS p, r.executor_name AS r, parent_logchannel_id
    FROM fact_execution f JOIN dim_batch USING (batch_tk) JOIN dim_executor e USING (executor_tk)
    LEFT JOIN dim_executor p ON p.executor_tk = f.parent_executor_tk
    JOIN dim_executor r ON r.executor_tk = f.root_executor_tk ORDER BY batch_id`;
  assert.deepEqual(mart.rows(lineage), [
    ["root", null, "root", null],
    ["middle", "root", "root", root.id],
    ["leaf", "middle", "root", middle.id],
  ]);
});

Deno.test("a changed file is a new version, and a run keeps the version that it began with", async () => {
  using mart = folder();
  const runs = [..."aabba"].map((revision, i) => runOf("load", { revision, startedAt: START + i * 1000 }));
  await mart.record(...runs.map(started));
  await mart.record(ended(runs[2]), ended(runs[0]));
  const versions =
    `SELECT version, executor_revision, execution_timestamp >= date_from AND execution_timestamp < date_to
    FROM fact_execution JOIN dim_executor USING (executor_tk) ORDER BY execution_timestamp`;
  assert.deepEqual(mart.rows(versions), [[1, "a", 1], [1, "a", 1], [2, "b", 1], [2, "b", 1], [3, "a", 1]]);
  assert.deepEqual(mart.rows("SELECT COUNT(*) FROM dim_executor"), [[3]]);
});

Deno.test("a locked mart opens, and is written once the lock is gone, without holding up timers", async () => {
  using mart = folder();
  await mart.record();
  using other = new DatabaseSync(mart.file);
  other.exec("BEGIN IMMEDIATE");
  const opened = await mart.open();
  for (let i = 0; i < 250; i++) opened.listener(ended(runOf("load")));
  setTimeout(() => other.exec("COMMIT"), 50);
  await opened.close();
  assert.deepEqual(mart.rows("SELECT COUNT(*) FROM fact_execution"), [[250]]);
});

Deno.test("a mart from a newer version, or a file that is no database, is refused", async () => {
  using mart = folder();
  await mart.record();
  mart.rows("INSERT INTO kysely_migration VALUES ('999_future', '2030-01-01T00:00:00Z')");
  await assert.rejects(mart.open(), /mart\.db: a newer version of Samovar/);
  Deno.writeTextFileSync(mart.file, "not a database, though long enough to be taken for one");
  await assert.rejects(mart.open(), /mart\.db: file is not a database/);
});
