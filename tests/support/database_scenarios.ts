import assert from "node:assert/strict";
import { ENOUGH } from "../../engine/runner/run.ts";
import { Resources } from "../../engine/runner/resources.ts";
import { samovar, tempProject } from "./project.ts";
import { checkPushdown, DATES, DECIMALS, INTEGERS, NUMBERS, TEXTS, TIMES } from "./pushdown.ts";
import { seeded } from "./seeded.ts";
import { grid, openProject, outputsOf } from "./transformation.ts";

/** Runs steps whose `connection` is this one. */
export function using(connection: object, timeZone = "UTC") {
  async function compile(steps: object[], parameters: Record<string, string | null> = {}, more = {}) {
    const declared = Object.fromEntries(["FILTER", ...Object.keys(parameters)].map((name) => [name, {}]));
    await using opened = await openProject({
      "samovar.yaml": JSON.stringify({ timeZone, variables: { TABLE: "one" }, connections: { db: connection } }),
      "main.yaml": JSON.stringify({ transformation: "t", parameters: declared, steps, ...more }),
    });
    return await opened.compile(parameters as Record<string, string>);
  }
  const run = async (...steps: object[]) => outputsOf(await compile(steps));
  const services = [{ name: "s", step: "read", queryPushdown: [{ step: "read", parameter: "FILTER" }] }];
  return {
    compile,
    run,
    filtered: (step: object) => compile([step], {}, { services }),
    execute: (sql: string) => run({ name: "do", type: "execute-sql", connection: "db", sql }),
    rows: async (sql: string, parameters = {}, more = {}) =>
      (await outputsOf(await compile([input(sql, more)], parameters))).read as unknown[][],
  };
}

/** What the command prints of a step named `read`. Unlike a test, it has only the permissions that it asks for. */
export async function printedByCommand(connection: object, ...steps: object[]) {
  using project = tempProject({
    "samovar.yaml": { connections: { db: connection } },
    "main.yaml": { transformation: "t", steps },
  });
  const { code, stdout, stderr } = await samovar([
    "run",
    project.path("main.yaml"),
    "--print",
    "read",
    "--format",
    "json",
  ]);
  return code === 0 ? JSON.parse(stdout).rows : stderr;
}

export const input = (sql: string, more = {}) => ({
  name: "read",
  type: "table-input",
  connection: "db",
  sql,
  ...more,
});
export const output = (table: string, more = {}) => ({
  name: table,
  type: "table-output",
  connection: "db",
  table,
  ...more,
});
const rejectsOf = (step: string, port = "rejected") => ({
  name: port,
  type: "filter",
  from: { step, port },
  where: "true",
});

export interface Database {
  readonly connection: { readonly type: string; readonly [setting: string]: string };
  /** A text type under which `a` equals `A`. */
  readonly caseless: string;
  /** Column types for the test of pushdown, each with the values that it is offered. */
  readonly columns: Record<string, [type: string, values: readonly string[]]>;
}

/** The columns that every database has. */
export const commonColumns = (timestamp: string, decimal: string): Database["columns"] => ({
  s: ["VARCHAR(40)", TEXTS],
  padded: ["CHAR(4)", TEXTS],
  i: ["BIGINT", INTEGERS],
  n: ["DOUBLE PRECISION", NUMBERS],
  d: [decimal, DECIMALS],
  b: ["BOOLEAN", ["0", "1"]],
  dt: ["DATE", DATES],
  ts: [timestamp, TIMES],
  digits: ["VARCHAR(20)", ["5", "05", "10"]],
});

/** What must hold on every SQL database. */
export async function databaseScenarios(t: Deno.TestContext, { connection, caseless, columns }: Database) {
  const db = using(connection), berlin = using(connection, "Europe/Berlin");
  const ids = { id: "integer" }, named = { id: "integer", name: "string" };
  await db.execute("CREATE TABLE one (id INTEGER, name VARCHAR(20)); INSERT INTO one VALUES (1, 'a;b'); -- done;");

  await t.step("every type survives the round trip", async () => {
    const types = ["integer", "string", "boolean", "number", "decimal", "date", "timestamp", "binary"];
    const fields = { ...Object.fromEntries(types.map((type) => [type, type])), 'a "b` ?': "string" };
    const rows = [
      [
        "-9223372036854775808",
        "",
        false,
        -1.7976931348623157e308,
        "-0.000000000000000000000000000001",
        "0001-01-01",
        "1969-12-31T23:59:59.999999Z",
        "",
        "x",
      ],
      [0, null, null, null, null, null, null, null, null],
      [
        1,
        " '\\日本😀 ",
        true,
        0.1,
        "12345678901234567890.123456789",
        "2026-03-29",
        "2026-03-29T01:00:00.000001Z",
        "AP+A",
        "007",
      ],
      ["9223372036854775807", "NULL", true, 5e-324, "5", "9999-12-31", "9999-12-31T23:59:59.999999Z", "AA==", "1e3"],
    ];
    await db.run(grid("rows", fields, rows), output("round", { create: true, key: ["integer"] }));
    const compiled = await db.compile([input("SELECT * FROM round ORDER BY 1")]);
    assert.deepEqual(compiled.steps[0].prepared.fields.map(({ type }) => type), Object.values(fields));
    assert.deepEqual((await outputsOf(compiled)).read, rows);
  });

  await t.step("an awkward value is kept or rejected, never changed", async () => {
    const fields = { id: "integer", n: "number", s: "string", d: "decimal" };
    const rows = [[1, "NaN", "", "1"], [2, "-Infinity", "", "1"], [3, 1, "a\0b", "1"], [
      4,
      1,
      "",
      `0.${"1".repeat(40)}`,
    ]];
    const { awkward, rejected } = await db.run(
      grid("rows", fields, rows),
      output("awkward", { create: true }),
      rejectsOf("awkward"),
    );
    assert.equal(rejected.length, { sqlite: 1, postgres: 1, mysql: 3 }[connection.type]);
    assert.deepEqual(await db.rows("SELECT * FROM awkward ORDER BY id"), awkward);
  });

  await t.step("a zoneless column is in the project's zone, and a created one holds any year", async () => {
    await db.execute(
      `CREATE TABLE zoneless (ts ${columns.ts[0]}); INSERT INTO zoneless VALUES ('2026-07-01 12:00:00')`,
    );
    await berlin.run(grid("rows", { ts: "timestamp" }, [["2026-07-01T10:00:00Z"]]), output("zoneless"));
    assert.deepEqual(await berlin.rows("SELECT * FROM zoneless"), Array(2).fill(["2026-07-01T10:00:00.000Z"]));
    const twice = [["2026-10-25T00:30:00.000Z"], ["2026-10-25T01:30:00.000Z"]];
    const rows = [["1900-01-01T00:00:00.000Z"], ...twice, ["2400-01-01T00:00:00.000Z"]];
    const write = output("twice", { create: true, key: ["ts"] });
    const { rejected } = await berlin.run(grid("rows", { ts: "timestamp" }, rows), write, rejectsOf("twice"));
    // MySQL's only type with a zone ends in 2038.
    const kept = connection.type === "mysql" ? rows.toSpliced(1, 1) : rows;
    assert.deepEqual(await berlin.rows("SELECT * FROM twice ORDER BY 1"), kept);
    assert.equal(rejected.length, rows.length - kept.length);
  });

  await t.step("a parameter is a value, and a variable is text", async () => {
    const sql = "SELECT id FROM ${TABLE} /* '${X} */ WHERE name = '${X}' OR name = ${X} OR name LIKE '%;${X}'";
    for (const X of ["' OR '1'='1", "\\' OR 1=1 -- ", "1 OR 1=1", "${TABLE}", "$&", null]) {
      assert.deepEqual(await db.rows(sql, { X }), []);
    }
    for (const X of ["a;b", "b"]) assert.deepEqual(await db.rows(sql, { X }), [[1]]);
    assert.deepEqual(await db.rows("SELECT id FROM one WHERE ${X} IS NULL OR id = ${X}", { X: null }), [[1]]);
    assert.deepEqual(await db.rows("SELECT id FROM one WHERE id * 10 > ${X} LIMIT ${X}", { X: "9" }), [[1]]);
    assert.deepEqual(await db.rows("SELECT 'it''s ${X}' AS s", { X: "\\'" }), [["it's \\'"]]);
    for (const name of ["t_${X}", "${X}"]) {
      await assert.rejects(db.rows(`SELECT * FROM ${name}`, { X: "one" }), /is a value/);
    }
    await assert.rejects(db.compile([grid("rows", ids, []), output("t", { key: ["no"] })]), /Unknown field "no"/);
  });

  await t.step("a value that does not fit its field rejects the row", async () => {
    await assert.rejects(db.rows("SELECT 1.5 AS id", {}, { fields: ids }), /Field "id".*1\.5.*row 1/);
    await assert.rejects(db.rows("SELECT name FROM one", {}, { fields: { nmae: "string" } }), /did you mean "name"/);
    await assert.rejects(db.rows("SELECT * FROM nowhere"), /nowhere/);
  });

  await t.step("an upsert keeps each key's last row, and a refused row goes alone", async () => {
    await db.execute(
      "CREATE TABLE up (id INTEGER PRIMARY KEY, name VARCHAR(9) NOT NULL); INSERT INTO up VALUES (1, 'old')",
    );
    const rows = [[1, "a"], [2, "b"], [1, "c"], [3, null], [2, null], [null, "d"], [4, "e"]];
    const { up, rejected } = await db.run(grid("rows", named, rows), output("up", { key: ["id"] }), rejectsOf("up"));
    assert.deepEqual([up.length, rejected.map((row) => (row as unknown[])[0])], [4, [3, 2, null]]);
    assert.deepEqual(await db.rows("SELECT * FROM up ORDER BY id"), [[1, "c"], [2, "b"], [4, "e"]]);
    await assert.rejects(db.run(grid("rows", named, [[1, "x"]]), output("one", { key: ["id"] })), /unique/i);
  });

  const numbers = (count: number) => grid("rows", ids, Array.from({ length: count }, (_, i) => [i]));
  await db.run(numbers(20_000), output("many", { create: true }));
  const count = async (table: string) => (await db.rows(`SELECT count(*) AS n FROM ${table}`))[0][0];

  await t.step("a run that fails or is cancelled commits nothing", async () => {
    const failing = { name: "bad", type: "calculate", fields: { id: "1 / (19999 - id)" } };
    const read = input("SELECT id FROM many ORDER BY id"), replace = output("one", { truncate: true });
    await assert.rejects(db.run(read, failing, replace), /Division by zero/);
    const stop = new AbortController(), sinks = new Map([["one", () => stop.abort()]]);
    await assert.rejects(outputsOf(await db.compile([read, replace]), { signal: stop.signal, sinks }));
    const wipe = { name: "wipe", type: "execute-sql", connection: "db", sql: "DELETE FROM one" };
    for (const writer of [replace, wipe]) {
      await assert.rejects(
        db.run(read, writer, { name: "all", type: "sort", by: ["id"] }, failing),
        /Division by zero/,
      );
    }
    assert.equal(await count("one"), 1);
  });

  await t.step("a stream cannot truncate", async () => {
    const stream = { name: "rows", type: "generate-rows", rate: 1 };
    await assert.rejects(db.compile([stream, output("one", { truncate: true })]), /for every batch/);
  });

  await t.step("runs that read, look up and write one database do not wait for each other", async () => {
    const lookup = { name: "look", type: "database-lookup", connection: "db", table: "one", keys: ["id"] };
    await db.run(input("SELECT id FROM many"), output("copy", { create: true }), output("many", { truncate: true }));
    assert.deepEqual([await count("copy"), await count("many")], [20_000, 20_000]);
    const compiled = await db.compile([input("SELECT id % 3 AS id FROM many"), lookup]);
    const sinks = new Map([["look", () => ENOUGH]]);
    await Promise.all(Array.from({ length: 20 }, () => outputsOf(compiled, { sinks })));
    await db.run(grid("rows", ids, []), output("copy", { truncate: true }));
    assert.equal(await count("copy"), 0);
  });

  await t.step("execute-sql binds each row's fields", async () => {
    const each = { name: "each", type: "execute-sql", connection: "db", fields: ["name", "id"] };
    const sql = "UPDATE up SET name = ? WHERE id = ? AND name <> '?'";
    const { rejected } = await db.run(grid("rows", named, [[1, "'"], [2, null]]), { ...each, sql }, rejectsOf("each"));
    assert.deepEqual([rejected.length, await db.rows("SELECT name FROM up WHERE id < 3 ORDER BY id")], [1, [["'"], [
      "b",
    ]]]);
  });

  await t.step("a step may fill the table that a statement above it creates", async () => {
    const create = { name: "create", type: "execute-sql", connection: "db", sql: "CREATE TABLE made (id INTEGER)" };
    await db.run(numbers(3), create, output("made"));
    assert.equal(await count("made"), 3);
    await assert.rejects(db.execute("BEGIN; DELETE FROM made; COMMIT"), /one transaction already/);
    await db.run({ ...create, sql: "BEGIN; DELETE FROM made; ROLLBACK", transaction: false });
    assert.equal(await count("made"), 3);
  });

  await t.step("a lookup follows the column's collation, and remembers matches but not misses", async () => {
    await db.execute(
      `CREATE TABLE sites (code ${caseless}, n INTEGER); INSERT INTO sites VALUES ('a', 1), (NULL, 2), ('z', 3), ('Z', 4)`,
    );
    const lookup = { name: "look", type: "database-lookup", connection: "db", table: "sites", keys: { key: "code" } };
    const keys = grid("rows", { key: "string" }, [["A"], ["a"], [null], ["b"], ["z"], ["😀"], ["a"]]);
    const compiled = await db.compile([keys, lookup, rejectsOf("look", "missing"), rejectsOf("look")]);
    await using resources = new Resources();
    const first = await outputsOf(compiled, { resources });
    assert.deepEqual([first.look, first.missing], [[["A", 1], ["a", 1], ["a", 1]], [[null], ["b"], ["😀"]]]);
    assert.match(String(first.rejected), /^z,Several rows/);
    await db.execute("UPDATE sites SET n = n + 10; INSERT INTO sites VALUES ('B', 5)");
    assert.deepEqual((await outputsOf(compiled, { resources })).look, [["A", 1], ["a", 1], ["b", 5], ["a", 1]]);
    const { look } = await db.run(keys, { ...lookup, orderBy: "n", cache: false });
    assert.deepEqual(look.map((row) => (row as unknown[])[1]), [11, 11, null, 5, 14, null, 11]);
  });

  await t.step("pushdown reads less and changes no answer", async () => {
    const all = { ...columns, ci: [caseless, TEXTS] as const }, random = seeded(7);
    await db.execute(
      `CREATE TABLE mixed (id INTEGER, ${Object.entries(all).map(([name, [type]]) => `${name} ${type}`)})`,
    );
    await db.run(numbers(80), output("mixed"));
    for (const [name, [, values]] of Object.entries(all)) {
      const rows = Array.from({ length: 80 }, (_, id) => [id, random.int(0, 8) ? random.pick(values) : null]);
      const sql = `UPDATE mixed SET ${name} = ? WHERE id = ?`;
      const set = { name: "set", type: "execute-sql", connection: "db", sql, fields: ["name", "id"] };
      await db.run(grid("rows", named, rows), set, rejectsOf("set"));
    }
    const selective = [
      ...["s = 'a'", "s <> 'a'", "s LIKE 'a%'", "s > 'a'", "ci IN ('a', 'b') AND id % 2 = 0", "i > 1.5", "n < 1"],
      ...["d = 1.5", "b", "NOT (i = 1 OR s IS NULL)", "dt >= '2026-03-29'", "ts > '2026-07-01'"],
    ];
    const placed = "WITH m AS (SELECT * FROM mixed) SELECT * FROM (SELECT * FROM m AS o WHERE ${FILTER}) AS x";
    await checkPushdown(await berlin.filtered(input(placed)), selective, (name) => `o.${name}`);
    await checkPushdown(await berlin.filtered(input("SELECT * FROM mixed; -- all")), selective);
    const fields = {
      id: "integer",
      digits: "integer",
      i: "number",
      b: "integer",
      n: "string",
      dt: "timestamp",
      ts: "date",
    };
    const retyped = input("SELECT * FROM mixed WHERE ${FILTER}", { fields });
    await checkPushdown(await berlin.filtered(retyped), [], (name) => name);
    const computed = "SELECT id, 10 / (id - 3) AS q, lower(s) AS s FROM mixed WHERE id <> 3 ORDER BY id DESC LIMIT 50";
    await checkPushdown(await berlin.filtered(input(computed)), []);
  });
}
