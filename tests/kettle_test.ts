import assert from "node:assert/strict";
import { DatabaseSync } from "node:sqlite";
import { dataGrid, ktr, xml } from "./support/kettle.ts";
import { samovar, serve, tempProject, until } from "./support/project.ts";

const connection = { name: "shop", type: "SQLITE", access: "Native", database: "shop.db" };
const orders = { name: "orders", type: "TableInput", connection: "shop", sql: "SELECT region, qty FROM orders" };
const filled = {
  name: "filled",
  type: "IfNull",
  selectValuesType: true,
  valuetypes: { valuetype: { name: "Integer", value: 0 } },
};

function withShop(project: ReturnType<typeof tempProject>) {
  const database = new DatabaseSync(project.path("shop.db"));
  database.exec("CREATE TABLE orders (region TEXT, qty INTEGER); INSERT INTO orders VALUES ('north', NULL), (NULL, 2)");
  database.close();
}

async function rowsOf(file: string, step: string) {
  const { code, stdout, stderr } = await samovar(["run", file, "--print", step, "--format", "json"]);
  assert.equal(code, 0, stderr);
  return JSON.parse(stdout).rows;
}

Deno.test("convert asks a database only for types that matter, and gives the same rows", async () => {
  using project = tempProject({
    "typed.ktr": ktr([orders, filled], { connection }),
    "plain.ktr": ktr([orders, { name: "out", type: "Dummy" }], { connection }),
  });
  assert.equal((await samovar(["check", project.directory])).code, 0);
  assert.match((await samovar(["convert", project.path("plain.ktr")])).stdout, /type: table-input/);
  assert.match((await samovar(["convert", project.path("typed.ktr")])).stderr, /depends on fields .*shop/);

  withShop(project);
  project.write("typed.yaml", (await samovar(["convert", project.path("typed.ktr")])).stdout);
  for (const file of ["typed.ktr", "typed.yaml"]) {
    assert.deepEqual(await rowsOf(project.path(file), "filled"), [["north", 0], [null, 2]]);
  }
});

Deno.test("check counts the files that open, and what blocks the others", async () => {
  const grid = dataGrid("in", { n: "Integer" }, [[1]]), step = (type: string) => ({ name: type, type });
  using project = tempProject({
    "a.ktr": ktr([grid]),
    "b.ktr": ktr([grid, step("MetaInject"), step("XMLOutput")]),
    "more/c.KTR": ktr([grid, step("XMLOutput")]),
    "d.ktr": "<transformation>",
    "e.ktr": ktr([orders], { connection: { ...connection, type: "MSSQL" } }),
  });
  const { code, stdout, stderr } = await samovar(["check", project.directory]);
  assert.equal(code, 1);
  assert.match(stdout, /b\.ktr:\d+:\d+: Step "MetaInject" \(MetaInject\): This type of step is not supported/);
  assert.match(
    stderr,
    /1 of 5 Kettle files opens\n.*\n {2}XMLOutput: 2 files\n {2}MSSQL connections: 1 file\n {2}MetaInject: 1 file\n$/,
  );
});

Deno.test("check only warns of a variable that a run may be given, and reports a grant of no service", async () => {
  const rows = { name: "g", type: "RowGenerator", limit: "${COUNT}" };
  const job = xml({ job: { name: "Job 1", entries: { entry: { name: "S", type: "SPECIAL", start: true } } } });
  using project = tempProject({ "a.ktr": ktr([rows]), "one.kjb": job, "copy.kjb": job });
  const { code, stderr } = await samovar(["check", project.directory]);
  assert.equal(code, 0);
  assert.match(stderr, /a\.ktr:\d+:\d+: Unknown variable "COUNT"[^]*3 of 3 Kettle files open/);

  project.write("samovar.yaml", "access:\n  sales: [analysts]");
  const { stdout } = await samovar(["check", project.directory]);
  assert.match(stdout, /samovar\.yaml:2:3: No file that opens has a service "sales"/);
});

Deno.test("a server shows a Kettle file as it was drawn, but never its XML", async () => {
  const placed = (step: object, xloc: number) => ({ ...step, GUI: { xloc, yloc: 50 } });
  const steps = [placed(orders, 10), placed(filled, 200)];
  using project = tempProject({ "sales.ktr": ktr(steps, { connection }) });
  withShop(project);
  await using server = await serve(project.directory);
  const view = async () => await (await server.send("GET", "/api/file/kettle?path=sales.ktr")).json();

  const { outline, problems } = await view();
  assert.deepEqual(outline.nodes.map(({ type, at }) => [type, at.x]), [["TableInput", 10], ["IfNull", 200]]);
  assert.deepEqual([outline.hops, problems], [[{ from: "orders", to: "filled" }], []]);
  const preview = await server.send("POST", "/api/file/preview", { path: "sales.ktr", step: "filled" });
  assert.deepEqual((await preview.json()).rows, [["north", 0], [null, 2]]);
  assert.match(await (await server.send("GET", "/api/file?path=sales.ktr")).text(), /is a Kettle file/);

  project.write("sales.ktr", ktr([...steps, { name: "java", type: "UserDefinedJavaClass" }], { connection }));
  await until("the reload", async () => (await view()).problems.length === 1);
  assert.deepEqual((await view()).outline.nodes.map(({ isRefused }) => !!isRefused), [false, false, true]);
});
