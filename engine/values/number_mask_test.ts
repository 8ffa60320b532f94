import assert from "node:assert/strict";
import { seeded } from "../../tests/support/seeded.ts";
import { converter, fromJson } from "./convert.ts";
import { Decimal } from "./decimal.ts";

Deno.test("masks write what Java's DecimalFormat writes", () => {
  for (
    const [mask, value, text] of [
      ["#,##0.00", "-1234.565", "-1,234.56"],
      ["#,##0.00", "-0.001", "-0.00"],
      ["0.###E0", "12345", "1.234E4"],
      ["##0.##E0", "12345", "12.345E3"],
      ["#.##", "0.5", "0.5"],
      ["#.00", "0.5", ".50"],
      ["0%", "0.125", "12%"],
      ["'#'0.0;('#'0.0)", "-1234.565", "(#1234.6)"],
      ["0.00 'o''clock'", "1.5", "1.50 o'clock"],
    ]
  ) assert.equal(converter("decimal", "string", mask)(Decimal.parse(value), "UTC"), text);
});

Deno.test("a float is rounded by its exact value", () => {
  const write = converter("number", "string", "0.00");
  assert.deepEqual([0.125, 2.675, 0.005].map((value) => write(value, "UTC")), ["0.12", "2.67", "0.01"]);
});

Deno.test("what is written reads back, with any separators", () => {
  const { int, pick } = seeded(1);
  for (let i = 0; i < 500; i++) {
    const mask = pick(["#,##0.00", "0.00 €;(0.00 €)", "#,##0%", "0.############E0", undefined]);
    const separators = pick([{ decimalSeparator: "," }, { groupingSeparator: "'" }, { groupingSeparator: " " }]);
    const value = new Decimal(BigInt(int(-1e9, 1e9)), 2);
    const text = converter("decimal", "string", mask, separators)(value, "UTC");
    assert.equal(converter("string", "decimal", mask, separators)(text, "UTC").key(), value.key(), text);
  }
});

Deno.test("text that could be misread is refused", () => {
  const read = (cell, type) => fromJson(cell, type, { timeZone: "UTC", format: "#,##0.00" });
  for (const text of ["1,5", "1.234,50", "12 kg", "", "-"]) assert.throws(() => read(text, "number"), /Cannot read/);
  assert.throws(() => read("1,234.50", "integer"), /has a fraction/);
  assert.throws(() => converter("string", "number", "#.##0,00"), /not a number mask/);
  assert.throws(() => converter("string", "date", undefined, { decimalSeparator: "," }), /only to numbers/);
});
