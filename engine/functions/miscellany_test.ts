import assert from "node:assert/strict";
import * as fc from "fast-check";
import { runSteps } from "../../tests/support/transformation.ts";

const slow = (a: string, b: string): number =>
  !a || !b ? a.length + b.length : Math.min(
    slow(a.slice(1), b) + 1,
    slow(a, b.slice(1)) + 1,
    slow(a.slice(1), b.slice(1)) + Number(a[0] !== b[0]),
  );

Deno.test("levenshtein agrees with trying every edit", async () => {
  const word = fc.stringMatching(/^[abc]{0,5}$/),
    pairs = await fc.sample(fc.tuple(word, word), { seed: 1, numRuns: 200 });
  const { c } = await runSteps(
    `{name: g, type: data-grid, fields: {a: string, b: string}, rows: ${JSON.stringify(pairs)}}`,
    "{name: c, type: calculate, fields: {d: 'levenshtein(a, b)'}}",
  );
  assert.deepEqual(c, pairs.map(([a, b]) => [a, b, slow(a, b)]));
});

Deno.test("error rejects just the rows that reach it", async () => {
  const { f, bad } = await runSteps(
    "{name: g, type: generate-rows, count: 3}",
    `{name: f, type: filter, where: "CASE WHEN row_number = 2 THEN error('two') ELSE TRUE END"}`,
    "{name: bad, type: pass, from: {step: f, port: rejected}}",
  );
  assert.deepEqual([f, bad], [[[1], [3]], [[2, "two"]]]);
});
