import assert from "node:assert/strict";
import { DatabaseSync } from "node:sqlite";
import { openBrowser, signIn } from "../support/browser.ts";
import { serve, tempProject, until } from "../support/project.ts";

const MARKUP = "<img src=x onerror=alert(1)>";
const SALES = `# What we sold.
transformation: sales
parameters: { FILTER: { default: "1" } }
steps:
  - name: orders # from the till
    type: table-input
    connection: shop
    sql: SELECT * FROM orders WHERE \${FILTER}
  - { name: "${MARKUP}", type: filter, where: qty > 0 }
`;
const TICKS = {
  transformation: "ticks",
  steps: [{ name: "in", type: "http-consumer", batch: { rows: 1 } }, { name: "all", type: "filter", where: "true" }],
  services: [{ name: "ticks", step: "all", streaming: {} }],
};

Deno.test("files in the console", async (test) => {
  using project = tempProject({
    "samovar.yaml": { connections: { shop: { type: "sqlite", file: "shop.db" } } },
    "shop/all sales.yaml": SALES,
    "ticks.yaml": TICKS,
  });
  const database = new DatabaseSync(project.path("shop.db"));
  database.exec(`CREATE TABLE orders (region TEXT, qty INTEGER);
    INSERT INTO orders VALUES ('north', 1), ('south', 2), ('${MARKUP}', 3)`);
  database.close();
  await using server = await serve(project.directory);
  await using browser = await openBrowser(server.url);
  const { page, problems } = browser, dialog = page.getByRole("dialog");
  const press = (name: string) => page.getByRole("button", { name, exact: true }).last().click();
  const onDisk = () => Deno.readTextFileSync(project.path("shop/all sales.yaml"));
  const saveService = async () => (await press("Save service"), await dialog.waitFor({ state: "detached" }));
  async function type(text: string) {
    await page.getByLabel("YAML").press("Control+a");
    await page.keyboard.insertText(text);
  }
  const north = () => server.query("SELECT qty FROM sales WHERE region = 'north'");

  await test.step("a step is previewed, with markup as text", async () => {
    await signIn(page, `${server.url}/files`);
    await page.getByRole("link", { name: "shop/all sales.yaml" }).click();
    await page.locator(".flow-node", { hasText: MARKUP }).click();
    await press("Preview rows");
    await page.locator(".result-grid").getByText(MARKUP).waitFor();
    assert.equal(await page.locator("main img").count(), 0);
  });

  await test.step("a service is created", async () => {
    await press("New service");
    await dialog.getByLabel("Name").fill("ticks");
    await press("Save service");
    await dialog.getByText('already a service named "ticks"').waitFor();
    await dialog.getByLabel("Name").fill("sales");
    await dialog.getByLabel("Access").fill("viewers");
    await dialog.getByLabel("Keep the rows").uncheck();
    await saveService();
    await page.locator(".flow-node", { hasText: "regular service" }).waitFor();
    assert.ok(onDisk().startsWith(SALES));
    const { rows, stats } = await north();
    assert.deepEqual([rows, stats.sourceRows, stats.cache], [[[1]], 3, "off"]);
  });

  await test.step("it is optimized, and tested", async () => {
    await press("Edit");
    await dialog.getByRole("tab", { name: "Query pushdown" }).click();
    await press("Add query pushdown");
    assert.equal(await dialog.getByLabel("region at the source").inputValue(), "region");
    await saveService();
    assert.equal((await north()).stats.sourceRows, 1);
    await page.getByRole("link", { name: "Test", exact: true }).click();
    await press("Execute");
    await page.locator(".result-grid").getByText("south").waitFor();
    await page.goBack();
  });

  await test.step("its latest run is shown, and it is deleted", async () => {
    await until(
      "the run in the mart",
      async () => (await server.rows("SELECT * FROM mart.fact_step_execution")).length,
    );
    await page.reload();
    await page.getByTitle("Rows from orders to").waitFor();
    await press("Delete");
    await dialog.getByRole("button", { name: "Delete" }).click();
    await dialog.waitFor({ state: "detached" });
    assert.equal((await north()).error.code, "undefined_table");
    assert.ok(onDisk().startsWith(SALES));
  });

  await test.step("the editor completes, shows problems as text, and overwrites no other change", async () => {
    await type(`${SALES}  - name: next\n    type: sor`);
    await page.keyboard.press("Control+Space");
    await page.getByRole("option", { name: "sort", exact: true }).waitFor();
    await type(`${SALES}  - { name: next, type: "${MARKUP}" }`);
    await page.getByLabel("Problems").getByText(`Unknown step type "${MARKUP}"`).waitFor();
    await type(`${SALES}# Mine.`);
    Deno.writeTextFileSync(project.path("shop/all sales.yaml"), `${SALES}# Theirs.`);
    await press("Save");
    await page.getByText("was changed since it was opened").waitFor();
    assert.equal(onDisk(), `${SALES}# Theirs.`);
    await press("Reload");
    await page.getByLabel("YAML").getByText("# Theirs.").waitFor();
  });

  await test.step("a stream's hops count its rows", async () => {
    await page.goto(`${server.url}/files/ticks.yaml`);
    await page.locator(".flow-node", { hasText: "streaming service" }).waitFor();
    await (await server.send("POST", "/api/ingest/ticks", { n: 1 })).json();
    await page.getByTitle("Rows from in to all: 1").waitFor();
  });

  assert.deepEqual(problems, []);
});
