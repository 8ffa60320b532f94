import assert from "node:assert/strict";
import { DatabaseSync } from "node:sqlite";
import { openHost } from "../tests/support/host.ts";
import { dataGrid, ktr, refusalsOf } from "../tests/support/kettle.ts";
import { query } from "../tests/support/kettle_databases.ts";
import { dataServices, optimization } from "../tests/support/kettle_services.ts";
import { readKettle } from "./mod.ts";

const POOLED = { sanitizeOps: false, sanitizeResources: false };
const GRID = dataGrid("Some rows", { n: "Integer" }, [[1], [2], [3]]);

function salesHost(sql: string, ...push_down_opt_meta: object[]) {
  const sales = ktr([query("Orders", sql, { variables_active: true })], {
    connection: { name: "db", type: "SQLITE", database: "sales.db" },
    ...dataServices({ sales: { step_name: "Orders", streaming: false, row_limit: 0, push_down_opt_meta } }),
  });
  return openHost({ "sales.ktr": sales }, {
    before(folder) {
      using database = new DatabaseSync(`${folder}/sales.db`);
      database.exec("CREATE TABLE o (r text, q int); INSERT INTO o VALUES ('north', 1), ('south', 2), ('o''k', 3)");
    },
  });
}

Deno.test("query pushdown and the cache come from the file", POOLED, async () => {
  const field_mappings = [{ source_field_name: "region", target_field_name: "r" }];
  await using host = await salesHost(
    "SELECT r AS region, q FROM o WHERE ${WHERE}",
    optimization("paramgen.ParameterGeneration", { parameter_name: "WHERE", field_mappings }, { step_name: "Orders" }),
    optimization("cache.ServiceCache", { time_to_live: null }),
  );
  const ask = () => host.query("SELECT q FROM sales WHERE region = 'south'");
  const { rows, sourceRows, cache } = await ask();
  assert.deepEqual([rows, sourceRows, cache, (await ask()).cache], [[[2]], 1, "miss", "hit"]);
  assert.equal((await host.rows("SELECT * FROM sales")).length, 3);
});

Deno.test("a pushed parameter's format is SQL, and its value stays a value", POOLED, async () => {
  const definitions_list = [{ column_name: "r", parameter_name: "R_QUERY", parameter_format: "WHERE r = '%s'" }];
  await using host = await salesHost(
    "SELECT * FROM o ${R_QUERY}",
    optimization("pushdown.ParameterPushdown", { definitions_list }),
  );
  const { rows, sourceRows, cache } = await host.query("SELECT q FROM sales WHERE r = 'o''k'");
  assert.deepEqual([rows, sourceRows, cache], [[[3]], 1, "off"]);
  assert.equal((await host.query("SELECT q FROM sales WHERE r = ''' OR ''1''=''1'")).sourceRows, 0);
  assert.equal((await host.rows("SELECT * FROM sales")).length, 3);
  await assert.rejects(
    host.query("SELECT * FROM sales WHERE PARAMETER('R_QUERY') = 'UNION SELECT 1, 2'"),
    /not run as SQL/,
  );
});

Deno.test("a row limit cuts the rows before the filter, and samovar.yaml grants access", async () => {
  const services = dataServices({ Few: { step_name: GRID.name, row_limit: 2 }, every: { step_name: GRID.name } });
  await using host = await openHost({
    "a.ktr": ktr([GRID], services),
    "samovar.yaml": { access: { few: ["viewers"] } },
  });
  const viewer = { name: "v", roles: ["viewers"] };
  assert.deepEqual((await host.query("SELECT n FROM few WHERE n > 1", {}, viewer)).rows, [[2]]);
  await assert.rejects(host.query("SELECT n FROM every", {}, viewer), /every/);
  assert.equal((await host.rows("SELECT n FROM every")).length, 3);
});

Deno.test("a streaming service keeps its limits and drops its cache", () => {
  const push_down_opt_meta = [optimization("cache.ServiceCache", { time_to_live: 60 })];
  const live = { step_name: GRID.name, streaming: true, row_limit: 5000, time_limit: 0, push_down_opt_meta };
  assert.deepEqual(readKettle("/a.ktr", ktr([GRID], dataServices({ live }))).value.services, [
    { name: "live", step: GRID.name, streaming: { rowsLimit: 5000 } },
  ]);
});

Deno.test("a service of a missing step, or with an unknown optimization, is refused", async () => {
  const refusal = (service: object) => refusalsOf(ktr([GRID], dataServices({ s: service })));
  assert.match(await refusal({ step_name: "gone" }), /The step "gone" of the service "s" does not run/);
  assert.match(await refusal({ step_name: GRID.name, push_down_opt_meta: [optimization("x.Magic", {})] }), /"Magic"/);
});
