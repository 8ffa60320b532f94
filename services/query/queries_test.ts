import assert from "node:assert/strict";
import { DatabaseSync } from "node:sqlite";
import { recorder } from "../../tests/support/feeds.ts";
import { ADMIN, grid, numbers, openHost } from "../../tests/support/host.ts";
import { ManualClock } from "../../tests/support/manual_clock.ts";
import { until } from "../../tests/support/project.ts";

const RUNAWAY = "SELECT COUNT(*) FROM n a, n b, n c WHERE a.row_number + b.row_number < c.row_number";

Deno.test("a query is held to the limits on time, memory and number", async () => {
  const clock = new ManualClock();
  const limits = { queryTime: "10s", queryMemory: "20MB", concurrentQueries: 2 };
  await using served = await openHost({ "samovar.yaml": { limits }, "n.yaml": numbers("n", 20_000) }, { clock });
  await assert.rejects(served.query("SELECT * FROM n a, n b ORDER BY 1, 2 DESC"), {
    code: "limit_exceeded",
    message: /memory/,
  });
  const hangUp = new AbortController();
  const slow = assert.rejects(served.query(RUNAWAY), { code: "limit_exceeded", message: /time limit of 10s/ });
  const left = assert.rejects(served.query(RUNAWAY, {}, ADMIN, hangUp.signal), /gone/);
  await until("a refusal", () => served.query("SELECT 1").then(() => false, ({ code }) => code === "too_many_queries"));
  hangUp.abort(new Error("gone"));
  await left;
  await clock.advance(10_000);
  await slow;
  assert.deepEqual(await served.rows("SELECT 1"), [[1]]);
});

Deno.test("a caller sees only the services of their roles, also in joins, subqueries and suggestions", async () => {
  await using served = await openHost({
    "a.yaml": grid("open", { v: "integer" }, [[1]], { access: ["staff"] }),
    "b.yaml": grid("payroll", { v: "integer" }, [[2]]),
  });
  const staff = { name: "kim", roles: ["staff"] };
  await served.query("SELECT * FROM payroll");
  for (
    const sql of ["SELECT * FROM open JOIN payroll USING (v)", "SELECT (SELECT v FROM payroll)", "SELECT * FROM payrol"]
  ) {
    await assert.rejects(
      served.query(sql, {}, staff),
      ({ code, message }) => code === "undefined_table" && !/mean/.test(message),
    );
  }
  assert.deepEqual((await served.query("SELECT name FROM system.services", {}, staff)).rows, [["open"]]);
  assert.throws(() => served.host.clearCache("payroll", staff), { code: "not_found" });
  await assert.rejects(served.host.test("open", {}, staff, new AbortController().signal), { code: "forbidden" });
});

const ticks = (service = {}) => ({
  transformation: "ticks",
  parameters: { TAG: { default: "main" } },
  steps: [{ name: "rows", type: "generate-rows", rate: 10, fields: { kind: "row_number % 2", tag: "'${TAG}'" } }],
  services: [{ name: "ticks", step: "rows", streaming: {}, ...service }],
});

Deno.test("a subscription joins each window to a regular service, as that service is at the time", async () => {
  const clock = new ManualClock();
  const kinds = (odd: string) => grid("kinds", { kind: "integer", label: "string" }, [[0, "even"], [1, odd]]);
  await using served = await openHost({ "ticks.yaml": ticks(), "kinds.yaml": kinds("odd") }, { clock });
  const queries = [
    "SELECT label, COUNT(*) FROM ticks JOIN kinds USING (kind) GROUP BY 1 ORDER BY 1",
    "SELECT label, n FROM (SELECT kind, COUNT(*) n FROM ticks GROUP BY 1) t JOIN kinds USING (kind) ORDER BY 1",
    "SELECT label, (SELECT COUNT(*) FROM ticks WHERE ticks.kind = kinds.kind) FROM kinds ORDER BY 1",
  ];
  const viewers = queries.map(recorder);
  for (const [i, sql] of queries.entries()) {
    (await served.host.subscribe({ sql, window: { mode: "rows", size: 4 } }, ADMIN)).watch(viewers[i]);
  }
  const shown = (label: string) =>
    until(label, async () => {
      await clock.advance(400);
      return viewers.every(({ frames }) => frames.at(-1)?.rows.join() === `even,2,${label},2`);
    });
  await shown("odd");
  served.write("kinds.yaml", kinds("uneven"));
  await shown("uneven");
});

Deno.test("other parameter values run a shared extra instance, which stops two minutes after its last use", async () => {
  const clock = new ManualClock();
  await using served = await openHost({
    "ticks.yaml": ticks({ parameterPushdown: [{ field: "tag", parameter: "TAG" }] }),
  }, { clock });
  const subscribe = (sql: string, parameters = {}) =>
    served.host.subscribe({ sql, parameters, window: { mode: "rows", size: 1 } }, ADMIN);
  await subscribe("SELECT tag FROM ticks", { TAG: "main" });
  assert.equal(served.runs(), 1);
  const [given, pushed] = [recorder(), recorder()];
  const leave = [
    (await subscribe("SELECT tag FROM ticks", { TAG: "x" })).watch(given),
    (await subscribe("SELECT tag FROM ticks WHERE tag = 'x'")).watch(pushed),
  ];
  await until("windows", async () => (await clock.advance(200), given.frames.length && pushed.frames.length));
  assert.deepEqual([given.frames[0].rows, pushed.frames[0].rows, served.runs()], [[["x"]], [["x"]], 2]);
  await until("the main instance", async () => (await served.rows("SELECT DISTINCT tag FROM ticks")).join() === "main");

  for (const end of leave) end();
  await clock.advance(121_000);
  for (let tag = 0; tag < 16; tag++) await subscribe("SELECT tag FROM ticks", { TAG: `t${tag}` });
  await assert.rejects(subscribe("SELECT tag FROM ticks", { TAG: "x" }), { code: "limit_exceeded" });
});

Deno.test("a test reports optimizations, logs and timings, bypasses the cache and writes nothing", async () => {
  const orders = {
    transformation: "orders",
    parameters: { FILTER: {}, REGION: { default: "all" } },
    steps: [
      {
        name: "read",
        type: "table-input",
        connection: "erp",
        sql: "SELECT * FROM orders o WHERE ${FILTER} AND '${REGION}' IN ('all', region)",
      },
      { name: "copy", type: "csv-output", file: "copy.csv" },
    ],
    services: [{
      name: "orders",
      step: "copy",
      queryPushdown: [{ step: "read", parameter: "FILTER", fields: { qty: "o.qty" } }],
      parameterPushdown: [{ field: "region", parameter: "REGION" }],
    }],
  };
  const before = (directory: string) => {
    using erp = new DatabaseSync(`${directory}/erp.db`);
    erp.exec("CREATE TABLE orders (region TEXT, qty INTEGER); INSERT INTO orders VALUES ('n', 1), ('n', 9), ('s', 9)");
  };
  await using served = await openHost({
    "samovar.yaml": { connections: { erp: { type: "sqlite", file: "erp.db" } } },
    "o.yaml": orders,
  }, { before });
  const test = (options: object) => served.host.test("orders", options, ADMIN, new AbortController().signal);
  const sql = "SELECT SUM(qty) FROM orders WHERE region = 'n' AND qty > 5";

  const preview = await test({ sql, preview: true });
  assert.deepEqual([preview.rows, served.runs(), preview.generated.steps[0].type], [[], 0, "scan"]);
  assert.partialDeepStrictEqual(preview.optimizations[0], { kind: "parameter-pushdown", before: "all", after: "n" });
  assert.match(preview.optimizations[1].after!, /o\.qty/);
  assert.doesNotMatch(preview.optimizations[1].before!, /o\.qty/);
  for (const logLevel of ["debug", "error"]) {
    const report = await test({ sql, logLevel });
    assert.partialDeepStrictEqual(report, {
      rows: [[9]],
      stats: { cache: "off", sourceRows: 1 },
      optimizations: preview.optimizations,
    });
    assert.deepEqual(report.timings.service.map(({ name, rows }) => [name, rows]), [["read", 1], ["copy", 1]]);
    assert.equal(report.timings.generated.at(-1)!.rows, 1);
    assert.deepEqual([report.logs.service.length > 0, report.logs.generated.length > 0], [
      logLevel === "debug",
      logLevel === "debug",
    ]);
  }
  assert.equal((await test({ maxRows: 2 })).rows.length, 2);
  assert.equal((await test({ sql: "SELECT 1 / (qty - 9) FROM orders" })).error?.code, "division_by_zero");
  assert.throws(() => Deno.statSync(served.path("copy.csv")));
});
