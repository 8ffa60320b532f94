import assert from "node:assert/strict";
import * as fc from "fast-check";
import { isLike } from "../../tests/support/row_interpreter.ts";
import { evaluateConstant } from "../compiler/mod.ts";
import type { Type, Value } from "../types.ts";
import { Decimal } from "../values/decimal.ts";
import { exactOverload } from "./declaration.ts";
import { likeMatcher } from "./like.ts";
import { overloadsOf } from "./mod.ts";

type Typed = readonly [Type, Value];
const text = (value: string | null): Typed => ["string", value];
const integer = (value: number | bigint): Typed => ["integer", value];
const number = (value: number): Typed => ["number", value];
const decimal = (value: string): Typed => ["decimal", Decimal.parse(value)];

function call(name: string, ...values: Typed[]) {
  const type = exactOverload(name, overloadsOf(name), values.map(([type]) => type)).returns;
  const operands = values.map(([type, value]) => ({ kind: "literal", type, value } as const));
  const result = evaluateConstant({ kind: "call", type, name, operands }, { timeZone: "Europe/Berlin", now: 42 });
  return result instanceof Decimal ? result.toString() : result;
}

Deno.test("LIKE agrees with a regular expression", async () => {
  const over = (...units: string[]) => fc.string({ unit: fc.constantFrom(...units), maxLength: 6 });
  await fc.assert(
    fc.property(over("a", "b", "😀", "\n"), over("a", "b", "😀", "%", "%", "_"), (text, pattern) => {
      assert.equal(likeMatcher(pattern, "_")(text), isLike(text, pattern));
    }),
    { seed: 1, numRuns: 5000 },
  );
});

Deno.test("patterns escape, match whole values and do not backtrack", () => {
  assert.equal(call("like", text("50%"), text("50\\%")), true);
  assert.equal(call("like", text("500"), text("50\\%")), false);
  assert.equal(call("like", text("bolt"), text("b??t")), false);
  assert.equal(call("like_pentaho", text("bolt"), text("b??t")), true);
  assert.equal(call("like", text("a".repeat(5000)), text(`${"%a".repeat(50)}%b%`)), false);
  assert.equal(call("regex", text("bolt"), text("b.*t")), true);
  assert.equal(call("regex", text("bolts"), text("b.*t")), false);
  assert.equal(call("regex", text("a".repeat(5000)), text("(a+)+b")), false);
  assert.equal(call("contains", text("a%b"), text("%")), true);
  assert.throws(() => call("like", text("a"), text("\\")), { code: "invalid_value" });
  assert.throws(() => call("regex", text("a"), text("(")), { code: "invalid_value" });
});

Deno.test("math rounds and refuses as PostgreSQL does", () => {
  assert.deepEqual([0.5, 1.5, 2.5, -2.5, -3.5, 2.6].map((x) => call("round", number(x))), [0, 2, 2, -2, -4, 3]);
  assert.deepEqual([2.675, -1.005, 1.234, 1e300].map((x) => call("round", number(x), integer(2))), [
    2.68,
    -1.01,
    1.23,
    1e300,
  ]);
  assert.deepEqual(["round", "floor", "ceil", "abs"].map((name) => call(name, decimal("-2.5"))), [
    "-3",
    "-3",
    "-2",
    "2.5",
  ]);
  assert.equal(call("round", decimal("1250"), integer(-2)), "1300");
  assert.equal(call("power", number(1), number(NaN)), 1);
  assert.throws(() => call("abs", integer(-(2n ** 63n))), { code: "out_of_range" });
  assert.throws(() => call("power", number(10), number(400)), { code: "out_of_range" });
  assert.throws(() => call("power", number(-8), number(0.5)), { code: "invalid_value" });
  assert.throws(() => call("sqrt", number(-1)), { code: "invalid_value" });
  assert.throws(() => call("sin", number(Infinity)), { code: "out_of_range" });
});

Deno.test("split_part counts from either end", () => {
  assert.deepEqual([1, 3, 4, -1, -4].map((n) => call("split_part", text("a/b/c"), text("/"), integer(n))), [
    "a",
    "c",
    "",
    "c",
    "",
  ]);
  assert.throws(() => call("split_part", text("a"), text("/"), integer(0)), { code: "invalid_value" });
});

Deno.test("dates and times follow the evaluation", () => {
  assert.equal(call("now"), 42);
  assert.equal(call("date_to_str", ["timestamp", 0], text("yyyy-MM-dd HH:mm")), "1970-01-01 01:00");
  assert.equal(call("date_to_str", ["date", 31], text("dd.MM.yyyy")), "01.02.1970");
  assert.equal(call("-", ["date", 31], ["date", 1]), 30);
  assert.throws(() => call("+", ["date", 0], integer(2n ** 60n)), { code: "out_of_range" });
});

Deno.test("json_build_object takes any types, and NULL values", () => {
  const json = call("json_build_object", text('a"'), ["boolean", true], integer(1), text(null), text("d"), ["date", 0]);
  assert.deepEqual(JSON.parse(json as string), { 'a"': true, 1: null, d: "1970-01-01" });
  assert.equal(call("json_build_object"), "{}");
  assert.throws(() => call("json_build_object", text("a")), { code: "invalid_value" });
});
