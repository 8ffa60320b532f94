import assert from "node:assert/strict";
import { output, using } from "../support/database_scenarios.ts";
import { ADMIN, openHost } from "../support/host.ts";
import { MARIADB, startMariadb } from "../support/mariadb.ts";
import { MONGOD, startMongodb } from "../support/mongodb.ts";
import { startPostgres } from "../support/postgres.ts";
import { range, tempProject } from "../support/project.ts";
import { seeded } from "../support/seeded.ts";
import { grid } from "../support/transformation.ts";

// Pools outlive a run on purpose.
const POOLED = { sanitizeOps: false, sanitizeResources: false };
const QUERIES = Number(Deno.env.get("QUERIES") ?? 80);

const FIELDS = { id: "integer", region: "string", s: "string", i: "integer", n: "number", ts: "timestamp" };
const VALUES = {
  region: ["north", "North", "south", "o'x"],
  s: ["", "a", "A", "a ", "ab", "é", "e", "%", "a_", "\\", "日本"],
  i: [-1, 0, 1, 2, 10],
  n: [-0.5, 0, 0.1, 1, 1e20],
  ts: ["1960-01-01T00:00:00Z", "2026-03-29T01:00:00Z", "2050-07-01T12:00:00.001Z"],
};
type Name = keyof typeof VALUES;
const NAMES = Object.keys(VALUES) as Name[];
const filling = seeded(1);
const ROWS = range(0, 60).map((
  id,
) => [id, ...NAMES.map((c) => filling.int(0, 5) ? filling.pick<unknown>(VALUES[c]) : null)]);

/** Queries over the table `@`. Their terms come from a small stock, so that later ones meet earlier cache entries. */
function* queries(seed: number) {
  const { int, pick } = seeded(seed);
  const spelt = (value: unknown) => typeof value === "string" ? `'${value.replaceAll("'", "''")}'` : `${value}`;
  function condition(depth: number): string {
    if (depth > 0 && int(0, 2) === 0) {
      return `${pick(["", "NOT "])}(${condition(depth - 1)} ${pick(["AND", "OR"])} ${condition(depth - 1)})`;
    }
    const name = pick(NAMES), not = pick(["", "", "NOT "]);
    const value = () => int(0, 12) ? spelt(pick<unknown>(VALUES[name])) : "NULL";
    return pick([
      `#.${name} ${pick(["=", "<>", "<", "<=", ">", ">="])} ${value()}`,
      `#.${name} ${not}IN (${value()}, ${value()})`,
      `#.${name} ${not}BETWEEN ${value()} AND ${value()}`,
      `#.${name} IS ${not}NULL`,
      `#.s ${not}${pick(["LIKE", "ILIKE"])} ${spelt(pick(["a%", "_", "%e%", "A_", "\\%", "%\\\\"]))}`,
      `#.region = ${spelt(pick(VALUES.region))}`,
      "#.id % 3 = 0",
    ]);
  }
  const stock = range(0, 30).map(() => condition(2));
  const where = (alias: string) => range(0, int(1, 2)).map(() => pick(stock)).join(" AND ").replaceAll("#", alias);
  while (true) {
    const [a, b] = [where("a"), where("b")], key = pick(NAMES), not = pick(["", "NOT "]);
    const join = `${pick(["", "LEFT", "RIGHT", "FULL"])} JOIN ${pick(["@", "plain"])} b ON a.${key} = b.${key}`;
    const sql = pick([
      `SELECT * FROM @ a WHERE ${a}`,
      `SELECT id FROM @ a WHERE ${a} ORDER BY id DESC LIMIT ${int(0, 5)}`,
      `SELECT count(*) FROM (SELECT id FROM @ a WHERE ${a} LIMIT ${int(1, 5)}) x`,
      `SELECT * FROM (SELECT * FROM @ ORDER BY id LIMIT 20) a WHERE ${a}`,
      `SELECT ${key}, count(*) FROM @ a WHERE ${a} GROUP BY 1`,
      `SELECT a.id, b.id FROM @ a ${join} WHERE ${pick([a, b, `${a} AND ${b}`, `${a} OR ${b}`])}`,
      `SELECT a.id, b.id FROM @ a ${join} AND ${pick([a, b])}`,
      `SELECT id FROM @ a WHERE ${a} AND ${key} ${not}IN (SELECT ${key} FROM @ b WHERE ${b})`,
      `SELECT id FROM @ a WHERE ${not}EXISTS (SELECT 1 FROM @ b WHERE b.${key} = a.${key} AND ${b})`,
      `SELECT id, (SELECT max(id) FROM @ b WHERE ${b}) FROM @ a WHERE ${a}`,
      `WITH w AS (SELECT * FROM @) SELECT id FROM w a WHERE ${a} UNION ALL SELECT id FROM w b WHERE ${b}`,
      `SELECT id FROM @ a WHERE ${a} AND PARAMETER('SKIP') = 'north'`,
    ]);
    yield { sql, parameters: int(0, 3) ? undefined : { SKIP: pick(["south", "o'x"]) } };
  }
}

const MAPPED = Object.fromEntries(Object.keys(FIELDS).map((name) => [name, name]));
const pushing = (fields?: object, enabled = true) => ({
  queryPushdown: [{ step: "read", parameter: "FILTER", fields, enabled }],
});
const BY_PARAMETER = { parameterPushdown: [{ field: "region", parameter: "REGION" }] };
const SERVICES = Object.entries({
  plain: pushing(undefined, false),
  mapped: pushing(MAPPED),
  inferred: pushing(),
  by_parameter: { ...pushing(undefined, false), ...BY_PARAMETER },
  mapped_both: { ...pushing(MAPPED), ...BY_PARAMETER },
  inferred_both: { ...pushing(), ...BY_PARAMETER },
}).flatMap(([name, more]) => [{ name, cache: false, ...more }, { name: `${name}_cached`, ...more }]);

async function checkOptimizations(connection: object, source: object) {
  Deno.env.set("SAMOVAR_TEST_SECRET", "hunter'2-hunter");
  const typo = { name: "typo", cache: false, ...pushing({ region: "regoin" }) };
  await using project = await openHost({
    "samovar.yaml": { connections: { db: connection } },
    "main.yaml": {
      transformation: "main",
      parameters: { FILTER: {}, REGION: { default: "all" }, SKIP: { default: "${env:SAMOVAR_TEST_SECRET}" } },
      steps: [{ name: "read", connection: "db", ...source }],
      services: [...SERVICES, typo].map((service) => ({ ...service, step: "read" })),
    },
  });
  const read = new Map<string, number>(), { int } = seeded(2);
  let hits = 0, answered = 0;
  for (const { sql, parameters } of queries(3).take(QUERIES)) {
    let expected: string[] | undefined;
    for (const { name, cache } of SERVICES) {
      const asked = sql.replaceAll("@", name), result = await project.query(asked, { parameters });
      const rows = result.rows.map((row) => JSON.stringify(row)).sort();
      assert.deepEqual(rows, expected ??= rows, `${asked} with ${JSON.stringify(parameters)}`);
      read.set(name, (read.get(name) ?? 0) + result.sourceRows);
      if (result.cache === "hit") hits++;
      // Or else one complete entry would soon answer everything.
      if (cache !== false && int(0, 9) === 0) project.host.clearCache(name, ADMIN);
    }
    if (expected!.length > 0) answered++;
  }
  assert.ok(hits > QUERIES && answered > QUERIES / 2, `${hits} hits, ${answered} answers with rows`);
  for (const { name } of SERVICES.slice(1)) assert.ok(read.get(name)! < read.get("plain")!, `${name} saves nothing`);

  const sql = "SELECT id FROM typo WHERE region = 'north'";
  const report = await project.host.test("typo", { sql, logLevel: "debug" }, ADMIN, new AbortController().signal);
  assert.equal(report.rows.length, ROWS.filter((row) => row[1] === "north").length);
  for (const lines of [report.logs.service, project.logged]) {
    assert.match(JSON.stringify(lines), /cannot use .{2}regoin/);
  }
  assert.match(report.optimizations[0].before!, /value not shown/);
  assert.doesNotMatch(JSON.stringify(report), /hunter/);
}

async function checkSql(connection: object, alteration?: string) {
  const db = using(connection);
  await db.run(grid("rows", FIELDS, ROWS), output("t", { create: true }));
  if (alteration) await db.execute(alteration);
  const sql =
    "SELECT * FROM t WHERE ${FILTER} AND '${REGION}' IN ('all', region) AND coalesce(region, '') <> '${SKIP}'";
  await checkOptimizations(connection, { type: "table-input", sql });
}

Deno.test("cache and pushdown change no answer on SQLite", POOLED, async () => {
  using folder = tempProject();
  await checkSql({ type: "sqlite", file: folder.path("t.db") });
});

Deno.test("cache and pushdown change no answer on PostgreSQL", POOLED, async () => {
  await using server = await startPostgres();
  await checkSql({ type: "postgres", url: server.url }, 'ALTER TABLE t ALTER s TYPE text COLLATE "en-x-icu"');
});

Deno.test("cache and pushdown change no answer on MariaDB", { ...POOLED, ignore: !MARIADB }, async () => {
  await using server = await startMariadb();
  await checkSql({ type: "mysql", url: server.url }, "ALTER TABLE t CONVERT TO CHARACTER SET utf8mb4");
});

Deno.test("cache and pushdown change no answer on MongoDB", { ...POOLED, ignore: !MONGOD }, async () => {
  await using server = await startMongodb();
  await server.database.collection("t").insertMany(
    ROWS.map(([id, region, s, i, n, ts]) => ({ id, region, s, i, n, ...ts ? { ts: new Date(ts as string) } : {} })),
  );
  const filter = { region: { $ne: "${SKIP}" }, $expr: { $in: ["${REGION}", ["all", "$region"]] } };
  const source = { type: "mongodb-input", collection: "t", filter, fields: FIELDS };
  await checkOptimizations({ type: "mongodb", url: server.url }, source);
});
