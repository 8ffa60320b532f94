import assert from "node:assert/strict";
import * as fc from "fast-check";
import { addInt64, divideInt64, int64, moduloInt64, multiplyInt64, parseInt64, subtractInt64 } from "./int64.ts";

const edges = fc.tuple(
  fc.constantFrom(0n, 2n ** 26n, 2n ** 53n, 2n ** 63n),
  fc.bigInt(-3n, 3n),
  fc.constantFrom(1n, -1n),
)
  .map(([edge, step, sign]) => BigInt.asIntN(64, sign * edge + step));
const integers = fc.oneof(edges, fc.bigInt(-(2n ** 53n), 2n ** 53n));

Deno.test("integer arithmetic agrees with bigint, and refuses to overflow", async () => {
  const operations = [
    [addInt64, (a, b) => a + b],
    [subtractInt64, (a, b) => a - b],
    [multiplyInt64, (a, b) => a * b],
    [divideInt64, (a, b) => a / b],
    [moduloInt64, (a, b) => a % b],
  ];
  const property = fc.property(integers, integers.filter((b) => b !== 0n), (a, b) => {
    assert.equal(parseInt64(` ${a} `), int64(a));
    for (const [operation, model] of operations) {
      const exact = model(a, b), run = () => operation(int64(a), int64(b));
      if (BigInt.asIntN(64, exact) !== exact) assert.throws(run, { code: "out_of_range" });
      else assert.equal(run(), Number.isSafeInteger(Number(exact)) ? Number(exact) : exact);
    }
  });
  await fc.assert(property, { seed: 1, numRuns: 2000 });
});

Deno.test("dividing an integer by zero is an error", () => {
  for (const operation of [divideInt64, moduloInt64]) {
    assert.throws(() => operation(1, 0), { code: "division_by_zero" });
  }
});
