import assert from "node:assert/strict";
import { firstQuery } from "./first_query.ts";
import { History, MAX_POINTS, MAX_SERIES } from "./history.ts";

const COLUMNS = [{ name: "device", type: "string" }, { name: "temp", type: "number" }] as const;

Deno.test("a missing value or a gap breaks its line", () => {
  const history = new History();
  history.addWindow(COLUMNS, { end: 1, rows: [["a", 1]] });
  history.addWindow(COLUMNS, { end: 2, rows: [["a", "NaN"], ["__proto__", 2]] });
  history.addGap();
  history.addWindow(COLUMNS, { end: 9, rows: [["a", 3], ["__proto__", null]] });
  assert.deepEqual([...history.series], [["a", [1, null, null, 3]], ["__proto__", [null, 2, null, null]]]);
});

Deno.test("points and lines are bounded, and a line that has scrolled away makes room", () => {
  const history = new History();
  for (let end = 0; end < 2 * MAX_POINTS; end++) history.addWindow(COLUMNS, { end, rows: [[`d${end}`, 1]] });
  assert.deepEqual([history.ends.length, history.series.size, history.omitted], [MAX_POINTS, MAX_SERIES, 1]);
  assert.ok(!history.series.has("d0"));
});

Deno.test("the first query averages a measurement by the service's own label", () => {
  const { sql } = firstQuery({ name: 'a"b', columns: [{ name: "topic", type: "string" }, ...COLUMNS] });
  assert.equal(sql, 'SELECT "device", AVG("temp") AS "temp"\nFROM "a""b"\nGROUP BY "device"\nORDER BY 1');
});
