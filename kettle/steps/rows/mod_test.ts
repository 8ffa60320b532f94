import assert from "node:assert/strict";
import { dataGrid, ktr, runKtr } from "../../../tests/support/kettle.ts";
import { rowsAfter } from "../../../tests/support/kettle_rows.ts";

const listing = (type, field, more = {}) => ({ type, fields: { field }, ...more });
const ofText = async (text, ...steps) => (await rowsAfter({ s: "String" }, [[text]], ...steps))[0];

Deno.test("rows may be generated without fields, as many as a variable says", async () => {
  const constants = [
    { name: "n", type: "Number", nullif: "1,234.5" },
    { name: "n", type: "Date", format: "yyyy-MM-dd", nullif: "2026-02-30" },
    { name: "b", type: "Boolean", nullif: "yes" },
  ];
  const text = ktr([{ name: "g", type: "RowGenerator", limit: "${N}" }, {
    name: "c",
    ...listing("Constant", constants),
  }]);
  const parameters = "<parameters><parameter><name>N</name><default_value>2</default_value></parameter></parameters>";
  const { rows, fields } = await runKtr(text.replace("</info>", `${parameters}</info>`));
  assert.deepEqual(fields.c, ["n", "n_1", "b"]);
  assert.deepEqual(rows.c, Array(2).fill([1234.5, "2026-03-02T00:00:00.000Z", false]));
});

Deno.test("a switch sends a value to each of its targets, and the rest to the default", async () => {
  const cases = [["01", "a"], ["1", "b"], [null, "b"]].map(([value, target_step]) => ({ value, target_step }));
  const { rows } = await runKtr(ktr([
    dataGrid("grid", { v: "String" }, [["1"], ["2"], [null]]),
    {
      name: "s",
      type: "SwitchCase",
      fieldname: "v",
      case_value_type: "Integer",
      default_target_step: "c",
      cases: { case: cases },
    },
    ...["a", "b", "c"].map((name) => ({ name, type: "Dummy", from: ["s"] })),
  ]));
  assert.deepEqual([rows.a, rows.b.toSorted(), rows.c], [[["1"]], [[null], ["1"]], [["2"]]]);
});

Deno.test("replacements follow each other, and ignore case unless told", async () => {
  const lines = [
    { in_stream_name: "s", replace_string: "a.", replace_by_string: "-" },
    { in_stream_name: "s", out_stream_name: "t", use_regex: "yes", replace_string: "(\\d)", replace_by_string: "<$1>" },
    { in_stream_name: "s", replace_string: "b", whole_word: "yes", replace_field_by_string: "s" },
  ];
  assert.deepEqual(await ofText("A.b ab1", listing("ReplaceString", lines)), ["--b ab1 ab1", "-b ab<1>"]);
});

Deno.test("string operations and cuts all see the input", async () => {
  const operations = [
    { in_stream_name: "s", trim_type: "both", lower_upper: "upper", padding_type: "left", pad_char: "xy", pad_len: 6 },
    { in_stream_name: "s", out_stream_name: "t", mask_xml: "unescapehtml", remove_special_characters: "tab" },
  ];
  assert.deepEqual(await ofText("\tab1 ", listing("StringOperations", operations)), ["yxyAB1", "ab1 "]);
  const cuts = [[1, 3], [9, 10], [0, -2], [-1, -3], [2, 0], [0, 0]]
    .map(([cut_from, cut_to]) => ({ in_stream_name: "s", out_stream_name: "t", cut_from, cut_to }));
  assert.deepEqual(await ofText("abcde", listing("StringCut", cuts)), ["abcde", "bc", null, "de", "cd", null, "abcde"]);
});

Deno.test("a field is split by position or id, around enclosures and escapes", async () => {
  const parts = [{ name: "s" }, { name: "n", type: "Integer", trimtype: "both", nullif: "-" }, {
    name: "z",
    ifnull: "none",
  }];
  const splitting = (parts, more = {}) => listing("FieldSplitter", parts, { splitfield: "s", delimiter: "|", ...more });
  assert.deepEqual(await ofText('"a|b"| 2', splitting(parts, { enclosure: '"' })), ['"a|b"', 2, "none"]);
  assert.deepEqual(await ofText("a\\|b|-|c", splitting(parts, { escape_string: "\\" })), ["a|b", null, "c"]);
  assert.deepEqual(
    await ofText("xb=1|b=2|a=3", splitting([{ name: "b", id: "b=", idrem: true }, { name: "a", id: "a" }])),
    ["2", "a=3"],
  );
});

Deno.test("captured groups may replace fields, which keep their value without a match", async () => {
  const options = {
    script: "([a-z]+)(\\d+)",
    matcher: "s",
    resultfieldname: "ok",
    allowcapturegroups: true,
    replacefields: true,
    caseinsensitive: true,
  };
  const step = listing("RegexEval", [{ name: "s" }, { name: "n", type: "Integer" }], options);
  assert.deepEqual(await rowsAfter({ s: "String" }, [["Ab12"], ["?"], [null]], step), [["Ab", true, 12], [
    "?",
    false,
    null,
  ], [null, false, null]]);
});

Deno.test("fields are joined as a text file would have them", async () => {
  const options = {
    separator: ";",
    enclosure: '"',
    enclosure_fix_disabled: false,
    ConcatFields: { targetFieldName: "all", removeSelectedFields: true },
  };
  const step = listing("ConcatFields", [{ name: "s", length: 4 }, { name: "n", format: "0.00", nullif: "?" }], options);
  assert.deepEqual(await rowsAfter({ s: "String", n: "Number" }, [["a;b", 1], [null, null]], step), [['"a;b ";1.00'], [
    ";?",
  ]]);
});

Deno.test("values are mapped, and a default is not for NULL", async () => {
  const lines = [{ source_value: "1", target_value: "one" }, { source_value: "2" }], rows = [[1], [2], [3], [null]];
  const mapper = listing("ValueMapper", lines, { field_to_use: "v", target_field: "w", non_match_default: "?" });
  assert.deepEqual((await rowsAfter({ v: "Integer" }, rows, mapper)).map((row) => row[1]), ["one", null, "?", null]);
  const rule = [{ upper_bound: 2, value: "low" }, { lower_bound: 1, upper_bound: 3, value: "mid" }];
  const range = { type: "NumberRange", inputField: "v", outputField: "w", fallBackValue: "?", rules: { rule } };
  assert.deepEqual((await rowsAfter({ v: "Integer" }, rows, range)).map((row) => row[1]), ["low,mid", "mid", "?", "?"]);
});

Deno.test("NULLs are made and replaced, and fields are set", async () => {
  const fields = { s: "String", t: "String", n: "Integer" },
    after = async (...steps) => (await rowsAfter(fields, [["a", null, 1]], ...steps))[0];
  assert.deepEqual(await after({ type: "IfNull", replaceAllByValue: "none" }), ["a", "none", 1]);
  assert.deepEqual(await after(listing("NullIf", { name: "n", value: "01" })), ["a", null, null]);
  assert.deepEqual(await after(listing("SetValueConstant", { name: "n", value: "1,000", mask: "#,###" })), [
    "a",
    null,
    1000,
  ]);
  assert.deepEqual(await after(listing("SetValueField", { name: "t", replaceby: "s" })), ["a", "a", 1]);
  assert.deepEqual(await after(listing("Coalesce", { name: "first", input: "t, n", remove: true })), ["a", "1"]);
});

Deno.test("checksums are the usual ones", async () => {
  const sum = (checksumtype) => ({
    type: "CheckSum",
    checksumtype,
    resultfieldName: "sum",
    resultType: "hexadecimal",
    compatibilityMode: false,
    fields: { field: { name: "s" } },
  });
  assert.deepEqual(await ofText("abc", ...["CRC32", "ADLER32", "MD5"].map(sum)), [
    "abc",
    0x352441c2,
    0x024d0127,
    "900150983cd24fb0d6963f7d28e17f72",
  ]);
});

Deno.test("String operations takes the words that Kettle 9 writes", async () => {
  const words = { in_stream_name: "s", mask_xml: "Escape XML", digits: "remove", remove_special_characters: "space" };
  assert.deepEqual(await ofText("a 1<b", listing("StringOperations", words)), ["a&lt;b"]);
});

Deno.test("a checksum as a string lists its bytes", async () => {
  const step = { type: "CheckSum", checksumtype: "MD5", resultType: "string", resultfieldName: "sum" };
  assert.equal((await ofText("a", step))[1], "12-193-117-185-192-241-182-168-49-195-153-226-105-119-38-97");
});

Deno.test("a value that is left over in a condition is no option", async () => {
  const condition = { leftvalue: "s", function: "IS NOT NULL", value: { type: "String", text: "Y" } };
  assert.deepEqual(await ofText("a", { type: "FilterRows", compare: { condition } }), ["a"]);
});
