import assert from "node:assert/strict";
import { openBrowser, signIn } from "../support/browser.ts";
import { feedMeter, MARKUP, operationsProject } from "../support/operations_project.ts";
import { basic, PASSWORD, samovar, serve, until } from "../support/project.ts";

Deno.test("operations and administration in the console", async (t) => {
  using project = operationsProject();
  await using server = await serve(project.directory);
  // Another process, so that only the mart knows of this run.
  const elsewhere = samovar(["run", project.path("nightly.yaml"), "--param", `WHY=yesterday ${MARKUP}`]);
  await using browser = await openBrowser(server.url);
  const { page } = browser, main = page.locator("main"), dialog = page.getByRole("dialog");
  page.setDefaultTimeout(20_000);
  const press = (name: string, within = main) => within.getByRole("button", { name, exact: true }).click();
  const confirm = async (name: string) => (await press(name, dialog), await dialog.waitFor({ state: "detached" }));
  const go = (name: string) => page.getByRole("navigation").getByRole("link", { name, exact: true }).click();
  const tab = (name: string) => page.getByRole("tab", { name }).click();
  const row = (hasText: string) => main.locator("tbody tr", { hasText }).first();
  async function see(text: string, within = main) {
    await within.getByText(text).first().waitFor();
    assert.equal(await page.locator("img[src=x]").count(), 0);
  }
  await signIn(page, `${server.url}/runs`);

  await t.step("a stream is paused, resumed, stopped and started", async () => {
    for (
      const [button, status] of [["Pause", "paused"], ["Resume", "running"], ["Stop", "stopped"], ["Start", "running"]]
    ) {
      await press(button, row("meter"));
      if (button === "Stop") await confirm("Stop");
      await see(status, row("meter"));
      await until(
        status,
        async () => (await server.rows("SELECT status FROM system.services WHERE name = 'meter'"))[0][0] === status,
      );
    }
  });

  await t.step("a job is run with a parameter, and shows its failure, log, entries and children", async () => {
    await press("Run now");
    await dialog.getByLabel("WHY").fill(MARKUP);
    await confirm("Run");
    await see(`Bad ${MARKUP}`, page.locator(".run-failure"));
    await see(`Bad ${MARKUP}`, page.getByRole("log"));
    await see("transformation", row("first"));
    await main.getByRole("link", { name: `check ${MARKUP}` }).click();
    await see("abort", row("give up"));
    await main.getByRole("link", { name: "nightly" }).waitFor();
  });

  await t.step("history comes from the mart, with its tree and timings", async () => {
    assert.notEqual((await elsewhere).code, 0);
    await page.goto(`${server.url}/runs?view=history&status=error&search=NIGHT`);
    await press("Children of nightly", row("yesterday"));
    await main.getByRole("link", { name: "load" }).click();
    await see("data-grid", row("numbers"));
    await main.getByRole("link", { name: "nightly" }).click();
    await see("job", row("second"));
    await see("no log of this run");
    await page.goto(`${server.url}/runs/nothing`);
    await see("Neither this server nor the mart");
  });

  await t.step("an admin manages users, roles and tokens", async () => {
    await go("Administration");
    await press("Add user");
    await dialog.getByLabel("Name").fill("not a name");
    for (const label of ["New password", "Repeat it"]) await dialog.getByLabel(label).fill(PASSWORD);
    await dialog.getByLabel("Other roles").fill(`${MARKUP}, a/b`);
    await press("Add", dialog);
    await dialog.getByRole("alert").waitFor();
    await dialog.getByLabel("Name").fill("olga");
    await confirm("Add");
    await see(MARKUP, row("olga"));
    await press("Roles", row("olga"));
    await dialog.getByLabel("operations").check();
    await dialog.getByLabel("a/b").uncheck();
    await confirm("Save");
    await tab("Roles");
    await press("Remove", row(MARKUP));
    await confirm("Remove");
    assert.deepEqual((await (await server.send("GET", "/api/session", undefined, basic("olga"))).json()).roles, [
      "operations",
    ]);

    await tab("Tokens");
    await press("Create token");
    await dialog.getByLabel("Name").fill(MARKUP);
    await dialog.getByLabel("meter").check();
    await confirm("Create");
    const bearer = `Bearer ${await page.locator(".admin-secret code").innerText()}`;
    const statusOf = async (table: string) => (await server.query(`SELECT * FROM ${table}`, {}, bearer)).status;
    assert.deepEqual([await statusOf("meter"), await statusOf("numbers")], [200, 400]);
    await press("Revoke", row(MARKUP));
    await confirm("Revoke");
    assert.equal(await statusOf("meter"), 401);
  });

  await t.step("the role operations sees runs and reasons, and no control", async () => {
    await feedMeter(server);
    await signIn(page, `${server.url}/runs`, "olga");
    const controls = () => main.locator(".button").allInnerTexts();
    await see("Schedules");
    assert.deepEqual(await controls(), []);
    for (const name of ["meter", "nightly"]) {
      await main.getByRole("link", { name }).first().click();
      await see("Started by", page.getByRole("log"));
      assert.deepEqual(await controls(), []);
      await page.goBack();
    }
    await go("Rejected rows");
    await see(MARKUP, page.locator(".rejects pre"));
    assert.deepEqual(await controls(), ["Refresh", "Search"]);
    assert.equal(await page.locator("a[href='/admin']").count(), 0);
  });

  await t.step("a user changes their own password", async () => {
    await page.getByRole("link", { name: "olga" }).click();
    await page.getByLabel("Current password").fill(PASSWORD);
    for (const label of ["New password", "Repeat it"]) await page.getByLabel(label).fill("another password");
    await press("Change password");
    await page.locator("[name=username]").waitFor();
    assert.equal((await server.query("SELECT 1", {}, basic("olga", "another password"))).status, 200);
  });

  await t.step("a rejected message is replayed after a fix", async () => {
    await signIn(page, `${server.url}/rejected?service=meter&search=IMG`);
    await see(MARKUP, page.locator(".rejects pre"));
    const text = Deno.readTextFileSync(project.path("meter.yaml"));
    project.write("meter.yaml", text.replace("n: integer", "n: string"));
    await press("Replay");
    await confirm("Replay");
    await see("1 sent through again");
    await until("the row", async () => (await server.rows("SELECT n FROM meter")).flat().includes(MARKUP));
    await see("Nothing is rejected");
  });

  await t.step("a stream that runs but is unwell says why", async () => {
    await go("Runs");
    for (let i = 0; i < 10; i++) await (await server.send("POST", "/api/ingest/meter", i)).text();
    await see("meter is degraded");
  });

  assert.deepEqual(browser.problems, []);
});
