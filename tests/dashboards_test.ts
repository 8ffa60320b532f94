import assert from "node:assert/strict";
import { basic, PASSWORD, samovar, serve, tempProject, until } from "./support/project.ts";

const SALES = {
  transformation: "sales",
  steps: [{
    name: "rows",
    type: "data-grid",
    fields: { region: "string", qty: "integer" },
    rows: [["n", 1], ["s", 2]],
  }],
  services: [{ name: "sales", step: "rows", access: ["viewers"] }, { name: "payroll", step: "rows" }],
};
const board = (name: string, sql = "SELECT 1 FROM sales", more = "") =>
  `dashboard: ${name}\n${more}variables: { R: {} }\npanels:\n  - sql: ${sql}\n`;

Deno.test("check places each fault of a dashboard, and passes over other tools' files", async () => {
  using project = tempProject({
    "a.yaml": board("a", "SELECT ${RR} FROM sales"),
    "b.yaml": board("b", "|\n      SELECT 1\n      FROM FROM"),
    "c.yaml": board("c") + "    tpye: bars\n",
    "d.yaml": board("d") + "    window: { mode: time, size: soon }\n",
    "e.yaml": board("e", "SELECT 'a${R}'"),
    "f.yaml": board("twin"),
    "g.yaml": board("twin"),
    "grafana.yaml": "dashboard: { uid: x }\npanels: []\n",
  });
  const [all, one] = await Promise.all([
    samovar(["check", project.directory]),
    samovar(["check", project.path("f.yaml")]),
  ]);
  const text = all.stdout + all.stderr;
  assert.deepEqual([all.code, one.code], [1, 0], one.stdout + one.stderr);
  assert.deepEqual(
    text.match(/\w+\.yaml:\d+:\d+/g),
    ["a.yaml:4:17", "b.yaml:6:12", "c.yaml:5:5", "d.yaml:5:13", "e.yaml:4:17", "g.yaml:1:12"],
    text,
  );
});

Deno.test("dashboards over HTTP", async (test) => {
  using project = tempProject({
    "sales.yaml": SALES,
    "open.yaml": board("open", "SELECT qty FROM sales WHERE region IN (${R}, '${R}') -- ${X}", "access: [viewers]\n"),
    "closed.yaml": board("closed", "SELECT qty FROM payroll"),
  });
  await using server = await serve(project.directory);
  const call = async (as: string, method: string, path: string, body?: unknown) => {
    const response = await server.send(method, `/api${path}`, body, as);
    return { status: response.status, ...JSON.parse(await response.text() || "{}") };
  };
  const names = async (as: string) =>
    (await call(as, "GET", "/dashboards")).dashboards.map(({ name }: { name: string }) => name);
  const admin = basic(), ann = basic("ann");
  const addAnn = () => call(admin, "POST", "/users", { name: "ann", password: PASSWORD, roles: ["viewers"] });
  await addAnn();

  await test.step("a user sees what their roles may, and a limited token what it can read", async () => {
    assert.deepEqual(await names(ann), ["open"]);
    for (const path of ["closed", "closed/source"]) {
      assert.equal((await call(ann, "GET", `/dashboards/${path}`)).status, 404);
    }
    const { token } = await call(admin, "POST", "/tokens", { name: "wall", read: ["payroll"] });
    assert.deepEqual(await names(`Bearer ${token}`), ["closed"]);
  });

  await test.step("a variable is bound, whatever its value", async () => {
    const { panels: [{ sql, variables }], file } = await call(ann, "GET", "/dashboards/open");
    assert.deepEqual([variables, file], [["R"], undefined]);
    assert.deepEqual(await server.rows(sql, { parameters: ["s"] }), [[2]]);
    assert.deepEqual(await server.rows(sql, { parameters: ["') OR ('a'='a"] }), []);
  });

  await test.step("one's own are private, never overwritten unseen, and bounded", async () => {
    const save = (name: string, text: string, revision: string | null = null) =>
      call(ann, "PUT", `/dashboards/${name}`, { text, revision });
    const { revision } = await save("mine", board("mine"));
    assert.ok(!(await names(admin)).includes("mine"));
    assert.equal((await save("mine", board("mine", "SELECT 2"), revision)).status, 200);
    assert.equal((await save("mine", board("mine", "SELECT 3"), revision)).status, 409);
    assert.equal((await save("open", board("open"))).status, 409);
    assert.match((await save("x", board("y"))).error.message, /must be "x"/);
    assert.match((await save("x", board("x", "SELECT 1", "access: [a]\n"))).error.message, /Only you/);
    assert.match((await save("x", board("x") + "#".repeat(70_000))).error.message, /at most 64 KiB/);
    assert.equal((await call(ann, "DELETE", "/dashboards/open")).status, 404);
    assert.deepEqual(await names(ann), ["open", "mine"]);
  });

  await test.step("a new user inherits nothing from a removed namesake", async () => {
    await call(admin, "DELETE", "/users/ann");
    await addAnn();
    assert.deepEqual(await names(ann), ["open"]);
  });

  await test.step("a broken file keeps its last good version, and a removed one goes", async () => {
    project.write("open.yaml", "dashboard: open\npanels: [");
    Deno.removeSync(project.path("closed.yaml"));
    await until("the reload", async () => !(await names(admin)).includes("closed"));
    assert.equal((await call(ann, "GET", "/dashboards/open")).panels.length, 1);
  });
});
