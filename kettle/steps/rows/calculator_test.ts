import assert from "node:assert/strict";
import { refusalAfter, rowsAfter } from "../../../tests/support/kettle_rows.ts";

const day = { type: "Date", format: "yyyy-MM-dd HH:mm" };
const FIELDS = {
  i: "Integer",
  n: "Number",
  d: "BigNumber",
  zero: "Integer",
  s: "String",
  none: "String",
  t: day,
  u: day,
  time: "String",
};
const ROW = [7, -2.5, "1.25", 0, "ßa_b <é1>", null, "2024-01-31 10:30", "2024-02-12 09:00", "01:00:05"];

Deno.test("each function gives what Kettle's gives", async () => {
  const cases = [
    ["ADD i n", "Number", 5],
    ["ADD s i", "String", "ßa_b <é1>7"],
    ["ADD s none", "String", null],
    ["ADD3 n i d", "Number", 5.75],
    ["SUBTRACT u t", "Integer", 1_031_400_000],
    ["MULTIPLY d d", "BigNumber", "1.5625"],
    ["MULTIPLY time zero", "String", ""],
    ["DIVIDE i n", "Number", -3],
    ["DIVIDE n zero", "Number", "-Infinity"],
    ["SQUARE_ROOT i", "Number", 3],
    ["PERCENT_2 n i", "Number", -2.325],
    ["COMBINATION_2 n zero", "Number", 2.5],
    ["REMAINDER i n", "Number", 2],
    ["ROUND_1 n", "Integer", -2],
    ["ROUND_STD_1 n", "Integer", -3],
    ["ROUND_2 i zero", "Integer", 7],
    ["ROUND_CUSTOM_2 d zero zero", "BigNumber", "2"],
    ["FLOOR n", "None", -3],
    ["NVL none i", "String", "7"],
    ["CONSTANT 1.5", "Number", 1.5],
    ["ADD_MONTHS t d", "Date", "2024-02-29T10:30:00.000Z"],
    ["ADD_TIME_TO_DATE t time", "Date", "2024-01-31T11:30:05.000Z"],
    ["LAST_DAY_OF_MONTH u", "Date", "2024-02-29T09:00:00.000Z"],
    ["DATE_DIFF t u", "Integer", -11],
    ["DATE_WORKING_DIFF u t", "Integer", 8],
    ["DAY_OF_WEEK t", "Integer", 4],
    ["WEEK_OF_YEAR u", "Integer", 7],
    ["UPPER_CASE s", "String", "SSA_B <É1>"],
    ["INIT_CAP s", "String", "ßa_b <É1>"],
    ["MASK_XML s", "String", "&#223;a_b &lt;&#233;1&gt;"],
    ["ESCAPE_HTML s", "String", "&szlig;a_b &lt;&eacute;1&gt;"],
    ["GET_ONLY_DIGITS s", "Integer", 1],
    ["STRING_LEN none", "Integer", 0],
    ["URL_ENCODE time", "String", "01%3A00%3A05"],
    ["BYTE_TO_HEX_ENCODE time", "String", "30313A30303A3035"],
    ["CHAR_TO_HEX_ENCODE i", "String", "0037"],
    ["HEX_TO_CHAR_DECODE i", "String", "\x07"],
    ["HEX_TO_BYTE_DECODE i", "String", "\x07"],
    ["BASE64_ENCODE i", "String", "Nw"],
  ] as const;
  const calculation = cases.map(([call, value_type], i) => {
    const [calc_type, field_a, field_b, field_c] = call.split(" ");
    return { field_name: `r${i}`, calc_type, field_a, field_b, field_c, value_type };
  });
  const [row] = await rowsAfter(FIELDS, [ROW], { type: "Calculator", calculation });
  assert.deepEqual(
    cases.map(([call], i) => [call, row[ROW.length + i]]),
    cases.map(([call, , value]) => [call, value]),
  );
});

Deno.test("later lines see earlier ones, which may be removed", async () => {
  const calculation = [
    { field_name: "two", calc_type: "CONSTANT", field_a: "2", value_type: "Integer", remove: true },
    {
      field_name: "i",
      calc_type: "MULTIPLY",
      field_a: "i",
      field_b: "two",
      value_type: "String",
      conversion_mask: "000",
    },
  ];
  assert.deepEqual(await rowsAfter({ i: "Integer" }, [[4]], { type: "Calculator", calculation }), [[4, "008"]]);
  const reading = { type: "Calculator", calculation: { field_name: "x", calc_type: "MD5", field_a: "s" } };
  assert.match(await refusalAfter(FIELDS, reading), /"MD5" of <calc_type> is not supported/);
});
