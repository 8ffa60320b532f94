import assert from "node:assert/strict";
import { grid, openHost } from "../../tests/support/host.ts";
import { CATALOG_FIELDS } from "./columns.ts";

const ANALYST = { name: "ann", roles: ["analysts"] };
const OPEN = { "open.yaml": grid("Open Sales", { Qty: "integer" }, [[1]], { access: ["analysts"] }) };
const CLOSED = { "closed.yaml": grid("payroll", { salary: "decimal" }, [[1]]) };

Deno.test("the catalog", async (t) => {
  await using both = await openHost({ ...CLOSED, ...OPEN }), alone = await openHost(OPEN);

  await t.step("is the same to a caller as if the services that it may not read did not exist", async () => {
    const [[oid]] = await both.rows("SELECT 'payroll'::regclass::oid");
    const queries = [
      ...CATALOG_FIELDS.keys().map((id) => `SELECT * FROM ${id}`),
      `SELECT to_regclass('payroll'), ${oid}::regclass, pg_table_is_visible(${oid})`,
      "SELECT 'payroll'::regclass",
      "SELECT has_table_privilege('payroll', 'select')",
      "EXPLAIN SELECT oid::regclass, relname::regclass, pg_table_is_visible(oid) FROM pg_class",
    ];
    for (const sql of queries) {
      const [seen, expected] = await Promise.all(
        [both, alone].map(({ query }) => query(sql, {}, ANALYST).then(({ rows }) => rows, String)),
      );
      assert.deepEqual(seen, expected, sql);
    }
  });

  await t.step("lists every table under a name that reads it, with the columns that it gives", async () => {
    const listed = await both.rows(`SELECT attrelid::regclass, string_agg(attname, ' ' ORDER BY attnum)
      FROM pg_attribute GROUP BY attrelid`);
    const names = listed.map(([name]) => name);
    for (const name of ['"Open Sales"', "payroll", "system.services", "pg_class"]) {
      assert.ok(names.includes(name), name);
    }
    for (const [name, columns] of listed) {
      const { fields } = await both.host.describe({ sql: `SELECT * FROM ${name}` }, { name: "a", roles: ["admin"] });
      assert.equal(fields.map(({ name }) => name).join(" "), columns);
    }
  });

  await t.step("lets a column win over a bare function", async () => {
    assert.deepEqual(await both.rows("SELECT user, current_user FROM (SELECT 'x' AS user)"), [["x", "admin"]]);
  });

  await t.step("refuses sets and nestings past the limits", async () => {
    const nested = (wrap: (inner: string) => string) => Array.from({ length: 30 }).reduce(wrap as never, "true");
    for (
      const sql of [
        "SELECT generate_series(1, 100001)",
        'SELECT generate_series(1, qty * 1001) FROM "Open Sales"',
        `SELECT ${nested((inner) => `(${inner}) > ANY ('{t,f}')`)}`,
        `SELECT ${nested((inner) => `true = ANY ((SELECT ARRAY[${inner}])::bool[])`)}`,
        `SELECT 'a'${" || 'a'".repeat(50_000)}`,
        `SELECT 'a' = ANY ('{}'${"::text[]".repeat(50_000)})`,
      ]
    ) await assert.rejects(both.rows(sql), { code: "limit_exceeded" }, sql.slice(0, 60));
  });
});
