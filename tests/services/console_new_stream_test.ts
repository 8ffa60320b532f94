import assert from "node:assert/strict";
import { openBrowser, signIn } from "../support/browser.ts";
import { mqttPublisher } from "../support/mosquitto.ts";
import { freePort, serve, tempProject, until } from "../support/project.ts";

const MARKUP = "<img src=x>";

/** Two devices that keep publishing. */
async function devices(url: string) {
  const publisher = await mqttPublisher(url);
  let seq = 0;
  const timer = setInterval(() => {
    const message = { seq: ++seq, [MARKUP]: MARKUP, air: { temp: 20.5 + seq % 7 }, ts: Math.floor(Date.now() / 1000) };
    publisher.client.publish(`hall/${seq % 2 ? "oven" : "fridge"}/climate`, JSON.stringify(message));
  }, 10);
  return { [Symbol.asyncDispose]: () => (clearInterval(timer), publisher[Symbol.asyncDispose]()) };
}

Deno.test("from signing in to one's own live chart on a dashboard", async (test) => {
  const port = freePort();
  using project = tempProject({ "samovar.yaml": { broker: { port } } });
  await using server = await serve(project.directory);
  await using _devices = await devices(`mqtt://127.0.0.1:${port}`);
  await using browser = await openBrowser(server.url);
  const { page } = browser, press = (name: string) => page.getByRole("button", { name, exact: true }).click();
  const refusal = (hasText: string) => page.getByRole("alert").filter({ hasText }).waitFor();

  await test.step("a bad topic is explained, and a good one gives fields", async () => {
    await signIn(page, server.url);
    await page.getByRole("link", { name: "New stream" }).first().click();
    await page.fill("[name=broker-address]", `127.0.0.1:${port}`);
    await page.fill("[name=broker-topic]", "hall/#/climate");
    await page.keyboard.press("Enter");
    await refusal("not a topic filter");
    await page.fill("[name=broker-topic]", "hall/+/climate");
    await page.keyboard.press("Enter");
    await page.locator("td code", { hasText: MARKUP }).waitFor();
    const valuesOf = async (label: RegExp) =>
      (await Promise.all((await page.getByLabel(label).all()).map((input) => input.inputValue()))).join(" ");
    assert.equal(await valuesOf(/^Name of field/), "device seq img_src_x air_temp ts");
    assert.equal(await valuesOf(/^Type of field/), "string integer string number timestamp");
  });

  await test.step("markup stays text, and the view fits a phone", async () => {
    await page.getByLabel("Name of field 4").fill(MARKUP);
    await press("Create stream");
    await refusal(MARKUP);
    await page.getByText(/sampled messages/).click();
    assert.equal(await page.locator("main img").count(), 0);
    await page.setViewportSize({ width: 360, height: 700 });
    await until("the page to fit", () => page.evaluate("document.documentElement.scrollWidth <= 360"));
    await page.setViewportSize({ width: 1280, height: 720 });
  });

  await test.step("the adjusted fields are charted in the workbench", async () => {
    await page.getByLabel("Name of field 4").fill("celsius");
    await page.getByLabel("Keep field 3").uncheck();
    await press("Create stream");
    await press("Execute");
    await page.locator("canvas").waitFor();
    const [{ name, columns }] = await server.services();
    assert.equal(name, "climate");
    assert.equal(
      columns.map(({ name }: { name: string }) => name).join(" "),
      "device seq celsius ts topic received_at",
    );
  });

  await test.step("the chart moves on a new dashboard", async () => {
    await press("Add to dashboard");
    await press("Add");
    await page.waitForURL(/\/dashboards\/./);
    await page.getByText("fridge").first().waitFor();
    const looks = new Set<string>();
    await until(
      "two pictures",
      async () => looks.add((await page.locator("canvas").screenshot()).toString("base64")).size >= 2,
    );
  });

  assert.deepEqual(browser.problems, []);
});
