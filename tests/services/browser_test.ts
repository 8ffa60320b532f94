import assert from "node:assert/strict";
import { globSync } from "node:fs";
import type { Response } from "playwright-core";
import { exampleProject, openBrowser, signIn } from "../support/browser.ts";
import { grid } from "../support/host.ts";
import { PASSWORD, serve, until } from "../support/project.ts";
import { testServer } from "../support/test_server.ts";

const MARKUP = "<img src=x>";

Deno.test("the console's shell and Home, over the examples", async (test) => {
  using project = exampleProject();
  project.write("payroll.yaml", grid("payroll", { salary: "integer" }, [[10]]));
  await using server = await serve(project.directory);
  await using browser = await openBrowser(server.url);
  const { page } = browser;
  const card = (title: string) => page.locator(".card", { has: page.getByRole("heading", { name: title }) });
  const navigation = page.getByRole("navigation", { name: "Main" });
  const focused = () => page.evaluate("document.activeElement.id || document.activeElement.textContent");

  await test.step("a wrong password is named, and the right one opens Home", async () => {
    await page.goto(server.url);
    await page.fill("[name=username]", "admin");
    await page.fill("[name=password]", "wrong");
    await page.keyboard.press("Enter");
    await page.getByText("Wrong user name or password").waitFor();
    await page.keyboard.type(PASSWORD);
    await page.keyboard.press("Enter");
    const readings = page.locator(".home-service", { has: page.locator("[href='/workbench?service=readings']") });
    await readings.filter({ hasText: /[1-9].* rows\/s.*running/ }).waitFor();
    assert.equal(await page.locator("a[href^='/dashboards/']").first().getAttribute("href"), "/dashboards/plant");
  });

  await test.step("the bundler's process has ended", async () => {
    const processes = () =>
      Promise.all(globSync("/proc/[0-9]*/stat").map((file) => Deno.readTextFile(file).catch(() => "")));
    const bundler = new RegExp(`\\(esbuild.*\\) . ${server.pid} `);
    await until("esbuild to end", async () => !(await processes()).some((stat) => bundler.test(stat)));
  });

  await test.step("a dashboard's first load is under 300 KB", async () => {
    // Another context has an empty cache.
    const context = await page.context().browser()!.newContext({ storageState: await page.context().storageState() });
    const fresh = await context.newPage(), responses: Response[] = [];
    fresh.on("response", (response) => responses.push(response));
    await fresh.goto(`${server.url}/dashboards/plant`);
    await fresh.locator("canvas").first().waitFor();
    const sizes = await Promise.all(responses.map((response) => response.request().sizes()));
    const bytes = sizes.reduce((sum, size) => sum + size.responseHeadersSize + size.responseBodySize, 0);
    assert.ok(bytes > 30_000 && bytes < 300_000, `${bytes} bytes`);
    await context.close();
  });

  await test.step("a definition error is shown with its place, and its markup stays text", async () => {
    project.write("broken.yaml", `transformation: broken\nsteps:\n  - name: a\n    type: ${MARKUP}\n`);
    const errors = card("error in the project");
    await errors.getByText(MARKUP).waitFor();
    assert.equal(await errors.getByRole("link", { name: "broken.yaml:4:" }).getAttribute("href"), "/files/broken.yaml");
    assert.equal(await page.locator("main img").count(), 0);
  });

  await test.step("the keyboard skips the navigation, and a new view takes the focus", async () => {
    await page.reload();
    await navigation.waitFor();
    await page.keyboard.press("Tab");
    assert.equal(await focused(), "Skip to content");
    await page.keyboard.press("Enter");
    assert.equal(await focused(), "content");
    await navigation.getByRole("link", { name: "Dashboards" }).press("Enter");
    await until("the focus to move", async () => await focused() === "content");
  });

  await test.step("the chosen theme lasts, and an unknown address says so", async () => {
    await page.getByRole("button", { name: "Use the dark theme" }).click();
    assert.equal((await page.goto(`${server.url}/nowhere`))!.status(), 404);
    await page.getByText("There is nothing at /nowhere").waitFor();
    await page.goto(`${server.url}/dashboards/100%`);
    await page.getByText("There is nothing at /dashboards/100%").waitFor();
    assert.equal(await page.locator("html").getAttribute("data-theme"), "dark");
  });

  await test.step("on a phone the navigation is a menu, and each of its views has an address and fits", async () => {
    await page.setViewportSize({ width: 360, height: 700 });
    assert.equal(await navigation.isVisible(), false);
    await page.getByRole("button", { name: "Menu" }).click();
    const paths = await Promise.all((await navigation.getByRole("link").all()).map((a) => a.getAttribute("href")));
    assert.ok(paths.includes("/files"));
    for (const path of paths) {
      assert.equal((await page.goto(server.url + path))!.status(), 200, path!);
      await page.locator("h1").waitFor();
      await until(`${path} to fit`, () => page.evaluate("document.documentElement.scrollWidth <= 360"));
    }
    await page.setViewportSize({ width: 1200, height: 800 });
  });

  await test.step("a plain user sees only what is theirs", async () => {
    await (await server.send("POST", "/api/users", { name: "ada", password: PASSWORD, roles: ["viewers"] })).text();
    await signIn(page, server.url, "ada");
    await card("Services").getByRole("link", { name: "readings" }).waitFor();
    await page.locator("a[href='/dashboards/plant']").waitFor();
    assert.doesNotMatch(await page.locator("body").innerText(), /payroll|simulator|broken|New stream|Files|Runs/);
    for (const path of ["/files/payroll.yaml", "/runs", "/new-stream"]) {
      await page.goto(server.url + path);
      await page.getByRole("heading", { name: "Not allowed" }).waitFor();
    }
  });

  await test.step("when the session ends, the sign-in form comes back", async () => {
    await page.getByRole("link", { name: "Go to Home" }).click();
    await card("Services").waitFor();
    await (await server.send("DELETE", "/api/users/ada")).text();
    await page.locator("[name=password]").waitFor();
  });

  assert.deepEqual(browser.problems, []);
});

Deno.test("a sign-in link opens the console once, and leaves the address bar", async () => {
  await using server = await testServer({ overview: () => ({ services: [], problems: [] }) });
  await using browser = await openBrowser(server.url);
  const { page } = browser;
  const link = server.signInLink();
  await page.goto(link);
  await page.getByText("There are no services yet").waitFor();
  assert.equal(page.url(), `${server.url}/`);

  // A view that cannot be fetched leaves the navigation working.
  await page.route("**/console/*.js", (route) => route.abort());
  await page.getByRole("navigation").getByRole("link", { name: "Dashboards" }).click();
  await page.getByText("This page could not be shown").waitFor();
  await page.unroute("**/console/*.js");

  await page.getByRole("button", { name: "Sign out" }).click();
  await page.locator("[name=password]").waitFor();
  await page.goto(link);
  await page.getByText("has been used or has expired").waitFor();
  assert.deepEqual(browser.problems, []);
});
