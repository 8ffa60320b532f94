import assert from "node:assert/strict";
import { ADMIN, grid, numbers, openHost } from "../../tests/support/host.ts";
import { ManualClock } from "../../tests/support/manual_clock.ts";
import { range, until } from "../../tests/support/project.ts";

const COUNT = "SELECT COUNT(*) FROM n";
const reader = (name: string, sql: string) => ({
  transformation: name,
  steps: [{ name: "read", type: "service-input", sql }],
  services: [{ name, step: "read" }],
});

Deno.test("a run that was cut short is not kept, and a whole one answers any query until it expires", async () => {
  const clock = new ManualClock();
  await using served = await openHost({ "n.yaml": numbers("n", 1_000_000, { cache: { duration: "1m" } }) }, { clock });
  const first = await served.query("SELECT * FROM n LIMIT 3");
  assert.ok(first.cache === "miss" && first.sourceRows > 0 && first.sourceRows < 200_000);
  assert.partialDeepStrictEqual(await served.query(COUNT), {
    rows: [[1_000_000]],
    cache: "miss",
    sourceRows: 1_000_000,
  });
  assert.partialDeepStrictEqual(await served.query(`${COUNT} WHERE row_number < 4`), {
    rows: [[3]],
    cache: "hit",
    sourceRows: 0,
  });
  await clock.advance(60_000);
  assert.equal((await served.query(COUNT)).cache, "miss");
});

Deno.test("a run that failed is not kept", async () => {
  await using served = await openHost({ "n.yaml": numbers("n", 100_000, {}, { q: "1 / (row_number - 90000)" }) });
  for (const _ of [0, 1]) await assert.rejects(served.query(COUNT), /division by zero/i);
  assert.equal(served.runs(), 2);
});

Deno.test("concurrent misses share one run, which outlives the query that began it", async () => {
  await using served = await openHost({ "n.yaml": numbers("n", 500_000) });
  const results = await Promise.all(
    ["SELECT 1 FROM n LIMIT 1", ...range(0, 20).map(() => COUNT)].map((sql) => served.rows(sql)),
  );
  assert.deepEqual(results.flat(2), [1, ...range(0, 20).map(() => 500_000)]);
  assert.equal(served.runs(), 1);
});

Deno.test("rows beyond the cache's size are served whole, also to sharers and self-joins, and older rows make room", async () => {
  await using served = await openHost({
    "samovar.yaml": { limits: { cacheSize: "1MB" } },
    "n.yaml": numbers("n", 400_000),
    "a.yaml": numbers("a", 100_000),
    "b.yaml": numbers("b", 100_000),
  });
  const join = "SELECT COUNT(*) FROM n x JOIN n y USING (row_number)";
  assert.deepEqual((await Promise.all([COUNT, COUNT, join].map((sql) => served.rows(sql)))).flat(2), [
    400_000,
    400_000,
    400_000,
  ]);
  const states = [];
  for (const name of "naabba") states.push((await served.query(`SELECT COUNT(*) FROM ${name}`)).cache);
  assert.deepEqual(states, ["miss", "miss", "hit", "miss", "hit", "miss"]);
});

Deno.test("a changed file, a changed definition and a request each drop the cache, of its readers too", async () => {
  const csv = {
    transformation: "n",
    steps: [{ name: "in", type: "csv-input", file: "n.csv" }],
    services: [{ name: "n", step: "in" }],
  };
  await using served = await openHost({
    "n.csv": "v\n1\n",
    "n.yaml": csv,
    "total.yaml": reader("total", "SELECT SUM(v) AS v FROM n"),
  });
  const total = async () => {
    const { rows, cache } = await served.query("SELECT v FROM total");
    return `${rows} ${cache}`;
  };
  assert.deepEqual([await total(), await total()], ["1 miss", "1 hit"]);
  served.write("n.csv", "v,added\n1,a\n2,b\n");
  assert.deepEqual([await total(), await served.rows("SELECT MAX(added) FROM n")], ["3 miss", [["b"]]]);
  served.host.clearCache("N", ADMIN);
  assert.deepEqual([await total(), await total()], ["3 miss", "3 hit"]);
  served.write("n.yaml", grid("n", { v: "integer" }, [[7]]));
  await until("the edit", async () => (await total()).startsWith("7"));
});

Deno.test("entries are kept apart by parameter values", async () => {
  await using served = await openHost({
    "n.yaml": { ...numbers("n", 1, {}, { said: "'${WORD}'" }), parameters: { WORD: { default: "hi" } } },
  });
  const said = async (sql: string, parameters?: unknown) => {
    const { rows, cache } = await served.query(`SELECT said FROM n ${sql}`, { parameters });
    return `${rows} ${cache}`;
  };
  assert.deepEqual(
    [
      await said(""),
      await said("", { WORD: "${x}'" }),
      await said("WHERE PARAMETER('WORD') = $1", ["${x}'"]),
      await said(""),
    ],
    ["hi miss", "${x}' miss", "${x}' hit", "hi hit"],
  );
  await assert.rejects(said("", { WROD: 1 }), /did you mean "WORD"/);
});

Deno.test("a service whose file is missing reads degraded until the file comes", async () => {
  const csv = {
    transformation: "n",
    steps: [{ name: "in", type: "csv-input", file: "n.csv" }],
    services: [{ name: "n", step: "in" }],
  };
  await using served = await openHost({ "n.yaml": csv });
  assert.match(served.host.list(ADMIN)[0].reason!, /n\.csv/);
  served.write("n.csv", "v\n1\n");
  assert.deepEqual([await served.rows(COUNT), served.host.list(ADMIN)[0].status], [[[1]], "ready"]);
});

Deno.test("services that read each other in a cycle, or a missing one, are problems of their files", async () => {
  await using served = await openHost({
    "a.yaml": reader("a", "SELECT * FROM b"),
    "b.yaml": reader("b", "SELECT * FROM a"),
    "c.yaml": reader("c", "SELECT * FROM nowhere"),
  });
  assert.match(served.logged.join("\n"), /b\.yaml:\d+:\d+: .*cycle: "a" reads "b" reads "a"/);
  assert.match(served.logged.join("\n"), /c\.yaml:\d+:\d+: .*nowhere/);
});
