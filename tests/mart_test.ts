import assert from "node:assert/strict";
import { DatabaseSync } from "node:sqlite";
import { checkPaths } from "../services/check.ts";
import { grid } from "./support/host.ts";
import { MART_SCENARIOS, martRig, RUNS, step } from "./support/mart.ts";
import { samovar, serve, tempProject, until } from "./support/project.ts";

for (const [name, scenario] of Object.entries(MART_SCENARIOS)) Deno.test(name, () => scenario());

const sales = { "sales.yaml": grid("sales", { n: "integer" }, [[1], [2]], { access: ["analyst"] }) };

Deno.test("the mart exists only for admin and operations", async () => {
  await using rig = await martRig();
  const as = (role: string) => ({ name: role, roles: [role] });
  assert.deepEqual(await rig.rows("SELECT COUNT(*) FROM mart.dim_log_table", {}, as("operations")), [[2]]);
  for (const table of ["mart.dim_time", "mart.dim_tim"]) {
    const refusal = (error: Error) =>
      "code" in error && error.code === "undefined_table" && !/mean/.test(error.message);
    await assert.rejects(rig.rows(`SELECT * FROM ${table}`, {}, as("analyst")), refusal);
  }
  assert.equal(Deno.statSync(rig.path("mart.db")).mode! & 0o077, 0);
});

Deno.test("queries are recorded with their outcome, and without their bound values", async () => {
  await using rig = await martRig(undefined, {}, sales);
  await rig.rows("SELECT * FROM sales WHERE n < $1", { parameters: [987654] });
  await assert.rejects(rig.rows("SELECT CAST($1 AS INTEGER) FROM sales", { parameters: ["top secret"] }));
  await assert.rejects(rig.rows(`SELECT nothing FROM sales --${"x".repeat(9000)}`));
  assert.deepEqual(
    await rig.rows(
      `SELECT executing_user, query_status, rows_returned, length(sql_text) FROM mart.fact_query ORDER BY 4`,
    ),
    [["admin", "end", 2, 32], ["admin", "error", 0, 37], ["admin", "error", 0, 4000]],
  );
  assert.doesNotMatch(JSON.stringify(await rig.rows("SELECT * FROM mart.fact_query")), /987654|top secret/);
});

Deno.test("a service may read the mart, and check knows its columns", async () => {
  const report = (sql: string) => ({
    transformation: "report",
    steps: [{ name: "in", type: "service-input", sql }],
    services: [{ name: "report", step: "in" }],
  });
  await using rig = await martRig(undefined, {}, {
    "report.yaml": report("SELECT object_type FROM mart.dim_log_table"),
  });
  assert.deepEqual(await rig.rows("SELECT * FROM report ORDER BY 1"), [["job"], ["transformation"]]);
  rig.write("report.yaml", report("SELECT object_typ FROM mart.dim_log_table"));
  assert.match((await checkPaths([rig.directory])).problems.join(), /did you mean "object_type"/);
});

Deno.test("a file's logging comes before the project's", async () => {
  await using rig = await martRig();
  rig.start("quiet", { logging: { steps: false, performance: false, interval: 1000 } }).watch(() => [step("s")]);
  await rig.clock.advance(1000);
  assert.deepEqual(
    await rig.rows(`SELECT execution_status, exec_enabled_detailed_logging, exec_enabled_perf_logging,
      (SELECT COUNT(*) FROM mart.dim_step) FROM ${RUNS}`),
    [["running", "N", "N", 0]],
  );
});

Deno.test("a mart that is broken at the start is reported once, and catches up", async () => {
  await using rig = await martRig();
  rig.write("mart.db", "not a database, though long enough to be taken for one");
  for (const name of ["a", "b"]) {
    rig.start(name).end("end", []);
    await assert.rejects(rig.rows("SELECT * FROM mart.dim_step"), /Cannot open the mart: .*not a database/);
  }
  Deno.removeSync(rig.path("mart.db"));
  assert.deepEqual(await rig.rows("SELECT COUNT(*) FROM mart.fact_execution"), [[2]]);
  assert.equal(rig.logged.filter((line) => line.includes("not a database")).length, 1);
});

Deno.test("mart clean deletes old runs, and refuses a mart from a newer version", async () => {
  using project = tempProject({ "sales.yaml": { ...sales["sales.yaml"], logging: { interval: "5s" } } });
  const clean = (...args: string[]) => samovar(["mart", "clean", "--dir", project.directory, ...args]);
  await samovar(["run", project.path("sales.yaml")]);
  assert.equal((await clean()).code, 2);
  assert.match((await clean("--max-age-days", "0")).stdout, /runs 1, queries 0/);
  {
    using file = new DatabaseSync(project.path(".samovar/mart.db"));
    file.exec("INSERT INTO mart_version VALUES (2)");
  }
  assert.match((await clean("--max-age-days", "0")).stderr, /error: .*a newer version of Samovar/);
});

Deno.test("a stream that tries a batch again and again has one row for it", async () => {
  await using server = Deno.serve(
    { hostname: "127.0.0.1", port: 0, onListen() {} },
    () => new Response("", { status: 503 }),
  );
  const steps = [
    { name: "in", type: "generate-rows", rate: 10 },
    { name: "hook", type: "rest-client", url: `http://127.0.0.1:${server.addr.port}/`, retries: 0 },
  ];
  using project = tempProject({ "s.yaml": { transformation: "s", steps } });
  await using served = await serve(project.directory, { settle: false });
  const failures = () =>
    served.rows(`SELECT failed_step, run_count >= 3 FROM ${RUNS} WHERE execution_status = 'error'`);
  await until("three tries", async () => (await failures())[0]?.[1]);
  assert.deepEqual(await failures(), [["hook", true]]);
});
