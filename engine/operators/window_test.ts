import assert from "node:assert/strict";
import { AGGREGATES, execute, fieldsOf, SCAN, testAgainstInterpreter } from "../../tests/support/plans.ts";
import { FIELDS, type RandomRows } from "../../tests/support/random_rows.ts";
import { BATCH_ROWS, batchOf } from "../batch.ts";
import type { Expression } from "../expression.ts";
import { DEFAULT_FRAME, type Frame, type FrameBound, type Plan, type WindowCall } from "../plan.ts";

const integer = (value: number): Expression => ({ kind: "literal", type: "integer", value });
const calling = (name: string, ...operands: Expression[]): Expression => ({
  kind: "call",
  type: "integer",
  name,
  operands,
});

function randomCall(random: RandomRows, frame: Frame): WindowCall {
  const value = random.column(), { type } = value, count = integer(1 + random.below(5));
  // Sums of the awkward numbers depend on the order of adding.
  const { name, parameters, returns } = random.pick(
    AGGREGATES.filter(({ name, parameters }) => parameters[0] !== "number" || name.startsWith("m")),
  );
  const choices: Pick<WindowCall, "name" | "type" | "operands">[] = [
    { name: random.pick(["row_number", "rank", "dense_rank"]), type: "integer", operands: [] },
    { name: random.pick(["percent_rank", "cume_dist"]), type: "number", operands: [] },
    { name: "median", type: "number", operands: [random.column("integer")] },
    { name: "ntile", type: "integer", operands: [count] },
    {
      name: random.pick(["lag", "lead"]),
      type,
      operands: [value, random.column("integer"), random.column(type)].slice(0, 1 + random.below(3)),
    },
    { name: random.pick(["first_value", "last_value"]), type, operands: [value] },
    { name: "nth_value", type, operands: [value, count] },
  ];
  const operands = parameters.map((type) => random.column(type === "any" ? undefined : type));
  return {
    ...random.below(2) === 0 ? random.pick(choices) : { name, type: returns, operands },
    distinct: false,
    frame,
  };
}

function windowed(random: RandomRows): Plan {
  const ranged = random.below(3) === 0, coin = () => random.below(2) === 0;
  const keys = ranged
    ? [calling("%", random.column("integer"), integer(10))]
    : random.several(0, 2, () => random.column());
  const order = keys.map((expression) => ({ expression, descending: coin(), nullsFirst: coin() }));
  const bound = (side: number): FrameBound => {
    const offset = random.pick([0, 1, 2, 12, 25, -1, -3]) * side + 0;
    if (random.below(4) === 0) return { kind: "unbounded" };
    if (!ranged) return { kind: random.pick(["rows", "groups"]), offset };
    return { kind: "range", value: calling(order[0].descending ? "-" : "+", keys[0], integer(offset)) };
  };
  const calls = random.several(1, 3, () => randomCall(random, { start: bound(-1), end: bound(1) }));
  const partition = random.several(0, random.pick([0, 2]), () => random.column());
  return { kind: "window", fields: [...FIELDS, ...fieldsOf(calls)], input: SCAN, partition, order, calls };
}

testAgainstInterpreter("window", 600, 90, windowed);

async function over(name: string, frame: Frame, values: number[], ...operands: Expression[]) {
  const fields = fieldsOf([{ type: "number" }]);
  const call: WindowCall = {
    name,
    type: "number",
    operands: [{ kind: "column", type: "number", index: 0 }, ...operands],
    distinct: false,
    frame,
  };
  const plan: Plan = {
    kind: "window",
    fields: [...fields, ...fields],
    input: { ...SCAN, fields },
    partition: [],
    order: [],
    calls: [call],
  };
  return (await execute(plan, [batchOf(fields, values.map((value) => [value]))])).map((row) => row[1]);
}

Deno.test("a sliding sum keeps no trace of a huge value that has left its frame", async () => {
  const values = Array.from({ length: 2 * BATCH_ROWS + 5 }, (_, i) => i === 0 ? 1e300 : 0.5);
  for (const width of [3, 5000]) {
    const sums = await over(
      "sum",
      { start: { kind: "rows", offset: 1 - width }, end: { kind: "rows", offset: 0 } },
      values,
    );
    assert.deepEqual(sums, values.map((_, i) => i < width ? 1e300 : width / 2));
  }
});

Deno.test("nth_value refuses a position below 1", async () => {
  await assert.rejects(over("nth_value", DEFAULT_FRAME, [1], integer(0)), /nth_value must be greater than zero/);
});
