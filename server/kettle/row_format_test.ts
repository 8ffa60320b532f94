import assert from "node:assert/strict";
import { Buffer } from "node:buffer";
import * as fc from "fast-check";
import { batchOf } from "../../engine/batch.ts";
import type { Field, Value } from "../../engine/types.ts";
import { Decimal } from "../../engine/values/decimal.ts";
import { thinReader } from "../../tests/kettle/reader.ts";
import { javaUtf, resultHead, resultRows } from "./row_format.ts";

const held = (n: bigint) => Number.isSafeInteger(Number(n)) ? Number(n) : n;
const same = <T>(values: fc.Arbitrary<T>) => values.map((value) => [value, value]);

/** Each value as it is held, and as it must be read. */
const VALUES = {
  string: same(fc.string({ unit: "grapheme", maxLength: 80 })),
  boolean: same(fc.boolean()),
  number: same(fc.double()),
  binary: same(fc.uint8Array()),
  integer: fc.bigInt(-(2n ** 63n), 2n ** 63n - 1n).map((n) => [held(n), n]),
  decimal: fc.bigInt(0n, 10n ** 30n).map((n) => [new Decimal(-100n * n - 50n, 2), `-${n}.50`]),
  date: fc.integer({ min: -700_000, max: 2_900_000 }).map((days) => [days, new Date(days * 86_400_000)]),
  timestamp: fc.tuple(fc.bigInt(-60_000_000_000n, 250_000_000_000n), fc.bigInt(0n, 999_999n)).map((
    [s, micros],
  ) => [held(s * 1_000_000n + micros), { ms: s * 1000n + micros / 1000n, nanos: Number(micros) * 1000 }]),
};

Deno.test("any rows of every type and NULL read back the same", async () => {
  const fields = Object.keys(VALUES).map((type) => ({ name: `é ${type}`, type })) as Field[];
  const row = fc.tuple(
    ...Object.values(VALUES).map((pair) => fc.option<unknown[], null[]>(pair, { nil: [null, null] })),
  );
  await fc.assert(
    fc.asyncProperty(fc.array(row), (rows) => {
      const side = (i: number) => rows.map((row) => row.map((pair) => pair[i] as Value));
      const body = [resultHead("s", "i", fields, "UTC"), resultRows(fields, batchOf(fields, side(0)), "UTC")];
      const read = thinReader(Buffer.concat(body)).result();
      assert.deepEqual(read.columns.map(({ name }) => name), fields.map(({ name }) => name));
      assert.deepEqual(read.rows, side(1));
    }),
    { seed: 7 },
  );
});

Deno.test("Java's UTF spells NUL in two bytes, a pair in six, and keeps within its length", () => {
  assert.equal(Buffer.from(javaUtf("a\0é😀")).toString("hex"), "000b61c080c3a9eda0bdedb880");
  assert.equal(javaUtf("€".repeat(30_000)).length, 2 + 0xffff);
});
