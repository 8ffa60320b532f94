import assert from "node:assert/strict";
import {
  AGGREGATES,
  evaluation,
  execute,
  fieldsOf,
  outcome,
  SCAN,
  testAgainstInterpreter,
} from "../../tests/support/plans.ts";
import { FIELDS, RandomRows } from "../../tests/support/random_rows.ts";
import { interpretPlan } from "../../tests/support/row_interpreter.ts";
import { type Batch, BATCH_ROWS, batchOf, rowsOf, splitBatch } from "../batch.ts";
import type { Expression } from "../expression.ts";
import { MemoryBudget } from "../memory.ts";
import { type AggregateCall, type AggregatePlan, nodesOf, type Plan, type SortPlan } from "../plan.ts";
import { atOnce } from "../pacer.ts";
import { mergeableAggregate } from "./mergeable.ts";
import type { PlanProfile } from "./mod.ts";

function filtered(random: RandomRows): Plan {
  return random.several(0, 2, () => random.column("boolean"))
    .reduce((input: Plan, predicate) => ({ kind: "filter", fields: FIELDS, input, predicate }), SCAN);
}

function projected(random: RandomRows): Plan {
  const expressions = random.several(1, 3, () => randomKey(random));
  return { kind: "project", fields: fieldsOf(expressions), input: filtered(random), expressions };
}

function randomKey(random: RandomRows): Expression {
  const column = random.column(random.pick([undefined, "string"] as const));
  return random.below(4) > 0
    ? column
    : { kind: "coalesce", type: column.type, operands: [column, random.column(column.type)] };
}

function aggregated(random: RandomRows, allowDistinct: boolean): AggregatePlan {
  const keys = random.several(0, 3, () => randomKey(random));
  const aggregates = random.several(0, random.pick([3, 10]), (): AggregateCall => {
    const { name, parameters, returns } = random.pick(AGGREGATES);
    const operands = parameters.map((type) => random.column(type === "any" ? undefined : type));
    return { name, type: returns, operands, distinct: allowDistinct && operands.length > 0 && random.below(3) === 0 };
  });
  return { kind: "aggregate", fields: fieldsOf([...keys, ...aggregates]), input: filtered(random), keys, aggregates };
}

function sorted(random: RandomRows, limit?: number): Plan {
  const input = projected(random), coin = () => random.below(2) === 0;
  const keys = random.several(
    1,
    3,
    () => ({ column: random.below(input.fields.length), descending: coin(), nullsFirst: coin() }),
  );
  return { kind: "sort", fields: input.fields, input, keys, limit };
}

testAgainstInterpreter("aggregate", 800, 60, (random) => aggregated(random, true));
testAgainstInterpreter("aggregate of many rows", 20, 8000, (random) => aggregated(random, true));
testAgainstInterpreter("sort", 200, 60, (random) => sorted(random, random.pick([undefined, 0, 1, 5, 100])));
testAgainstInterpreter("sort of many rows", 40, 3000, (random) => sorted(random));
testAgainstInterpreter("top-N of many rows", 40, 5000, (random) => sorted(random, random.pick([1, 40, 400])));
testAgainstInterpreter("distinct", 200, 60, (random) => {
  const input = projected(random);
  return { kind: "distinct", fields: input.fields, input };
});
testAgainstInterpreter("limit", 100, 30, (random) => {
  const count = random.pick([0, 1, 7, Infinity]);
  return { kind: "limit", fields: FIELDS, input: filtered(random), offset: random.below(10), count };
});

Deno.test("merged slices equal one aggregate", async () => {
  for (let seed = 0; seed < 500; seed++) {
    const random = new RandomRows(seed), plan = aggregated(random, false), mergeable = mergeableAggregate(plan)!;
    // Sums of these depend on the order of adding.
    const rows = random.rows(60).map((row) => row.map((value) => value === 2 ** 1023 || value === 5e-324 ? 1 : value));
    const partials: Batch[] = [];
    let slice = mergeable.start();
    for (const batch of random.batches(rows)) {
      slice.add(batch, evaluation);
      const partial = slice.partial();
      if (random.below(2) === 0) continue;
      partials.push(partial);
      slice = mergeable.start();
    }
    partials.push(slice.partial());
    slice.add(random.batch(rows), evaluation);
    const cut = random.below(partials.length + 1);
    const merged = mergeable.merge([mergeable.merge(partials.slice(0, cut)), ...partials.slice(cut)]);
    const expected = await outcome(() => interpretPlan(plan, rows));
    assert.deepEqual(await outcome(() => rowsOf(atOnce(mergeable.finish(merged)))), expected, `seed ${seed}`);
  }
});

Deno.test("DISTINCT, now() and random() cannot be merged", () => {
  const counting = (operand: Expression, distinct = false) => {
    const aggregates = [{ name: "count", type: "integer", operands: [operand], distinct } as const];
    return mergeableAggregate({ kind: "aggregate", fields: fieldsOf(aggregates), input: SCAN, keys: [], aggregates });
  };
  assert.equal(counting({ kind: "column", type: "string", index: 0 }, true), undefined);
  assert.equal(counting({ kind: "call", type: "timestamp", name: "now", operands: [] }), undefined);
  assert.equal(counting({ kind: "call", type: "number", name: "random", operands: [] }), undefined);
});

const NUMBERS: Plan = { kind: "scan", table: "t", fields: [{ name: "n", type: "number" }], columns: [0] };
const SORTED_NUMBERS: SortPlan = {
  kind: "sort",
  fields: NUMBERS.fields,
  input: NUMBERS,
  keys: [{ column: 0, descending: false, nullsFirst: false }],
};

Deno.test("distinct, group and sort hold over many batches of many values", async () => {
  const random = new RandomRows(1);
  const values = Array.from({ length: 5 * BATCH_ROWS + 3 }, () => (random.below(300_000) - 9000) / 2);
  const batches = [batchOf(NUMBERS.fields, values.map((value) => [value]))];
  const distinct = await execute({ kind: "distinct", fields: NUMBERS.fields, input: NUMBERS }, batches);
  assert.deepEqual(distinct.flat(), [...new Set(values)]);
  const n: Expression = { kind: "column", type: "number", index: 0 };
  const aggregates: AggregateCall[] = [
    { name: "count", type: "integer", operands: [], distinct: false },
    { name: "max", type: "string", operands: [{ kind: "cast", type: "string", operand: n }], distinct: false },
  ];
  const grouping: Plan = {
    kind: "aggregate",
    fields: fieldsOf([n, ...aggregates]),
    input: NUMBERS,
    keys: [n],
    aggregates,
  };
  assert.deepEqual(
    await execute(grouping, splitBatch(batches[0], 1000)),
    Array.from(Map.groupBy(values, (value) => value), ([value, { length }]) => [value, length, String(value)]),
  );
  assert.deepEqual((await execute(SORTED_NUMBERS, batches)).flat(), values.toSorted((a, b) => a - b));
});

Deno.test("sort orders varied numbers and texts with long shared prefixes", async () => {
  for (let seed = 0; seed < 30; seed++) {
    const random = new RandomRows(seed), prefix = "x".repeat(random.pick([0, 5, 62, 70]));
    const fields = [{ name: "s", type: "string" }, { name: "n", type: "number" }] as const;
    const rows = random.several(17, seed === 0 ? 3 * BATCH_ROWS : 2000, () => [
      prefix + random.several(0, 4, () => random.pick(["\0", "a", "\uffff", "😀"])).join(""),
      (random.below(2000) - 1000) * random.pick([1, 1e-9, 1 / 3]) + random.pick([0, 1.7e15]),
    ]);
    const keys = random.pick([[0, 1], [1, 0]]).map((column) => ({
      column,
      descending: random.below(2) === 0,
      nullsFirst: false,
    }));
    const plan: Plan = { kind: "sort", fields, input: { ...NUMBERS, fields }, keys };
    assert.deepEqual(await execute(plan, [batchOf(fields, rows)]), interpretPlan(plan, rows), `seed ${seed}`);
  }
});

Deno.test("top-N passes over only the batches that cannot matter", async () => {
  for (let seed = 0; seed < 40; seed++) {
    const random = new RandomRows(seed), coin = () => random.below(2) === 0;
    const rows = Array.from(
      { length: 9000 },
      () => [random.below(1500) > 0 ? random.below(5000) : random.value("number")],
    );
    const plan: Plan = {
      ...SORTED_NUMBERS,
      keys: [{ column: 0, descending: coin(), nullsFirst: coin() }],
      limit: 1 + random.below(4),
    };
    assert.deepEqual(
      await execute(plan, splitBatch(batchOf(NUMBERS.fields, rows), 1024)),
      interpretPlan(plan, rows),
      `seed ${seed}`,
    );
  }
});

function* endless(onClose = () => {}) {
  const batch = batchOf(NUMBERS.fields, [[1], [2]]);
  try {
    while (true) yield batch;
  } finally {
    onClose();
  }
}

Deno.test("limit stops and closes its input", async () => {
  let closed = false;
  const plan: Plan = { kind: "limit", fields: NUMBERS.fields, input: NUMBERS, offset: 1, count: 2 };
  assert.deepEqual(await execute(plan, endless(() => closed = true)), [[2], [1]]);
  assert.ok(closed);
});

Deno.test("an endless query lets timers run, and stops when cancelled", async () => {
  const controller = new AbortController();
  setTimeout(() => controller.abort(new Error("enough")));
  await assert.rejects(execute({ ...SORTED_NUMBERS, limit: 1 }, endless(), { signal: controller.signal }), /enough/);
});

Deno.test("whatever holds rows keeps to the memory budget, and gives it all back", async () => {
  const { fields } = NUMBERS, n: Expression = { kind: "column", type: "number", index: 0 };
  const counts = [{ name: "count", type: "integer", operands: [n], distinct: true } as const];
  const plans: Plan[] = [
    SORTED_NUMBERS,
    { kind: "distinct", fields, input: NUMBERS },
    { kind: "aggregate", fields, input: NUMBERS, keys: [n], aggregates: [] },
    { kind: "aggregate", fields: fieldsOf(counts), input: NUMBERS, keys: [], aggregates: counts },
    { kind: "join", type: "inner", fields, left: NUMBERS, right: NUMBERS, keys: [{ left: n, right: n }], columns: [0] },
    { kind: "set-operation", operation: "except", all: true, fields, left: NUMBERS, right: NUMBERS },
    { kind: "window", fields, input: NUMBERS, partition: [n], order: [], calls: [] },
  ];
  const batches = [batchOf(fields, Array.from({ length: 20_000 }, (_, i) => [i / 3]))];
  for (const plan of plans) {
    const small = new MemoryBudget(100_000), large = new MemoryBudget(10_000_000);
    await assert.rejects(execute(plan, batches, { memory: small }), { code: "limit_exceeded" }, plan.kind);
    await execute(plan, batches, { memory: large });
    await execute({ kind: "limit", fields: plan.fields, input: plan, offset: 0, count: 1 }, batches, { memory: large });
    assert.deepEqual([small.usedBytes, large.usedBytes], [0, 0], plan.kind);
  }
});

Deno.test("a profile has every node's rows, also those of fused nodes", async () => {
  const random = new RandomRows(3), rows = random.rows(200), input = projected(random);
  const plan: Plan = { kind: "distinct", fields: input.fields, input }, profile: PlanProfile = new Map();
  assert.deepEqual(await execute(plan, random.batches(rows), { profile }), interpretPlan(plan, rows));
  for (const node of nodesOf(plan)) {
    const { rows: count, startMs, endMs, busyMs } = profile.get(node)!;
    assert.equal(count, interpretPlan(node, rows).length);
    assert.ok(busyMs >= 0 && busyMs <= endMs - startMs + 1e-6);
  }
});
