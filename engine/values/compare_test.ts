import assert from "node:assert/strict";
import { Buffer } from "node:buffer";
import * as fc from "fast-check";
import { comparator, hashKey } from "./compare.ts";
import { Decimal } from "./decimal.ts";

Deno.test("text sorts as its UTF-8 bytes do", async () => {
  const text = fc.string({ unit: fc.constantFrom("a", "B", "é", "\uffff", "😀"), maxLength: 3 });
  const property = fc.property(text, text, (a, b) => {
    assert.equal(comparator("string")(a, b), Buffer.compare(Buffer.from(a), Buffer.from(b)));
  });
  await fc.assert(property, { seed: 1, numRuns: 1000 });
});

Deno.test("NaN sorts last, and integers sort across their two forms", () => {
  assert.deepEqual([NaN, Infinity, NaN, -1].sort(comparator("number")), [-1, Infinity, NaN, NaN]);
  assert.deepEqual([2n ** 60n, 5, -(2n ** 60n)].sort(comparator("integer")), [-(2n ** 60n), 5, 2n ** 60n]);
});

Deno.test("equal values have one hash key", () => {
  assert.equal(new Set(["1.0", "1.00", "10"].map(Decimal.parse).map(hashKey("decimal"))).size, 2);
  assert.equal(new Set([Uint8Array.of(1), Uint8Array.of(1), Uint8Array.of(2)].map(hashKey("binary"))).size, 2);
});
