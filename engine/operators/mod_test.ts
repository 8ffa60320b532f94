import assert from "node:assert/strict";
import { FIELDS, RandomRows } from "../../tests/support/random_rows.ts";
import { interpretPlan } from "../../tests/support/row_interpreter.ts";
import { type Batch, BATCH_ROWS, type Batches, batchOf, rowsOf } from "../batch.ts";
import { isDataError } from "../errors.ts";
import type { Expression } from "../expression.ts";
import type { AggregateCall, AggregatePlan, Plan } from "../plan.ts";
import { aggregateNames, aggregateOverloadsOf } from "./aggregates.ts";
import { mergeableAggregate } from "./mergeable.ts";
import { compilePlan } from "./mod.ts";

const evaluation = { timeZone: "UTC", now: 0 };
const SCAN: Plan = { kind: "scan", table: "t", fields: FIELDS, columns: FIELDS.map((_, i) => i) };
const fieldsOf = (typed: readonly (Expression | AggregateCall)[]) =>
  typed.map(({ type }, i) => ({ name: `f${i}`, type }));

async function execute(plan: Plan, batches: Batches, signal?: AbortSignal) {
  const output = await Array.fromAsync(compilePlan(plan).run({ scan: () => batches, evaluation, signal }));
  assert.ok(output.every(({ length }) => length > 0));
  return output.flatMap(rowsOf);
}

async function outcome(compute: () => unknown) {
  try {
    return await compute();
  } catch (error) {
    if (!isDataError(error)) throw error;
    return error.code;
  }
}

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
    const name = random.pick(aggregateNames()), { parameters, returns } = random.pick(aggregateOverloadsOf(name));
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

function testAgainstInterpreter(name: string, seeds: number, mostRows: number, make: (random: RandomRows) => Plan) {
  Deno.test(`${name} agrees with a row interpreter`, async () => {
    for (let seed = 0; seed < seeds; seed++) {
      const random = new RandomRows(seed), plan = make(random), rows = random.rows(mostRows);
      const expected = await outcome(() => interpretPlan(plan, rows));
      assert.deepEqual(await outcome(() => execute(plan, random.batches(rows))), expected, `seed ${seed}`);
    }
  });
}

testAgainstInterpreter("aggregate", 800, 60, (random) => aggregated(random, true));
testAgainstInterpreter("aggregate of many rows", 20, 8000, (random) => aggregated(random, true));
testAgainstInterpreter("sort", 200, 60, (random) => sorted(random, random.pick([undefined, 0, 1, 5, 100])));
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
    assert.deepEqual(await outcome(() => rowsOf(mergeable.finish(merged))), expected, `seed ${seed}`);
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
const SORTED_NUMBERS: Plan = {
  kind: "sort",
  fields: NUMBERS.fields,
  input: NUMBERS,
  keys: [{ column: 0, descending: false, nullsFirst: false }],
};

Deno.test("distinct and sort hold over many batches of many values", async () => {
  const random = new RandomRows(1);
  const values = Array.from({ length: 5 * BATCH_ROWS + 3 }, () => (random.below(300_000) - 9000) / 2);
  const batches = [batchOf(NUMBERS.fields, values.map((value) => [value]))];
  const distinct = await execute({ kind: "distinct", fields: NUMBERS.fields, input: NUMBERS }, batches);
  assert.deepEqual(distinct.flat(), [...new Set(values)]);
  assert.deepEqual((await execute(SORTED_NUMBERS, batches)).flat(), values.toSorted((a, b) => a - b));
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
  await assert.rejects(execute({ ...SORTED_NUMBERS, limit: 1 }, endless(), controller.signal), /enough/);
});
