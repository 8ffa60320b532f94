import assert from "node:assert/strict";
import { gzipSync } from "node:zlib";
import type { Response } from "playwright-core";
import { openBrowser, signIn } from "../support/browser.ts";
import { basic, PASSWORD, range, serve, tempProject, until } from "../support/project.ts";

const MARKUP = "<img src=x onerror=alert(1)>";
const WINDOW = { mode: "rows", size: 1 };
const FILES = {
  "readings.yaml": {
    transformation: "readings",
    steps: [
      { name: "in", type: "http-consumer", batch: { rows: 1 } },
      { name: "out", type: "parse-json", field: "message", fields: { device: "string", n: "integer" } },
    ],
    services: [{ name: "readings", step: "out", access: ["viewers"], streaming: {} }],
  },
  "live.yaml": {
    dashboard: "live",
    title: MARKUP,
    access: ["viewers"],
    variables: { FACTOR: { options: [1, 1000] } },
    panels: [
      { title: "Lines", sql: "SELECT device, n FROM readings", window: { mode: "time", size: "200ms" }, points: 1000 },
      { title: "Rows", sql: "SELECT device, n FROM readings", window: WINDOW },
      { title: "Latest", type: "value", sql: "SELECT n * ${FACTOR} FROM readings", window: WINDOW },
      { title: "Count", type: "gauge", sql: "SELECT COUNT(*) FROM readings", refresh: "1s" },
      { title: "Broken", type: "table", sql: `SELECT "${MARKUP}" FROM readings` },
    ],
  },
  "week.yaml": {
    dashboard: "week",
    panels: range(0, 8).map(() => ({ sql: "SELECT device, n FROM readings", window: WINDOW, width: 3, points: 1000 })),
  },
};

/** Stands in for the server's sockets, and gives the page `feedDays`, which sends each a window for every minute. */
const SIMULATED_SOCKETS = `
  const sockets = [];
  let minute = 0;
  globalThis.WebSocket = class {
    constructor() { sockets.push(this); setTimeout(() => this.onopen()); }
    tell(frame) { this.onmessage({ data: JSON.stringify(frame) }); }
    send() {
      this.tell({ type: "subscribed", columns: [{ name: "device", type: "string" }, { name: "n", type: "number" }] });
    }
    close() { sockets.splice(sockets.indexOf(this), 1); }
  };
  globalThis.feedDays = async (days) => {
    for (const last = minute + days * 1440; minute < last;) {
      const [start, end] = [minute++, minute].map((each) => new Date(each * 60000));
      const rows = ["a", "b", "shift " + Math.floor(minute / 480)].map((device) => [device, Math.sin(minute / 50)]);
      for (const socket of sockets) socket.tell({ type: "window", start, end, complete: true, cursor: "c", rows });
      if (minute % 240 === 0) await new Promise((done) => requestAnimationFrame(() => setTimeout(done)));
    }
  };`;

Deno.test("dashboards in a browser", async (test) => {
  using project = tempProject(FILES);
  await using servers = new AsyncDisposableStack();
  let server = servers.use(await serve(project.directory));
  await using browser = await openBrowser(server.url);
  const { page, problems } = browser;
  const ingest = async (n: number) =>
    assert.equal((await (await server.send("POST", "/api/ingest/readings", { device: MARKUP, n })).json()).accepted, 1);
  const panel = (title: string) => page.getByRole("region", { name: title });
  const press = (name: string) => page.getByRole("button", { name, exact: true }).last().click();
  for (const n of [1, 2, 3]) await ingest(n);
  await (await server.send("POST", "/api/users", { name: "ann", password: PASSWORD, roles: ["viewers"] })).text();

  await test.step("it opens back-filled, in under 300 KB, with markup as text", async () => {
    const responses: Response[] = [], note = (response: Response) => responses.push(response);
    page.on("response", note);
    await signIn(page, `${server.url}/dashboards/live`, "ann");
    await panel("Rows").locator("[data-points='3']").waitFor();
    for (const part of [page.locator("h1"), panel("Rows"), panel("Broken")]) await part.getByText(MARKUP).waitFor();
    page.off("response", note);
    const bodies = await Promise.all(responses.map((response) => response.body()));
    const bytes = bodies.reduce((sum, body) => sum + gzipSync(body).length, 0);
    assert.ok(bytes > 30_000 && bytes < 300_000, `${bytes} bytes`);
    assert.equal(await page.locator("main img").count(), 0);
    assert.equal(await page.getByRole("link", { name: "Edit" }).count(), 0);
  });

  await test.step("a variable is bound, and kept in the address", async () => {
    await page.getByLabel("FACTOR").selectOption("1000");
    await panel("Latest").getByText("3,000").waitFor();
    assert.match(page.url(), /\?var-FACTOR=1000$/);
  });

  await test.step("through a restart it shows that it is stale, and then resumes with nothing lost", async () => {
    await server.kill("SIGTERM");
    for (const title of ["Lines", "Rows", "Count"]) await panel(title).getByText("stale").waitFor();
    server = servers.use(await serve(project.directory, { port: server.port }));
    for (const n of [4, 5]) await ingest(n);
    await panel("Rows").locator("[data-points='5']").waitFor();
    await panel("Count").getByRole("img", { name: /: 5$/ }).waitFor();
    await until("every panel to be live", async () => await page.getByText("stale").count() === 0);
  });

  await test.step("a plain user copies it, edits the copy, and shows that on a wall by token", async () => {
    await press("Copy");
    await page.getByLabel("Dashboard title").fill("Mine");
    await press("Create");
    await press("Add panel");
    await page.getByLabel("Title").fill("Doubled");
    await page.getByLabel("Show as").selectOption("value");
    await page.getByLabel("Query").fill("SELECT SUM(n) * 2 FROM readings");
    await page.getByLabel("Updates").selectOption("once");
    await press("Apply");
    await panel("Doubled").getByText("30").waitFor();
    await press("Save");
    await press("Wall link");
    await press("Make link");
    const link = await page.locator(".wall-link").innerText();
    assert.match(link, /\/dashboards\/mine#token=/);
    await page.context().clearCookies();
    await page.goto("about:blank");
    await page.goto(link);
    await panel("Doubled").getByText("30").waitFor();
    await panel("Rows").locator("[data-points='5']").waitFor();
    assert.equal(await page.getByRole("navigation").count(), 0);
    const forAdmin = await server.send("GET", "/api/dashboards/mine", undefined, basic());
    assert.equal((await forAdmin.json()).error.code, "not_found");
  });

  await test.step("eight charts fed a simulated week keep a flat heap", async () => {
    await page.addInitScript(SIMULATED_SOCKETS);
    await signIn(page, `${server.url}/dashboards/week`);
    await page.getByText("No window yet").nth(7).waitFor();
    const devtools = await page.context().newCDPSession(page);
    async function heapAfter(days: number) {
      await page.evaluate(`feedDays(${days})`);
      await devtools.send("HeapProfiler.collectGarbage");
      return (await devtools.send("Runtime.getHeapUsage")).usedSize;
    }
    const early = await heapAfter(2), late = await heapAfter(5);
    await page.locator("[data-points='1000'] canvas").nth(7).waitFor();
    await page.getByText("shift 20").nth(7).waitFor();
    assert.ok(late - early < 1_000_000, `From ${early} to ${late} bytes`);
  });

  assert.deepEqual(problems, []);
});
