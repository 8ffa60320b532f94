import assert from "node:assert/strict";
import { evaluation, execute, fieldsOf, OTHER_SCAN, SCAN, testAgainstInterpreter } from "../../tests/support/plans.ts";
import { FIELDS, RandomRows } from "../../tests/support/random_rows.ts";
import { interpretPlan } from "../../tests/support/row_interpreter.ts";
import { BATCH_ROWS, batchOf, pickColumns, rowsOf, splitBatch } from "../batch.ts";
import type { Expression } from "../expression.ts";
import { atOnce } from "../pacer.ts";
import type { JoinPlan, Plan, ScanPlan } from "../plan.ts";
import { JoinTable, takeRowsOrNull } from "./join_table.ts";
import { compilePlan } from "./mod.ts";

const TYPES = ["inner", "left", "right", "full", "semi", "anti"] as const;

function joined(random: RandomRows): JoinPlan {
  const type = random.pick(TYPES), both = [...FIELDS, ...FIELDS];
  const keys = random.several(0, 3, () => {
    const left = random.column(), { type } = left, column = random.column(type);
    const right: Expression = random.below(4) > 0
      ? column
      : { kind: "coalesce", type, operands: [column, random.column(type)] };
    return { left, right, nullsMatch: random.below(3) === 0 };
  });
  const compared = random.column(), other = random.column(compared.type);
  const operands = [compared, { ...other, index: other.index + FIELDS.length }];
  const condition = random.pick<Expression | undefined>([undefined, {
    kind: "call",
    type: "boolean",
    name: "<",
    operands,
  }]);
  const columns = random.several(
    0,
    4,
    () => random.below(type === "semi" || type === "anti" ? FIELDS.length : both.length),
  );
  const fields = columns.map((index) => both[index]), keepsLeftOrder = random.below(4) === 0;
  return { kind: "join", type, fields, left: SCAN, right: OTHER_SCAN, keys, condition, columns, keepsLeftOrder };
}

testAgainstInterpreter("join of a few rows", 500, 4, joined);
testAgainstInterpreter("join", 400, 40, joined);
testAgainstInterpreter("set operation", 300, 30, (random) => {
  const expressions = random.several(1, 3, () => random.column()), fields = fieldsOf(expressions);
  const [left, right] = [SCAN, OTHER_SCAN].map((input): Plan => ({ kind: "project", fields, input, expressions }));
  const operation = random.pick(["union", "intersect", "except"] as const);
  if (operation === "union") return { kind: "union", fields, inputs: [left, right, left] };
  return { kind: "set-operation", fields, operation, all: random.below(2) === 0, left, right };
});

const fields = fieldsOf([{ type: "integer" }]), left = { ...SCAN, fields }, right = { ...OTHER_SCAN, fields };
const column = (index: number): Expression => ({ kind: "column", type: "integer", index });
const CROSS: JoinPlan = { kind: "join", type: "inner", fields: [], left, right, keys: [], columns: [] };
const counting = (length: number) => Array.from({ length }, (_, i) => [i]);

Deno.test("a row's matches may span batches", async () => {
  const rows = [[5], [-1], [BATCH_ROWS + 3], [null], [1e6]], other = counting(BATCH_ROWS + 9);
  const scan = ({ table }: ScanPlan) => [batchOf(fields, table === "other" ? other : rows)];
  const condition: Expression = { kind: "call", type: "boolean", name: "=", operands: [column(0), column(1)] };
  for (const type of TYPES) {
    const columns = type === "semi" || type === "anti" ? [0] : [0, 1];
    const plan: Plan = {
      ...CROSS,
      type,
      condition,
      columns,
      fields: columns.map(() => fields[0]),
      keepsLeftOrder: true,
    };
    assert.deepEqual(await execute(plan, [], { scan }), interpretPlan(plan, rows, { other }), type);
  }
});

Deno.test("a runaway cross join comes in bounded batches, and stops when cancelled", async () => {
  const controller = new AbortController(), batch = batchOf(fields, counting(100_000));
  const output = compilePlan({ ...CROSS, left: CROSS }).run({
    scan: () => [batch],
    evaluation,
    signal: controller.signal,
  });
  setTimeout(() => controller.abort(new Error("enough")), 20);
  await assert.rejects(async () => {
    for await (const { length } of output) assert.ok(length <= BATCH_ROWS);
  }, /enough/);
});

Deno.test("a join holds its smaller side, and closes both when it is stopped", async () => {
  const closed: string[] = [];
  function* scan({ table }: ScanPlan) {
    try {
      do yield batchOf(fields, [[1]]); while (table === "other");
    } finally {
      closed.push(table);
    }
  }
  assert.equal(
    (await execute({ kind: "limit", fields: [], input: CROSS, offset: 0, count: 9 }, [], { scan })).length,
    9,
  );
  assert.deepEqual(closed, ["t", "other"]);
});

Deno.test("serial keys match as any others do, also when their run breaks", async () => {
  const keys = [{ left: column(0), right: column(0) }], rows = [[4], [5], [6], [7], [8], [9], [2 ** 32 + 5]];
  const plan: Plan = { ...CROSS, type: "left", keys, columns: [0, 1], fields: [...fields, ...fields] };
  for (const last of [7, 8, 5, null]) {
    const other = [[5], [6], [last]];
    const scan = ({ table }: ScanPlan) => splitBatch(batchOf(fields, table === "other" ? other : rows), 2);
    assert.deepEqual(await execute(plan, [], { scan }), interpretPlan(plan, rows, { other }));
  }
});

Deno.test("a join table finds what a Map finds, however its keys are spread", () => {
  const spreads: ((n: number) => number | string)[] = [
    (n) => n,
    (n) => -n,
    (n) => n * 9973,
    (n) => n + 2 ** 31 - 500,
    (n) => `k${n}`,
  ];
  for (const [seed, spread] of spreads.entries()) {
    const random = new RandomRows(seed), type = typeof spread(0) === "string" ? "string" : "integer";
    const fields = fieldsOf([{ type }, { type: "integer" }]), size = type === "string" ? 200_000 : 40_000;
    const [rows, probes] = [size, 5000].map((length) =>
      Array.from({ length }, (_, i) => [spread(1 + random.below(3 * size)), i])
    );
    const table = atOnce(JoinTable.build(fields, [...splitBatch(batchOf(fields, rows), 999)], [{ column: 0 }]));
    const found = takeRowsOrNull(table.rows, table.firstMatches(pickColumns(batchOf(fields, probes), [0])));
    const firsts = new Map(rows.toReversed().map((row) => [row[0], row]));
    assert.deepEqual(rowsOf(found), probes.map(([key]) => firsts.get(key) ?? [null, null]));
  }
});
