import assert from "node:assert/strict";
import type { Value } from "../../client/types.d.ts";
import type { ColumnJson } from "../../wire/values.ts";
import { History, historyOf, MAX_SERIES } from "./history.ts";
import { readingsOf } from "./readings.ts";

const columns: ColumnJson[] = [{ name: "device", type: "string" }, { name: "temp", type: "number" }];
const table = (...rows: Value[][]) => ({ columns, rows });
const lines = (history: History) => [...history.series].map(([name, { values }]) => [name, values]);

Deno.test("a missing value or a gap breaks its line", () => {
  const history = new History(10);
  history.addGap();
  history.add(1, table(["a", 1]));
  history.add(2, table(["a", "NaN"], ["__proto__", 2]));
  history.addGap();
  history.addGap();
  history.add(9, table(["a", 3], ["__proto__", null]));
  assert.deepEqual(lines(history), [["a", [1, null, null, 3]], ["__proto__", [null, 2, null, null]]]);
});

Deno.test("an open window's point is replaced until the window closes", () => {
  const history = new History(10);
  history.add(5, table(["a", 1]), { open: true });
  history.add(5, table(["a", 2]), { open: true });
  history.add(5, table(["a", 3]));
  history.add(10, table(["a", 4]), { open: true });
  assert.deepEqual([history.positions, lines(history)], [[5, 10], [["a", [3, 4]]]]);
});

Deno.test("points and lines are bounded, and a line that has scrolled away makes room", () => {
  const history = new History(100);
  for (let end = 0; end < 190; end++) history.add(end, table([`d${end}`, 1]));
  assert.deepEqual([history.positions.length, history.series.size, history.omitted], [100, MAX_SERIES, 1]);
  assert.ok(!history.series.has("d0"));
  assert.equal(new Set([...history.series.values()].map(({ slot }) => slot)).size, MAX_SERIES);
});

Deno.test("a result is drawn in the order of its time column, whatever that of its rows", () => {
  const at = (second: number) => new Date(second * 1000).toISOString();
  const history = historyOf({
    columns: [...columns, { name: "at", type: "timestamp" }],
    rows: [["a", 3, at(3)], ["b", 2, at(2)], ["a", 1, at(1)], ["a", 9, null]],
  })!;
  assert.deepEqual(history.positions, [1, 2, 3]);
  assert.deepEqual(lines(history), [["a", [1, undefined, 3]], ["b", [undefined, 2, undefined]]]);
  assert.equal(historyOf(table(["a", 1])), undefined);
});

Deno.test("rows of numbers alone are labelled by the first", () => {
  const numbers: ColumnJson[] = [{ name: "line", type: "integer" }, { name: "n", type: "decimal" }];
  assert.deepEqual(readingsOf({ columns: numbers, rows: [[1n, "2.5"], [2n, null]] }), [
    { name: "1", measure: 0, value: 2.5 },
    { name: "2", measure: 0, value: null },
  ]);
});
