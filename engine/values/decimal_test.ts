import assert from "node:assert/strict";
import { Decimal } from "./decimal.ts";

const { parse } = Decimal;

Deno.test("a decimal keeps its scale, and equal values share a key", () => {
  assert.deepEqual(["1.50", "-.5", "1e3", "12e-3", "-0.0"].map(parse).map(String), [
    "1.50",
    "-0.5",
    "1000",
    "0.012",
    "0.0",
  ]);
  assert.deepEqual(["100", "100.00", "0.0", "1.50"].map((text) => parse(text).key()), ["100", "100", "0", "1.5"]);
});

Deno.test("a quotient has at least 16 significant digits, and halves round away from zero", () => {
  assert.equal(String(parse("1").dividedBy(parse("3"))), "0.33333333333333333333");
  assert.equal(String(parse("10").dividedBy(parse("-4"))), "-2.5000000000000000");
  assert.deepEqual([parse("-2.5").round(0), parse("1250").round(-2)].map(String), ["-3", "1300"]);
});

Deno.test("a decimal with too many digits is refused", () => {
  for (const text of ["1e999999999", "1e-999999999"]) assert.throws(() => parse(text), { code: "out_of_range" });
  assert.throws(() => parse("1e70000").times(parse("1e70000")), { code: "out_of_range" });
});
