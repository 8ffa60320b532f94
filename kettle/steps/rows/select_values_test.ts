import assert from "node:assert/strict";
import { dataGrid, ktr, runKtr } from "../../../tests/support/kettle.ts";
import { refusalAfter, rowsAfter } from "../../../tests/support/kettle_rows.ts";

const changing = (meta) => ({ type: "SelectValues", fields: { meta: { name: "v", ...meta } } });

Deno.test("values convert by their masks, symbols and zones", async () => {
  const cases = [
    [
      "String",
      "1.234,5",
      { type: "Number", conversion_mask: "#,##0.0", decimal_symbol: ",", grouping_symbol: "." },
      1234.5,
    ],
    ["String", "-1.9", { type: "Integer" }, -1],
    ["String", "12 kg", { type: "Integer", lenient_string_to_number: true }, 12],
    ["String", "no idea", { type: "Boolean" }, false],
    [
      "String",
      "2026-02-30",
      { type: "Date", conversion_mask: "yyyy-MM-dd", date_format_lenient: true },
      "2026-03-02T00:00:00.000Z",
    ],
    [
      "String",
      "2026-07-05",
      { type: "Date", conversion_mask: "yyyy-MM-dd", date_format_timezone: "Europe/Berlin" },
      "2026-07-04T22:00:00.000Z",
    ],
    ["String", "é", { type: "Binary" }, "w6k="],
    ["Number", "-2.5", { type: "Integer" }, -2],
    ["Number", "2", { type: "String" }, "2.0"],
    ["Number", "2.5", { type: "String", conversion_mask: "#", roundingType: "half_up" }, "3"],
    ["Number", "0.30000000000000004", { type: "BigNumber" }, "0.30000000000000004"],
    ["BigNumber", "2.9", { type: "Integer" }, 2],
    [{ type: "Integer", length: 4 }, "12", { type: "String" }, " 0012"],
    ["Boolean", "yes", { type: "String" }, "Y"],
    ["Integer", "1500000000", { type: "Timestamp" }, "1970-01-01T00:00:01.500Z"],
    ["Date", "1970/01/01 00:00:01.000", { type: "Number" }, 1000],
    ["Timestamp", "2026-07-05 14:03:00.123456", { type: "String" }, "2026/07/05 14:03:00.123456000"],
  ] as const;
  for (const [type, text, meta, value] of cases) {
    assert.deepEqual(await rowsAfter({ v: type }, [[text], [null]], changing(meta)), [[value], [null]], text);
  }
  const french = changing({ type: "Date", conversion_mask: "MMM", date_format_locale: "fr_FR" });
  assert.match(await refusalAfter({ v: "String" }, french), /locale "fr_FR"/);
});

Deno.test("fields are selected, then removed, then changed", async () => {
  const tabs = {
    field: [{ name: "c" }, { name: "C", rename: "copy" }, { name: "d" }],
    select_unspecified: true,
    remove: { name: "d" },
    meta: { name: "copy", rename: "n", type: "Integer" },
  };
  const grid = dataGrid("grid", { b: "String", a: "String", c: "String", d: "String" }, [["b", "a", "07", "d"]]);
  const { rows, fields } = await runKtr(ktr([grid, { name: "s", type: "SelectValues", fields: tabs }]));
  assert.deepEqual([fields.s, rows.s], [["c", "n", "a", "b"], [["07", 7, "a", "b"]]]);
});

Deno.test("the error hop gets the row as it came, and the field at fault", async () => {
  const meta = [{ name: "a", type: "Integer" }, { name: "b", type: "Integer" }];
  const error = {
    source_step: "s",
    target_step: "bad",
    is_enabled: true,
    fields_valuename: "field",
    codes_valuename: "code",
  };
  const { rows } = await runKtr(ktr([
    dataGrid("grid", { a: "String", b: "String" }, [["1", "2"], ["03", "x"]]),
    { name: "s", type: "SelectValues", fields: { meta } },
    { name: "bad", type: "Dummy" },
  ], { step_error_handling: { error } }));
  assert.deepEqual([rows.s, rows.bad], [[[1, 2]], [["03", "x", "b", "SELECT001"]]]);
});
