import assert from "node:assert/strict";
import { globSync } from "node:fs";
import { basename, join } from "node:path";
import { chromium, type Page } from "playwright-core";
import { testServer } from "../support/test_server.ts";
import { freePort, PASSWORD, ROOT, serve, tempProject, until } from "../support/project.ts";

/** The example project, with its broker on a free port. */
function exampleProject() {
  const port = String(freePort());
  return tempProject(Object.fromEntries(
    globSync(join(ROOT, "examples/*.yaml")).map((
      file,
    ) => [basename(file), Deno.readTextFileSync(file).replaceAll("11883", port)]),
  ));
}

/** A page that notes script errors, breaches of the content security policy and requests to other hosts. */
async function openBrowser(origin: string) {
  const executablePath = Deno.env.get("CHROMIUM") ?? "/usr/bin/chromium";
  const browser = await chromium.launch({ executablePath, args: ["--disable-background-networking"] });
  const page = await browser.newPage();
  const problems: string[] = [];
  page.on("pageerror", (error) => problems.push(error.message));
  page.on("console", (message) => /Content Security Policy/.test(message.text()) && problems.push(message.text()));
  await page.route((url) => url.origin !== origin, (route) => (problems.push(route.request().url()), route.abort()));
  return { page, problems, [Symbol.asyncDispose]: () => browser.close() };
}

async function submit(page: Page, fields: Record<string, string>) {
  for (const [name, value] of Object.entries(fields)) await page.fill(`[name=${name}]`, value);
  await page.keyboard.press("Enter");
}

const inState = (page: Page, state: string) => page.locator(`#state[data-state=${state}]`).waitFor();

Deno.test("the example plant in a browser", async (test) => {
  using project = exampleProject();
  await using server = await serve(project.directory);
  await using browser = await openBrowser(server.url);
  const { page } = browser;

  await test.step("a wrong password is named, and the right one opens a moving chart", async () => {
    await page.goto(server.url);
    await submit(page, { username: "admin", password: "wrong" });
    await page.getByText("Wrong user name or password").waitFor();
    await submit(page, { password: PASSWORD });
    await page.locator("#services [data-state=running]").waitFor();
    await until("five machines", async () => await page.locator("#latest td.numeric").count() === 5);
    for (const text of await page.locator("#latest td.numeric").allTextContents()) {
      assert.ok(Number(text) > 35 && Number(text) < 100, `${text} is no plausible temperature`);
    }
    const looks = new Set<string>();
    await until(
      "three pictures",
      async () => looks.add((await page.locator("canvas").screenshot()).toString("base64")).size >= 3,
    );
  });

  await test.step("a mistake in the query is explained", async () => {
    await submit(page, { sql: "SELECT AVG(temprature) FROM readings", size: "2s" });
    await page.locator("#query-error", { hasText: /temprature.*line 1, column 12/ }).waitFor();
  });

  await test.step("markup in names and values stays text", async () => {
    const markup = "<img src=x>";
    await submit(page, { sql: `SELECT '${markup}' AS "<b>", COUNT(*) FROM readings`, size: "2s" });
    for (const place of ["#latest", ".u-legend"]) await page.locator(place, { hasText: markup }).waitFor();
    assert.equal(await page.locator("main img, main b").count(), 0);
  });

  await test.step("the page fits a phone", async () => {
    await page.setViewportSize({ width: 360, height: 700 });
    await until("the page to fit", () => page.evaluate("document.documentElement.scrollWidth <= 360"));
  });

  await test.step("the chart goes stale while the server is down, and comes back without signing in", async () => {
    await server.kill("SIGTERM");
    await inState(page, "stale");
    await using _restarted = await serve(project.directory, { port: server.port });
    await inState(page, "live");
  });

  assert.deepEqual(browser.problems, []);
});

Deno.test("a sign-in link opens the console once, and leaves the address bar", async () => {
  await using server = await testServer();
  await using browser = await openBrowser(server.url);
  const { page } = browser;
  const link = server.signInLink();
  await page.goto(link);
  await page.getByText("There are no services yet").waitFor();
  assert.equal(page.url(), `${server.url}/`);
  await page.getByText("Sign out").click();
  await page.locator("[name=password]").waitFor();
  await page.goto(link);
  await page.getByText("has been used or has expired").waitFor();
  assert.deepEqual(browser.problems, []);
});
