import assert from "node:assert/strict";
import { existsSync, readdirSync } from "node:fs";
import { exampleProject } from "./support/browser.ts";
import { samovar, serve, tempProject, until } from "./support/project.ts";

Deno.test("the examples work, and write only to the data folder", async () => {
  using project = exampleProject(), data = tempProject();
  const files = () => readdirSync(project.directory, { recursive: true }).sort(), before = files();
  await using server = await serve(project.directory, { args: ["--data", data.directory] });

  await until("each line", async () => (await server.rows("SELECT DISTINCT line FROM readings")).length === 3);
  await until("the prices", async () => (await server.rows("SELECT * FROM prices")).length === 15);
  const sql = "SELECT * FROM prices WHERE category = 'tea'";
  const report = await (await server.send("POST", "/api/services/prices/test", { sql })).json();
  assert.equal(report.rows.length, 6);
  assert.match(report.optimizations[0].after, /'tea'/);

  for (const name of ["plant", "shop"]) {
    const { panels, variables } = await (await server.send("GET", `/api/dashboards/${name}`)).json();
    for (const { sql } of panels) {
      assert.notDeepEqual(await server.rows(sql, { parameters: [variables[0].options[0]] }), [], sql);
    }
  }

  const job = await samovar(["run", project.path("shop/price_report.yaml"), "--data", data.directory]);
  assert.equal(job.code, 0, job.stderr);
  assert.ok(existsSync(data.path("reports/undercut.csv")));
  assert.deepEqual(files(), before);
});
