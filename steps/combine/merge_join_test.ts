import assert from "node:assert/strict";
import * as fc from "fast-check";
import { runSteps } from "../../tests/support/transformation.ts";

const grid = (name: string, keys: (number | null)[]) =>
  `{name: ${name}, type: data-grid, fields: {k: integer, ${name}: integer}, rows: ${
    JSON.stringify(keys.map((key, i) => [key, i]))
  }}`;
const sorted = fc.array(fc.option(fc.nat(4)), { maxLength: 8 }).map((keys) => keys.sort((a, b) => (a ?? 9) - (b ?? 9)));

Deno.test("merge-join of sorted rows agrees with SQL's join, and merge-sorted with a sort", async () => {
  await fc.assert(
    fc.asyncProperty(sorted, sorted, fc.constantFrom("inner", "left", "right", "full"), async (a, b, kind) => {
      const { merged, plain, zipped } = await runSteps(
        grid("a", a),
        grid("b", b),
        `{name: merged, type: merge-join, from: a, with: b, kind: ${kind}, keys: [k], prefix: r_}`,
        `{name: plain, type: sql, from: [a, b], sql: 'SELECT a.k, a, b.k AS j, b FROM a ${kind} JOIN b ` +
          "ON COALESCE(a.k, 9) = COALESCE(b.k, 9) ORDER BY COALESCE(a.k, b.k), a, b'}",
        "{name: zipped, type: merge-sorted, from: [a, b], by: [k]}",
      );
      assert.deepEqual(merged, plain);
      assert.deepEqual(zipped.map(([key]) => key), [...a, ...b].sort((a, b) => Number(a ?? 9) - Number(b ?? 9)));
    }),
    { seed: 1, numRuns: 40 },
  );
});

Deno.test("merge-join follows a key across batches, and fails on rows out of order", async () => {
  const { total } = await runSteps(
    "{name: a, type: generate-rows, count: 40000, fields: {k: row_number / 3}}",
    "{name: j, type: merge-join, from: a, with: a, keys: [k], prefix: r_}",
    "{name: total, type: group-by, aggregates: {n: COUNT(*), same: bool_and(k = r_k)}}",
  );
  assert.deepEqual(total, [[13332 * 9 + 8, true]]);
  await assert.rejects(
    runSteps(grid("a", [2, 1]), grid("b", [1]), "{name: j, type: merge-join, from: a, with: b, keys: [k], prefix: r_}"),
    /"a" are out of order at \(k=1/,
  );
});
