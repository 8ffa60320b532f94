import assert from "node:assert/strict";
import { feedMeter, operationsProject } from "./support/operations_project.ts";
import { basic, PASSWORD, serve, until } from "./support/project.ts";

Deno.test("the ready dashboards show operators what the mart holds, and give way to a project's own", async () => {
  using project = operationsProject();
  await using server = await serve(project.directory);
  const call = async (user: string, path: string, method = "GET", body?: unknown) =>
    await (await server.send(method, path, body, basic(user))).json();
  const namesFor = async (user: string) =>
    (await call(user, "/api/dashboards")).dashboards.map(({ name }: { name: string }) => name);
  await call("admin", "/api/users", "POST", { name: "olga", password: PASSWORD, roles: ["operations"] });
  await call("admin", "/api/users", "POST", { name: "pat", password: PASSWORD });
  assert.deepEqual(await namesFor("olga"), ["mart-queries", "mart-runs"]);
  assert.deepEqual(await namesFor("pat"), []);
  assert.equal((await call("admin", "/api/dashboards/mart-runs")).file, undefined);

  await call("admin", "/api/runs", "POST", { name: "nightly", wait: true });
  for (let i = 0; i < 4; i++) await server.rows("SELECT * FROM numbers");
  await feedMeter(server);
  await until(
    "a snapshot",
    async () => (await server.rows("SELECT 1 FROM mart.fact_perf_execution WHERE rows_rejected > 0")).length,
  );
  const shown = new Map();
  for (const name of await namesFor("olga")) {
    const { panels, variables: [days] } = await call("olga", `/api/dashboards/${name}`);
    for (const { title, sql } of panels) {
      const { rows, error } = await server.query(sql, { parameters: [days.default] }, basic("olga"));
      assert.ok(rows?.length > 0, `${title}: ${error?.message ?? "no rows"}`);
      shown.set(title.split(",")[0], rows);
    }
  }
  const total = (rows: number[][]) => rows.reduce((sum, row) => sum + row.at(-1)!, 0);
  assert.deepEqual(shown.get("Failed runs"), [[2]]);
  assert.equal(total(shown.get("Errors by day")), 2);
  assert.equal(total(shown.get("Runs by day")), total(shown.get("Runs")));
  assert.equal(total(shown.get("Throughput").filter(([, run]: string[]) => run === "meter")), 3);
  assert.deepEqual(shown.get("Cache hit rate"), [[75]]);
  assert.deepEqual(shown.get("Cache hits and misses by service"), [["numbers", 3, 1]]);
  assert.equal(shown.get("Slowest queries").length, 4);

  const { text } = await call("admin", "/api/dashboards/mart-runs/source");
  project.write("copy.yaml", text.replace("[operations]", "[]"));
  await until("the copy", async () => (await call("admin", "/api/dashboards/mart-runs")).file === "copy.yaml");
  assert.deepEqual(await namesFor("admin"), ["mart-runs", "mart-queries"]);
  assert.deepEqual(await namesFor("olga"), ["mart-queries"]);
});
