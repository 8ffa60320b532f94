import assert from "node:assert/strict";
import { join } from "node:path";
import { rowsOf } from "../../engine/batch.ts";
import { type Run, zeroCounters } from "../../engine/events.ts";
import { startRun } from "../../engine/runner/recorded.ts";
import { toJson } from "../../engine/values/convert.ts";
import { Mart, type MartOptions } from "../../mart/mod.ts";
import { TABLES } from "../../mart/tables.ts";
import { Host } from "../../services/host.ts";
import { Project } from "../../services/project/project.ts";
import { ADMIN } from "./host.ts";
import { ManualClock } from "./manual_clock.ts";
import { basic, range, ROOT, samovar, serve, startSamovar, tempProject, until } from "./project.ts";

export const DAY = 86_400_000;
export const RUNS = `mart.fact_execution f JOIN mart.dim_execution x USING (execution_tk)
  JOIN mart.dim_executor e USING (executor_tk)`;

export const step = (name: string, counters = {}, more = {}) => (
  { name, type: "t", counters: { ...zeroCounters(), ...counters }, startMs: 0, endMs: 1, busyMs: 1, ...more }
);

/** A new schema each time, or without a URL the SQLite file. */
const sharedAt = (url?: string, schema = `Ops_${crypto.randomUUID().slice(0, 8)}`) =>
  url === undefined ? undefined : { name: "ops", schema, connection: () => ({ type: "postgres", url }) };

/** A mart on a clock of its own, with a host that queries it. */
export async function martRig(url?: string, options: Partial<MartOptions> = {}, files = {}) {
  const folder = tempProject(files), clock = new ManualClock(), logged: string[] = [];
  await clock.advance(Date.parse("2026-03-28T23:30:05.250Z") - clock.now());
  const log = (_: string, line: string) => void logged.push(line), dataDirectory = folder.directory;
  const logging = { interval: 10_000, steps: true, performance: true };
  const settings = { dataDirectory, timeZone: "Europe/Berlin", logging, clock, log, shared: sharedAt(url), ...options };
  const mart = new Mart(settings), { listener } = mart;
  const host = await Host.open({ project: await Project.open(dataDirectory), dataDirectory, log, listener, mart });
  return {
    ...folder,
    mart,
    host,
    clock,
    logged,
    settings,
    start(name: string, { parent, subject, ...more }: Partial<Run> = {}, to = mart) {
      const definition = { name, file: `/p/${name}.yaml`, revision: "a", ...more };
      return startRun({ definition }, { user: "ann", parent, subject, clock, listener: to.listener });
    },
    async rows(sql: string, request = {}, caller = ADMIN) {
      const { fields, batches } = await host.query({ sql, ...request }, caller);
      return (await Array.fromAsync(batches)).flatMap(rowsOf).map((row) =>
        row.map((v, i) => toJson(v, fields[i].type))
      );
    },
    async [Symbol.asyncDispose]() {
      await host.stop();
      await mart[Symbol.asyncDispose]();
      folder[Symbol.dispose]();
    },
  };
}

const settingsFor = (url?: string) => ({
  logging: { interval: "1s" },
  ...url &&
    { connections: { ops: { type: "postgres", url } }, mart: { connection: "ops", schema: sharedAt(url)!.schema } },
});

/** What must hold on both databases. */
export const MART_SCENARIOS: Record<string, (url?: string) => Promise<void>> = {
  async "a run goes through its statuses, with snapshots that add up to its steps"(url) {
    await using rig = await martRig(url);
    const run = rig.start("load"), status = `SELECT execution_status, duration, rows_input FROM ${RUNS}`;
    run.watch(() => [step("in", { input: 4, written: 4 }, { buffers: { input: 1, output: 3 } })]);
    assert.deepEqual(await rig.rows(status), [["start", 0, 4]]);
    await rig.clock.advance(10_000);
    assert.deepEqual(await rig.rows(status), [["running", 10, 4]]);
    run.paused();
    assert.deepEqual(await rig.rows(status), [["paused", 10, 4]]);
    run.resumed();
    const steps = [step("in", { input: 10, written: 10 }), step("save", { read: 10, written: 7, rejected: 3 })];
    run.end("error", steps, Object.assign(new Error("it's\0full"), { step: "save" }));
    assert.deepEqual(
      await rig.rows(`SELECT execution_status, executing_user, execution_timestamp, rows_input, rows_written,
        rows_rejected, errors, failed_step, error_text FROM ${RUNS}`),
      [["error", "ann", "2026-03-28T23:30:05.250Z", 10, 10, 3, 1, "save", "it's\ufffdfull"]],
    );
    assert.deepEqual(
      await rig.rows(`SELECT seq_nr, step_id, rows_written, input_buffer_rows, output_buffer_rows
        FROM mart.fact_perf_execution JOIN mart.dim_step USING (step_tk) ORDER BY 1, 2`),
      [[1, "in", 4, 1, 3], [2, "in", 6, 0, 0], [2, "save", 7, 0, 0]],
    );
    assert.deepEqual(
      await rig.rows(`SELECT date_field, day_of_week_code, week, hms, ampm, hour12 FROM mart.fact_execution
        JOIN mart.dim_date ON date_tk = execution_date_tk JOIN mart.dim_time ON time_tk = execution_time_tk`),
      [["2026-03-29", "SUN", 13, "00:30:05", "am", 12]],
    );
    assert.deepEqual(await rig.rows("SELECT COUNT(*) FROM mart.dim_time"), [[86_400]]);
    for (const table of Object.keys(TABLES)) await rig.rows(`SELECT * FROM mart.${table} LIMIT 5`);
    assert.deepEqual(rig.logged, []);
  },

  async "a frequent child is one row an interval, with its own children, and a rare or failing one is not"(url) {
    await using rig = await martRig(url);
    const root = rig.start("root");
    for (const i of range(0, 300)) {
      const job = rig.start("often", { parent: root.run, kind: "job" });
      rig.start("leaf", { parent: job.run }).end("end", [step("s", { input: i })]);
      const { startedAt } = job.run, counters = { ...zeroCounters(), input: i };
      job.entry({
        name: "e",
        type: "t",
        startedAt,
        endedAt: startedAt,
        success: true,
        counters,
        resultRows: 2,
        resultFiles: 0,
      });
      job.end("end", []);
      if (i % 100 === 0) rig.start("rare", { parent: root.run }).end("end", [step("s", { input: 1 })]);
      if (i % 60 === 0) rig.start("often", { parent: root.run, kind: "job" }).end("error", [], new Error(`no ${i}`));
      rig.start("retried", { parent: root.run, subject: `batch ${i % 2}` }).end("error", [], new Error("down"));
      await rig.clock.advance(100);
      if (i === 150) await rig.mart.catchUp();
    }
    root.end("stop", []);
    assert.deepEqual(
      await rig.rows(`SELECT executor_name, execution_status, COUNT(*), SUM(run_count), SUM(rows_input) FROM ${RUNS}
        GROUP BY 1, 2 ORDER BY 1, 2`),
      [
        ["leaf", "end", 3, 300, 44_850],
        ["often", "end", 3, 300, 44_850],
        ["often", "error", 5, 5, 0],
        ["rare", "end", 3, 3, 3],
        ["retried", "error", 2, 300, 0],
        ["root", "stop", 1, 1, 0],
      ],
    );
    assert.deepEqual(
      await rig.rows("SELECT COUNT(*), SUM(run_count), SUM(nr_result_rows) FROM mart.fact_jobentry_execution"),
      [[3, 300, 600]],
    );
    assert.deepEqual(
      await rig.rows(
        `SELECT DISTINCT e.executor_name, r.executor_name, p.executor_tk = f.parent_executor_tk FROM ${RUNS}
        JOIN mart.dim_executor r ON r.executor_tk = f.root_executor_tk JOIN mart.dim_batch b ON b.batch_tk = f.batch_tk
        LEFT JOIN mart.dim_execution px ON px.execution_id = b.parent_logchannel_id
        LEFT JOIN mart.fact_execution p ON p.execution_tk = px.execution_tk WHERE e.executor_name = 'leaf'`,
      ),
      [["leaf", "root", true]],
    );
  },

  async "a changed file is a new version, and a run keeps the version that it began with"(url) {
    await using rig = await martRig(url);
    const runs = [];
    for (const revision of "aabba") {
      runs.push(rig.start("load", { revision }));
      await rig.clock.advance(1000);
    }
    for (const run of runs.toReversed()) run.end("end", []);
    assert.deepEqual(
      await rig.rows(`SELECT version, executor_revision FROM ${RUNS}
        WHERE execution_timestamp >= date_from AND execution_timestamp < date_to ORDER BY execution_timestamp`),
      [[1, "a"], [1, "a"], [2, "b"], [2, "b"], [3, "a"]],
    );
  },

  async "conditions reach the database, and change no answer"(url) {
    await using rig = await martRig(url);
    for (const [where, count] of [["hour = 3 AND ampm = 'am'", 3600], ["hms LIKE '23:59:%' OR time_tk < 2", 62]]) {
      const { batches, stats } = await rig.host.query(
        { sql: `SELECT COUNT(*) FROM mart.dim_time WHERE ${where}` },
        ADMIN,
      );
      assert.deepEqual([(await Array.fromAsync(batches)).flatMap(rowsOf), stats().sourceRows], [[[count]], count]);
    }
    rig.start("load").end("end", []);
    for (const [operator, count] of [[">=", 1], [">", 0]]) {
      const where = `execution_timestamp ${operator} TIMESTAMPTZ '2026-03-29 00:30:05.25+01'`;
      assert.deepEqual(await rig.rows(`SELECT COUNT(*) FROM mart.fact_execution WHERE ${where}`), [[count]]);
    }
  },

  async "cleaning leaves no orphans, and keeps what goes on"(url) {
    await using rig = await martRig(url, { logging: { interval: DAY, steps: true, performance: true } });
    const old = rig.start("old"), stream = rig.start("stream");
    stream.watch(() => [step("in", { input: 1 })]);
    for (const { run } of [old, stream]) rig.start("child", { parent: run }).end("end", [step("gone")]);
    old.end("end", [step("gone")]);
    await rig.clock.advance(1);
    await rig.mart.catchUp();
    const later = new ManualClock();
    await later.advance(rig.clock.now() + 3 * DAY - later.now());
    await using cleaner = new Mart({ ...rig.settings, clock: later });
    assert.deepEqual(await cleaner.clean(4), { runs: 0, queries: 0 });
    assert.deepEqual(await cleaner.clean(2), { runs: 3, queries: 0 });
    assert.deepEqual(await rig.rows(`SELECT executor_name, execution_status FROM ${RUNS}`), [["stream", "start"]]);
    for (const table of ["dim_execution", "dim_batch", "dim_step", "fact_step_execution"]) {
      assert.deepEqual(await rig.rows(`SELECT COUNT(*) FROM mart.${table}`), [[1]], table);
    }
    assert.deepEqual(await rig.rows("SELECT COUNT(*) FROM mart.fact_perf_execution"), [[0]]);
  },

  async "several writers race to create one mart"(url) {
    await using rig = await martRig(url);
    await Promise.all(
      range(0, 4).map(async () => {
        await using other = new Mart(rig.settings);
        rig.start("load", {}, other).end("end", [step("s")]);
      }),
    );
    assert.deepEqual(await rig.rows(`SELECT COUNT(*), MAX(version) FROM ${RUNS}`), [[4, 1]]);
    assert.deepEqual(rig.logged, []);
  },

  async "a killed run is closed at the next start, and a live one is not"(url) {
    const ticks = (name: string) => ({ transformation: name, steps: [{ name: "t", type: "generate-rows", rate: 10 }] });
    using project = tempProject({ "samovar.yaml": settingsFor(url), "a.yaml": ticks("a"), "b.yaml": ticks("b") });
    await using killed = startSamovar(["run", project.path("a.yaml")]);
    await using _alive = startSamovar(["run", project.path("b.yaml")]);
    const sql = `SELECT execution_status FROM ${RUNS} ORDER BY executor_name`;
    const statuses = async () =>
      (await samovar(["sql", sql, "--dir", project.directory, "--format", "csv"])).stdout.split(/\s+/).slice(1, 3)
        .join();
    await until("both runs", async () => await statuses() === "running,running");
    await killed.kill();
    assert.equal(await statuses(), "error,running");
  },

  async "the totals equal the engine's after a stream, and the manual's queries tell what happened"(url) {
    const child = { file: "parse.yaml", step: "share" };
    using project = tempProject({
      "samovar.yaml": settingsFor(url),
      "posted.yaml": {
        transformation: "posted",
        steps: [{ name: "in", type: "http-consumer", batch: { rows: 10, duration: "10ms" }, child }],
        services: [{ name: "posted", step: "in", streaming: {} }],
      },
      "parse.yaml": {
        transformation: "parse",
        steps: [
          { name: "batch", type: "stream-input" },
          { name: "json", type: "parse-json", field: "message", fields: { n: "integer" } },
          { name: "share", type: "group-by", aggregates: { total: "SUM(n)" } },
        ],
      },
    });
    const totals =
      `SELECT executor_name, SUM(rows_input), SUM(rows_read), SUM(rows_rejected), SUM(run_count) FROM ${RUNS}
      WHERE execution_status <> 'error' GROUP BY 1 ORDER BY 1`;
    await using server = await serve(project.directory);
    const post = async (messages: unknown[]) => {
      const headers = { authorization: basic(), "content-type": "application/x-ndjson" };
      const body = messages.map((message) => JSON.stringify(message)).join("\n");
      await (await fetch(`${server.url}/api/ingest/posted`, { method: "POST", headers, body })).text();
    };
    const figures = async () =>
      (await server.rows("SELECT messages_in, rejected, rows_out, spooled FROM system.services"))[0];
    await post(range(0, 2000).map((n) => ({ n: n % 100 === 0 ? "x" : n })));
    await until("the batches", async () => (await figures())[3] === 0);
    const [messages, rejected, batches] = await figures();
    assert.deepEqual([messages, rejected], [2000, 20]);
    const expected = [["parse", 0, messages, rejected, batches], ["posted", messages, 0, 0, 1]];
    assert.deepEqual(await server.rows(totals), expected);

    await post([{ n: "9223372036854775807" }, { n: "9223372036854775807" }]);
    await until("the failure", async () => (await figures())[1] === 22);
    const page = Deno.readTextFileSync(join(ROOT, "docs/mart.md"));
    const [ran, failed, slow, asked] = await Promise.all(
      [...page.matchAll(/```sql\n([^]*?)```/g)].map(([, sql]) => server.rows(sql)),
    );
    assert.equal(ran[0][0], "posted");
    assert.match(
      failed.join("\n"),
      /^parse,posted,Rows 2001 to 2002 of step in, at .*,share,Step "share" failed: .*,1$/,
    );
    assert.equal(slow.length, 4);
    assert.match(asked.join("\n"), /^admin,system.services,/m);

    await server.kill("SIGTERM");
    const ended =
      `SELECT execution_status, f.rows_input, SUM(p.rows_input), COUNT(*) FILTER (WHERE seq_nr = 1) FROM ${RUNS}
      JOIN mart.fact_perf_execution p ON p.execution_tk = f.execution_tk WHERE executor_name = 'posted' GROUP BY 1, 2`;
    const { stdout } = await samovar(["sql", ended, "--dir", project.directory, "--format", "csv"]);
    assert.equal(stdout.split(/\r?\n/)[1], "stop,2002,2002,1");
  },
};
