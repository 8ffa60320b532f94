import assert from "node:assert/strict";
import { TYPE_NAMES } from "../../wire/values.ts";
import { batchOf } from "../batch.ts";
import { constantColumn } from "../column.ts";
import { canConvert, converter, fromJson, toJson } from "./convert.ts";
import { rowsJson } from "./json_rows.ts";

const UTC = { timeZone: "UTC" };

const CELLS = {
  string: ["", 'a"\n😀'],
  boolean: [true, false],
  integer: [-9007199254740991, "9007199254740992"],
  number: [0.1, "-Infinity"],
  decimal: ["1.50", "-0.000000000000000000001"],
  date: ["0001-01-01", "2026-03-29"],
  timestamp: ["2026-03-29T01:00:00.000Z", "9999-12-31T23:59:59.999999Z"],
  binary: ["", "AP8="],
};

Deno.test("every type's JSON form reads and writes back unchanged, by cell and by batch", () => {
  const fields = TYPE_NAMES.map((type) => ({ name: type, type }));
  const cells = [0, 1, 2].map((row) => TYPE_NAMES.map((type) => CELLS[type][row] ?? null));
  const rows = cells.map((row) => row.map((cell, i) => fromJson(cell, TYPE_NAMES[i], UTC)));
  assert.deepEqual(rows.map((row) => row.map((value, i) => toJson(value, TYPE_NAMES[i]))), cells);
  assert.equal(`[${rowsJson(batchOf(fields, rows))}]`, JSON.stringify(cells));
  assert.equal(rowsJson(batchOf(fields, [])), "");
  assert.equal(rowsJson({ length: 2, columns: [constantColumn("string", "a", 2)] }), '["a"],["a"]');
});

Deno.test("fromJson converts only where nothing is lost", () => {
  assert.deepEqual([1e3, "1.0", 2n ** 62n].map((cell) => fromJson(cell, "integer", UTC)), [1000, 1, 2n ** 62n]);
  assert.deepEqual([1.5, true, [2n ** 62n]].map((cell) => fromJson(cell, "string", UTC)), [
    "1.5",
    "true",
    `[${2n ** 62n}]`,
  ]);
  assert.equal(String(fromJson(0.1 + 0.2, "decimal", UTC)), "0.30000000000000004");
  for (const cell of [1.5, 2 ** 53, true, "", {}]) {
    assert.throws(() => fromJson(cell, "integer", UTC), { name: "SamovarError" });
  }
  assert.throws(() => fromJson("", "number", UTC), { code: "invalid_value" });
});

Deno.test("epoch formats are exact to the microsecond in both directions", () => {
  assert.equal(fromJson(1700000000.000001, "timestamp", { ...UTC, format: "epoch-seconds" }), 1700000000000001);
  assert.equal(fromJson(1.5, "timestamp", UTC), 1500);
  assert.equal(converter("timestamp", "string", "epoch-seconds")(1500000, "UTC"), "1.5");
  assert.equal(converter("timestamp", "integer")(-1, "UTC"), -1);
  assert.equal(converter("integer", "date", "yyyyMMdd")(19700103, "UTC"), 2);
});

Deno.test("a bad pair or format is refused before any value is seen", () => {
  assert.equal(canConvert("date", "boolean"), false);
  assert.throws(() => converter("date", "boolean"), { code: "type_mismatch" });
  assert.throws(() => converter("string", "boolean", "0.00"), /only to dates, timestamps and numbers/);
  assert.throws(() => converter("integer", "timestamp", "epoch-second"), /did you mean "epoch-seconds"/);
});
