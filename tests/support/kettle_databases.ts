// What Kettle's database steps must do on every kind of database.
import assert from "node:assert/strict";
import { dataGrid, ktr, runKtr, type Step } from "./kettle.ts";

export const query = (name: string, sql: string, more = {}): Step => ({
  name,
  type: "TableInput",
  from: [],
  connection: "db",
  sql,
  limit: 0,
  ...more,
});
const onTable = (type: string, lookup: object, more = {}): Step => ({
  name: "out",
  type,
  connection: "db",
  lookup: { table: "Parts", ...lookup },
  ...more,
});
const key = (field: string, name?: string, condition = "=", name2?: string) => ({ field, name, condition, name2 });
const ERROR_HOP = {
  step_error_handling: { error: { source_step: "out", target_step: "bad", is_enabled: true, codes_valuename: "code" } },
};

/** `connection` is the element of that name, without the name. */
export async function kettleDatabaseScenarios(t: Deno.TestContext, connection: object) {
  const whole = (steps: Step[], more = {}) =>
    runKtr(ktr(steps, { connection: { name: "db", ...connection }, ...more }));
  const run = async (steps: Step[], more = {}) => (await whole(steps, more)).rows;
  const script = (sql: string, more = {}): Step => ({ name: "do", type: "ExecSQL", connection: "db", sql, ...more });
  const stored = async (what = "id, name, qty") =>
    (await run([query("q", `SELECT ${what} FROM ${table} ORDER BY 1, 2`)])).q;
  const table = "Parts";
  const scenario = (name: string, body: () => Promise<void>) =>
    t.step(name, async () => {
      await run([script(`DROP TABLE IF EXISTS Parts;
        CREATE TABLE Parts (id integer, name varchar(20), qty integer CHECK (qty >= 0), price double precision, ok char(1));
        INSERT INTO Parts (id, name, qty) VALUES (1, 'bolt', 10), (2, 'nut', 20), (2, 'washer', 30), (3, NULL, 40)`)]);
      await body();
    });
  const parts = (...rows: unknown[][]) => dataGrid("in", { n: "Integer", label: "String", q: "Integer" }, rows);

  await scenario("a query pastes its variables, stops at its limit and numbers repeated columns", async () => {
    const parameter = Object.entries({ T: "Parts", IDS: "1, 3", NAMES: "bolt','nut" })
      .map(([name, default_value]) => ({ name, default_value }));
    const { rows, fields } = await whole([
      query("a", "SELECT id, qty AS id FROM ${T} WHERE id IN (%%IDS%%) ORDER BY qty", { variables_active: true }),
      query("b", "SELECT qty FROM Parts WHERE name IN ('${NAMES}') ORDER BY qty DESC", {
        variables_active: true,
        limit: 1,
      }),
      query("c", "SELECT '${T}' AS t"),
    ], { info: { name: "t", parameters: { parameter } } });
    assert.deepEqual([rows.a, fields.a, rows.b, rows.c], [[[1, 10], [3, 40]], ["id", "id_1"], [[20]], [["${T}"]]]);
  });

  await scenario("a procedure is called for each row, with its values bound", async () => {
    const { type } = connection as { type: string }, arg = ["n", "label"].map((name) => ({ name, direction: "IN" }));
    const call = { name: "call", type: "DBProc", connection: "db", procedure: "add_part", lookup: { arg } };
    if (type !== "POSTGRESQL") return await assert.rejects(run([parts(), call]), /Calling a procedure other than/);
    const body = "INSERT INTO Parts (id, name) VALUES (a, b)";
    await run([script(`CREATE FUNCTION add_part(a bigint, b text) RETURNS void LANGUAGE sql AS '${body}'`)]);
    assert.deepEqual((await run([parts([8, "it's", 0], [9, null, 0]), call])).call, [[8, "it's", 0], [9, null, 0]]);
    assert.deepEqual((await stored()).slice(4), [[8, "it's", null], [9, null, null]]);
    await assert.rejects(run([parts(), { ...call, result: { name: "r" } }]), /A procedure's result/);
  });

  await scenario("each row takes the next value of a database's sequence", async () => {
    const next = {
      name: "next",
      type: "Sequence",
      use_database: true,
      connection: "db",
      seqname: "Ids",
      valuename: "Id",
    };
    const steps = [dataGrid("in", { n: "Integer" }, [[1], [1], [1]]), next];
    if ((connection as { type: string }).type !== "POSTGRESQL") {
      return await assert.rejects(run(steps), /other than in/);
    }
    await run([script("CREATE SEQUENCE ids START 5")]);
    assert.deepEqual((await run(steps)).next, [[1, 5], [1, 6], [1, 7]]);
  });

  await scenario("a query takes its values from a step, all at once or for each row", async () => {
    const ids = dataGrid("ids", { n: "Integer" }, [[3], [2]]), from = { from: ["ids"], lookup: "ids" };
    const rows = await run([
      ids,
      query("all", "SELECT qty FROM Parts WHERE id < ? AND id >= ? ORDER BY qty", from),
      query("each", "SELECT qty FROM Parts WHERE id = ? ORDER BY qty", { ...from, execute_each_row: true, limit: 1 }),
    ]);
    assert.deepEqual([rows.all, rows.each], [[[20], [30]], [[40], [20]]]);
    await assert.rejects(run([ids, query("few", "SELECT qty FROM Parts WHERE id = ?", from)]), /one \? for each value/);
  });

  await scenario("a join keeps the order, and a row without an answer if it is outer", async () => {
    const sql = "SELECT qty AS q FROM Parts WHERE id = ? ORDER BY qty",
      parameter = { field: { name: "n", type: "Integer" } };
    const { rows, fields } = await whole([
      parts([9, "x", 0], [2, "y", 0]),
      { name: "out", type: "DBJoin", connection: "db", sql, parameter, outer_join: true, rowlimit: 0 },
    ]);
    assert.deepEqual(rows.out, [[9, "x", 0, null], [2, "y", 0, 20], [2, "y", 0, 30]]);
    assert.deepEqual(fields.out, ["n", "label", "q", "q_1"]);
  });

  await scenario("output maps columns, rounds to a precision, and spells booleans as the connection says", async () => {
    const fields = {
      n: "Integer",
      s: { type: "String", set_empty_string: true },
      p: { type: "Number", precision: 1 },
      b: "Boolean",
    };
    const field = Object.entries({ ID: "n", name: "s", price: "p", ok: "b" })
      .map(([column_name, stream_name]) => ({ column_name, stream_name }));
    const { out } = await run([
      dataGrid("in", fields, [[7, "", "1.26", "Y"]]),
      {
        name: "out",
        type: "TableOutput",
        connection: "db",
        table,
        truncate: true,
        specify_fields: true,
        fields: { field },
      },
    ]);
    assert.equal((out[0] as unknown[])[2], 1.26);
    assert.deepEqual(await stored("id, name, price, ok"), [[7, null, 1.3, "Y"]]);
  });

  await scenario("a row that the table refuses fails the run, takes the error hop, or is ignored", async () => {
    const rows = dataGrid("in", { id: "Integer", qty: "Integer" }, [[7, -1], [8, 1]]);
    const out = { name: "out", type: "TableOutput", connection: "db", table };
    await assert.rejects(run([rows, out]));
    assert.deepEqual((await run([rows, out, { name: "bad", type: "Dummy" }], ERROR_HOP)).bad, [[7, -1, null]]);
    assert.deepEqual((await run([rows, { ...out, ignore_errors: true }])).out, [[7, -1], [8, 1]]);
    assert.deepEqual((await stored("id, qty")).slice(4), [[8, 1], [8, 1]]);
  });

  await scenario("a script runs before any row is written, and a later step sees the rows", async () => {
    const { seen } = await run([
      dataGrid("in", { id: "Integer", qty: "Integer" }, [[7, 1]]),
      { name: "out", type: "TableOutput", connection: "db", table },
      query("seen", "SELECT id FROM Parts", { from: ["out"], lookup: "out" }),
      script("DELETE FROM Parts", { from: [] }),
    ]);
    assert.deepEqual(seen, [[7]]);
  });

  await scenario("insert / update needs no index, and sees its own rows", async () => {
    const value = [
      { name: "id", rename: "n", update: false },
      { name: "name", rename: "label", update: false },
      { name: "qty", rename: "q", update: true },
    ];
    await run([parts([2, "x", 20], [5, "y", 1], [5, "z", 2]), onTable("InsertUpdate", { key: key("id", "n"), value })]);
    assert.deepEqual(await stored(), [[1, "bolt", 10], [2, "nut", 20], [2, "washer", 20], [3, null, 40], [5, "y", 2]]);
    const byName = { key: key("name", "label", "= ~NULL"), value };
    await run([parts([9, null, 9]), onTable("InsertUpdate", byName)]);
    await run([parts([9, "bolt", 9]), onTable("InsertUpdate", byName, { update_bypassed: true })]);
    assert.deepEqual((await stored("qty, id")).flat(), [2, 5, 9, 3, 10, 1, 20, 2, 20, 2]);
  });

  await scenario("update fails on a missing key unless told otherwise, and delete takes ranges", async () => {
    const rows = parts([1, "a", 11], [9, "b", 0]),
      lookup = { key: key("id", "n"), value: { name: "qty", rename: "q" } };
    await assert.rejects(run([rows, onTable("Update", lookup)]), /No row of "Parts" matches/);
    const { out } = await run([rows, onTable("Update", lookup, { error_ignored: true, ignore_flag_field: "hit" })]);
    assert.deepEqual(out, [[1, "a", 11, true], [9, "b", 0, false]]);
    await run([
      parts([20, "", 40]),
      onTable("Delete", { key: [key("qty", "n", "BETWEEN", "q"), key("name", "", "IS NOT NULL")] }),
    ]);
    assert.deepEqual(await stored(), [[1, "bolt", 11], [3, null, 40]]);
  });

  await scenario("a lookup converts, orders, and has defaults only for a miss", async () => {
    const rows = parts([2, "w%", 25], [3, "%", 5], [9, "b%", 99]);
    const value = [{ name: "name", default: "none", type: "String" }, { name: "qty", rename: "q", type: "String" }];
    const lookup = { key: key("id", "n"), value, orderby: "qty DESC" };
    const added = async (more: object) =>
      (await run([rows, onTable("DBLookup", { ...lookup, ...more })])).out.map((row) => (row as unknown[]).slice(3));
    assert.deepEqual(await added({}), [["washer", "30"], [null, "40"], ["none", null]]);
    assert.deepEqual(await added({ key: key("qty", "q", "<"), eat_row_on_failure: true }), [["nut", "20"], [
      null,
      "40",
    ]]);
    assert.deepEqual(await added({ key: key("name", "label", "LIKE") }), [["washer", "30"], ["washer", "30"], [
      "bolt",
      "10",
    ]]);
    await assert.rejects(added({ fail_on_multiple: true }), /Several rows/);
    const { bad } = await run([rows, onTable("DBLookup", lookup), { name: "bad", type: "Dummy" }], ERROR_HOP);
    assert.deepEqual(bad, [[9, "b%", 99, "DBL001"]]);
  });

  await scenario("a script for each row binds its values, even those in quotes", async () => {
    const each = { execute_each_row: true, arguments: { argument: [{ name: "label" }, { name: "n" }] } };
    await run([parts([1, "o'k", 0]), script("UPDATE Parts SET name = '<?>' WHERE id = ?", each)]);
    await run([parts([3, "pin", 0]), script("UPDATE Parts SET name = ? WHERE id = ?", { ...each, set_params: true })]);
    assert.deepEqual((await stored()).map((row) => (row as unknown[])[1]), ["<o'k>", "nut", "washer", "pin"]);
  });
}
