import assert from "node:assert/strict";
import { TestDatabase } from "../tests/support/sql.ts";
import { evaluation, execute, measured, outcome } from "../tests/support/plans.ts";
import { RandomRows } from "../tests/support/random_rows.ts";
import { interpretPlan } from "../tests/support/row_interpreter.ts";
import { type Batch, batchOf, pickColumns, splitBatch } from "./batch.ts";
import type { FlatColumn } from "./column.ts";
import { compilePlan } from "./operators/mod.ts";
import { mapInputs, type Plan, type ScanPlan } from "./plan.ts";
import { StringCoders } from "./string_coders.ts";
import type { Field, Value } from "./types.ts";

const FIELDS: Field[] = [
  { name: "serial", type: "integer" },
  { name: "near", type: "integer" },
  { name: "x", type: "number" },
  { name: "label", type: "string" },
];

/** Mostly everyday rows, so that the quick ways apply, with a few that they must leave to the general ones. */
function randomRows(random: RandomRows, first: number): Value[][] {
  const sometimes = (usual: () => Value, rare: Value[]) => {
    const odds = random.pick([5, 700, Infinity, Infinity]), others = random.several(1, 2, () => random.pick(rare));
    return () => random.below(Math.min(odds, 1e9)) === 0 ? random.pick(others) : usual();
  };
  const span = random.pick([1, 20, 400]);
  const near = sometimes(() => first + random.below(span), [
    null,
    null,
    first - 30,
    first + 900,
    2 ** 53 - 1,
    2n ** 60n,
  ]);
  const x = sometimes(() => random.below(2000) / 4, [null, null, NaN, Infinity, -Infinity, 2 ** 1023]);
  const label = sometimes(() => `s${random.below(span)}`, [null, "rare"]);
  return Array.from({ length: random.below(1500) }, (_, row) => [first + row, near(), x(), label()]);
}

function testOnCachedRows(name: string, query: (random: RandomRows, first: number) => string) {
  Deno.test(`${name} over cached rows agree with a row interpreter`, async () => {
    for (let seed = 0; seed < 120; seed++) {
      const random = new RandomRows(seed), first = random.pick([0, 1, -200, -(2 ** 31), 2 ** 31 - 400]);
      const tables = { t: randomRows(random, first), other: randomRows(random, first).slice(0, random.below(200)) };
      const database = new TestDatabase({
        t: { fields: FIELDS, rows: tables.t },
        other: { fields: FIELDS, rows: tables.other },
      });
      const sql = query(random, first), plan = await database.plan(sql);
      const scan = ({ table, columns }: ScanPlan): Batch[] => {
        const coders = new StringCoders(FIELDS), rows = tables[table as keyof typeof tables];
        return Array.from({ length: Math.ceil(rows.length / 500) }, (_, i) => rows.slice(i * 500, i * 500 + 500))
          .map((some) => pickColumns(measured(coders.code(batchOf(FIELDS, some))), columns));
      };
      const plainRows = ({ table, columns }: ScanPlan) =>
        tables[table as keyof typeof tables].map((row) => columns.map((index) => row[index]));
      const withRows = (node: Plan): Plan =>
        node.kind === "scan"
          ? { kind: "values", fields: node.fields, rows: plainRows(node) }
          : mapInputs(node, withRows);
      const expected = await outcome(() => interpretPlan(withRows(plan), []));
      assert.deepEqual(await outcome(() => execute(plan, [], { scan })), expected, `seed ${seed}: ${sql}`);
    }
  });
}

function condition(random: RandomRows, first: number): string {
  return random.several(1, 2, () => {
    const sides = random.pick([
      ["serial", `${first + random.pick([0, 63, 64, 499, 500, random.below(1500)])}`],
      ["near", `${first + random.pick([-30, -1, 0, 19, 399, 900])}`],
      ["x", `'${random.pick([0, 0.25, 250, 499.5, 499.75, 500, NaN, Infinity, -Infinity])}'::float8`],
    ]);
    return (random.below(2) ? sides : sides.toReversed()).join(` ${random.pick(["=", "<", "<=", ">", ">=", "<>"])} `);
  }).join(" AND ");
}

testOnCachedRows("filters", (random, first) => `SELECT serial, near * 2 FROM t WHERE ${condition(random, first)}`);

testOnCachedRows("groups", (random, first) => {
  const keys = random.pick(["near", "label", "serial", "label, near", "near, label, near"]);
  const aggregates = random.several(
    1,
    3,
    () =>
      random.pick([
        "COUNT(*)",
        "COUNT(x)",
        "SUM(CASE WHEN x > 250 THEN 1 ELSE 0 END)",
        "SUM(x)",
        "AVG(x * 2)",
        "SUM(near + 1)",
        "MIN(near)",
        "MAX(x)",
      ]),
  );
  return `SELECT ${keys}, ${aggregates} FROM t WHERE ${
    random.pick(["true", condition(random, first)])
  } GROUP BY ${keys}`;
});

testOnCachedRows("top-Ns", (random) => {
  const key = `${random.pick(["serial", "near", "x"])} ${random.pick(["", "DESC"])} NULLS ${
    random.pick(["FIRST", "LAST"])
  }`;
  return `SELECT * FROM t ORDER BY ${key}, x DESC LIMIT ${random.pick([1, 10])}`;
});

testOnCachedRows("joins", (random, first) => {
  const other = `(SELECT * FROM other WHERE ${random.pick(["true", "x < 250"])}) o`;
  return `SELECT t.serial, o.serial, o.label FROM t ${random.pick(["", "LEFT"])} JOIN ${other}
    ON t.near = o.${random.pick(["serial", "serial", "near"])} WHERE t.x < 400 AND t.serial < ${
    first + 1200
  } ORDER BY 1, 2`;
});

Deno.test("integers are cached in 32 bits, and leave a plan as doubles", async () => {
  const fields = FIELDS.slice(0, 1),
    cached = [...splitBatch(batchOf(fields, [[2 ** 31 - 1], [2 ** 31]]), 1)].map(measured);
  const kindOf = ({ columns }: Batch) => (columns[0] as FlatColumn).values.constructor;
  assert.deepEqual(cached.map(kindOf), [Int32Array, Float64Array]);
  const output = compilePlan({ kind: "scan", table: "t", fields, columns: [0] }).run({
    scan: () => cached,
    evaluation,
  });
  assert.deepEqual((await Array.fromAsync(output)).map(kindOf), [Float64Array, Float64Array]);
});
