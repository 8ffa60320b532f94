import assert from "node:assert/strict";
import { RandomRows } from "../../tests/support/random_rows.ts";
import { interpret } from "../../tests/support/row_interpreter.ts";
import { TYPE_NAMES } from "../../wire/values.ts";
import { rowsOf } from "../batch.ts";
import { columnOf, dictionaryColumn } from "../column.ts";
import { isDataError } from "../errors.ts";
import type { Expression } from "../expression.ts";
import type { Type } from "../types.ts";
import { compilePredicate, compileProjection } from "./mod.ts";

const evaluation = { timeZone: "UTC", now: 0 };

function randomExpression(random: RandomRows, type: Type, depth: number): Expression {
  const literal = (type: Type): Expression => ({ kind: "literal", type, value: random.value(type) });
  if (depth === 0 || random.below(6) === 0) return random.below(3) === 0 ? literal(type) : random.column(type);
  const of = (type: Type) => randomExpression(random, type, depth - 1);
  const call = (name: string, ...types: Type[]): Expression => ({ kind: "call", type, name, operands: types.map(of) });
  const cast = (from: Type): Expression => ({ kind: "cast", type, operand: of(from) });
  const other = random.pick(TYPE_NAMES);
  const particular: Partial<Record<Type, (() => Expression)[]>> = {
    boolean: [
      () => call(random.pick(["=", "<>", "<", "<=", ">", ">="]), other, other),
      () => call("not", "boolean"),
      () => call("like", "string", "string"),
      () => ({ kind: random.pick(["and", "or"]), type: "boolean", operands: random.several(1, 3, () => of(type)) }),
      () => ({ kind: "is-null", type: "boolean", operand: of(other) }),
      () => ({
        kind: "in",
        type: "boolean",
        operand: of(other),
        list: [...random.several(1, 12, () => literal(other)), ...random.several(0, 1, () => of(other))],
      }),
    ],
    integer: [
      ...["+", "-", "*", "/", "%"].map((name) => () => call(name, type, type)),
      () => call("negate", type),
      () => call("length", "string"),
    ],
    number: [...["+", "-", "*", "/"].map((name) => () => call(name, type, type)), () => cast("integer")],
    string: [() => call("||", type, type), () => cast("integer")],
  };
  return random.pick<() => Expression>([
    ...particular[type] ?? [],
    () => ({ kind: "coalesce", type, operands: random.several(1, 3, () => of(type)) }),
    () => ({
      kind: "case",
      type,
      branches: random.several(1, 2, () => ({ when: of("boolean"), then: of(type) })),
      otherwise: of(type),
    }),
  ])();
}

function outcome<T>(compute: () => T) {
  try {
    return { value: compute() };
  } catch (error) {
    if (!isDataError(error)) throw error;
    return { code: error.code };
  }
}

Deno.test("compiled expressions give the values and errors of a row interpreter", () => {
  for (let seed = 0; seed < 1500; seed++) {
    const random = new RandomRows(seed), label = `seed ${seed}`;
    const type = random.pick<Type>(["boolean", "boolean", "integer", "number", random.pick(TYPE_NAMES)]);
    const expression = randomExpression(random, type, 3), project = compileProjection([expression]);
    const expected = (rows: ReturnType<typeof random.rows>) =>
      outcome(() => rows.map((row) => [interpret(expression, row)]));
    const rows = random.rows(40), sound = rows.filter((row) => expected([row]).value);
    for (const some of [rows, sound, sound]) {
      assert.deepEqual(outcome(() => rowsOf(project(random.batch(some), evaluation))), expected(some), label);
    }
    if (type !== "boolean") continue;
    const passing = sound.flatMap((row, i) => interpret(expression, row) ? [i] : []);
    assert.deepEqual([...compilePredicate(expression)(random.batch(sound), evaluation)], passing, label);
  }
});

Deno.test("a dictionary entry that no row uses raises no error", () => {
  const operand = { kind: "column", type: "string", index: 0 } as const;
  const project = compileProjection([{ kind: "cast", type: "integer", operand }, operand]);
  const column = dictionaryColumn(new Int32Array(8).fill(1), ["not a number", "12"]);
  const result = project({ length: 8, columns: [column] }, evaluation);
  assert.deepEqual(rowsOf(result), Array(8).fill([12, "12"]));
  assert.equal(result.columns[1], column);
});

Deno.test("thousands of terms and list items compile", () => {
  const batch = { length: 3, columns: [columnOf("integer", [4999, 5000, null])] };
  const operand = { kind: "column", type: "integer", index: 0 } as const;
  const list = Array.from({ length: 5000 }, (_, value): Expression => ({ kind: "literal", type: "integer", value }));
  const terms = (name: string) =>
    list.map((item): Expression => ({ kind: "call", type: "boolean", name, operands: [operand, item] }));
  const passing = (expression: Expression) => [...compilePredicate(expression)(batch, evaluation)];
  assert.deepEqual(passing({ kind: "in", type: "boolean", operand, list }), [0]);
  assert.deepEqual(passing({ kind: "or", type: "boolean", operands: terms("=") }), [0]);
  assert.deepEqual(passing({ kind: "and", type: "boolean", operands: terms("<>") }), [1]);
});
