import assert from "node:assert/strict";
import { runSteps } from "../../tests/support/transformation.ts";

const GRID = "{name: grid, type: data-grid, fields: {k: string}, rows: [[a], [A], [''], [null], [B], [a]]}";

Deno.test("runs and sort compare text as they are told", async () => {
  const key = "{field: k, ignoreCase: true, emptyIsNull: true}";
  const { r, s } = await runSteps(
    GRID,
    `{name: r, type: runs, by: [${key}], number: run, position: at}`,
    `{name: s, type: sort, from: grid, by: [${key}]}`,
  );
  assert.equal(r.join(" "), "a,1,1 A,1,2 ,2,1 ,2,2 B,3,1 a,4,1");
  assert.deepEqual(s.flat(), ["a", "A", "a", "B", "", null]);
});

Deno.test("a run goes on from one batch to the next", async () => {
  const { last } = await runSteps(
    "{name: g, type: generate-rows, count: 40000, fields: {k: row_number / 30000}}",
    "{name: r, type: runs, by: [k], number: run, position: at}",
    "{name: last, type: wait, lastOnly: true}",
  );
  assert.deepEqual(last[0].slice(-2), [2, 10001]);
});
