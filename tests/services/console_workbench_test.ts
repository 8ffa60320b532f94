import assert from "node:assert/strict";
import { DatabaseSync } from "node:sqlite";
import { openBrowser, signIn } from "../support/browser.ts";
import { PASSWORD, serve, tempProject, until } from "../support/project.ts";

const MARKUP = "<img src=x onerror=alert(1)>";
const BIG = "9223372036854775807";

function shop() {
  const project = tempProject({
    "samovar.yaml": { connections: { shop: { type: "sqlite", file: "shop.db" } } },
    "orders.yaml": {
      transformation: "orders",
      parameters: { FILTER: {}, SKIP: { default: "none" } },
      steps: [{
        name: MARKUP,
        type: "table-input",
        connection: "shop",
        sql: "SELECT id, region FROM orders WHERE ${FILTER} AND region <> '${SKIP}'",
      }],
      services: [{
        name: "orders",
        step: MARKUP,
        access: ["staff"],
        queryPushdown: [{ step: MARKUP, parameter: "FILTER" }],
      }],
    },
    "readings.yaml": {
      transformation: "readings",
      steps: [{ name: "door", type: "http-consumer", endpoint: "readings", batch: { duration: "50ms" } }],
      services: [{ name: "readings", step: "door", streaming: {} }],
    },
  });
  using database = new DatabaseSync(project.path("shop.db"));
  database.exec(`CREATE TABLE orders (id INTEGER, region TEXT);
    WITH RECURSIVE n(i) AS (SELECT 1 UNION ALL SELECT i + 1 FROM n WHERE i < 5000)
    INSERT INTO orders SELECT i, IIF(i % 2, 'north', '${MARKUP}') FROM n`);
  return project;
}

Deno.test("the workbench", async (test) => {
  using project = shop();
  await using server = await serve(project.directory);
  await using browser = await openBrowser(server.url);
  const { page, problems } = browser;
  const editor = page.getByRole("textbox", { name: "SQL" }), grid = page.getByRole("region", { name: "Result" });
  const click = (name: string) => page.getByRole("button", { name, exact: true }).click();
  const openTab = (name: string) => page.getByRole("tab", { name }).click();
  const shows = (text: string) => page.getByText(text).first().waitFor();
  async function type(sql: string) {
    await editor.press("Control+a");
    await page.keyboard.insertText(sql);
  }
  const execute = async (sql: string) => (await type(sql), await editor.press("Control+Enter"));
  await signIn(page, `${server.url}/workbench?service=orders`);

  await test.step("runs the proposed query, and keeps only the rows in view in the page", async () => {
    await page.getByLabel("Max rows").fill("4000");
    await click("Execute");
    await shows("4,000 rows (max rows reached)");
    assert.ok(await grid.locator("tr").count() < 100);
    await grid.evaluate((element) => element.scrollTop = element.scrollHeight);
    assert.deepEqual(await grid.locator("[aria-rowindex='4001']").getByRole("cell").first().innerText(), "4000");
    await grid.getByRole("cell", { name: MARKUP }).first().waitFor();
  });

  await test.step("completes columns, and marks an error in its place", async () => {
    await type("SELECT reg");
    await page.keyboard.press("Control+Space");
    await page.getByRole("option", { name: /^region/ }).click();
    assert.equal(await editor.innerText(), "SELECT region");
    await execute(`SELECT id,\n  "${MARKUP}" FROM orders`);
    assert.match(await page.getByRole("alert").innerText(), /^Line 2, column 3: .*<img src=x/);
    assert.equal((await page.locator(".cm-lintRange-error").allInnerTexts()).join(""), `"${MARKUP}"`);
    assert.equal(
      await page.locator(".cm-editor").evaluate((element) => element.computedStyleMap().get("display").value),
      "flex",
    );
  });

  await test.step("shows and downloads exact numbers, in the CSV that the server writes", async () => {
    const sql = `SELECT ${BIG} AS big, -1234567890.12345678901234567890 AS d, '=1+é' AS f, NULL AS n`;
    await execute(sql);
    await grid.getByRole("cell", { name: BIG }).waitFor();
    await grid.getByRole("cell", { name: "-1234567890.12345678901234567890" }).waitFor();
    const [download] = await Promise.all([page.waitForEvent("download"), click("Download CSV")]);
    const own = await page.request.post(`${server.url}/api/sql`, { data: { sql }, headers: { accept: "text/csv" } });
    assert.equal(Deno.readTextFileSync(await download.path()), `\uFEFF${await own.text()}`);
  });

  await test.step("previews a pushdown, and reports logs and timings", async () => {
    await type("SELECT COUNT(*) FROM orders WHERE id > 4990");
    await openTab("Optimized queries");
    await click("Preview");
    assert.match(await page.getByRole("figure", { name: "After" }).innerText(), /id.* > /);
    await page.getByLabel("Parameter SKIP").fill("north");
    await click("Execute");
    await openTab("Service log");
    await shows(`step "${MARKUP}" finished`);
    await openTab("Generated log");
    await shows("steps for: SELECT COUNT(*)");
    await openTab("Service timings");
    await page.getByRole("row", { name: MARKUP }).getByRole("img").waitFor();
    await openTab("Generated timings");
    await page.getByRole("row", { name: "aggregate" }).getByRole("img").waitFor();
    await openTab("Results");
    assert.equal(await grid.getByRole("cell").first().innerText(), "5");
    await page.waitForURL(/4990.*p\.SKIP=north/);
  });

  await test.step("tells how to connect", async () => {
    await click("Connect");
    await openTab("psql");
    await shows(`psql -h 127.0.0.1 -p ${server.pgPort} -U admin`);
    await page.keyboard.press("Escape");
  });

  await test.step("follows a stream's windows until it is stopped", async () => {
    await page.getByRole("combobox", { name: "Service" }).selectOption("readings");
    await page.getByRole("combobox", { name: "Window" }).selectOption("rows");
    await page.getByLabel("Size").fill("1");
    await page.getByLabel("Every").fill("");
    await execute("SELECT message, 1 AS n FROM readings");
    await shows("Waiting for a window to close");
    for (const message of ["first", "second"]) {
      await server.send("POST", "/api/ingest/readings", { message });
      await grid.getByRole("cell", { name: message }).waitFor();
    }
    await page.locator("canvas").waitFor();
    await click("Stop");
    const metrics = async () => await (await server.send("GET", "/metrics")).text();
    await until("the sockets to close", async () => /"websocket"} 0/.test(await metrics()));
  });

  await test.step("gives a plain user their own services, and results only", async () => {
    await (await server.send("POST", "/api/users", { name: "ann", password: PASSWORD, roles: ["staff"] })).text();
    await signIn(page, `${server.url}/workbench?sql=${encodeURIComponent("SELECT MAX(id) + $1 FROM orders")}`, "ann");
    await page.getByLabel("Parameter $1").fill("7");
    await click("Execute");
    await grid.getByRole("cell", { name: "5007" }).waitFor();
    assert.deepEqual(await page.locator("main option").allInnerTexts(), ["orders"]);
    assert.equal(await page.getByRole("tab").count(), 0);
  });

  await test.step("adds a query to a dashboard with its parameters", async () => {
    await type("SELECT id FROM orders ORDER BY id DESC LIMIT 2;");
    await page.getByLabel("Parameter SKIP").fill(MARKUP);
    await click("Add to dashboard");
    await click("Add");
    await page.waitForURL(/\/dashboards\//);
    await grid.waitFor();
    assert.deepEqual(await grid.getByRole("cell").allInnerTexts(), ["4999", "4997"]);
  });

  assert.equal(await page.locator("main img").count(), 0);
  assert.deepEqual(problems, []);
});
