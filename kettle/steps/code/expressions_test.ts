// The expected values are those of Java, of Apache POI and of LibFormula.
import assert from "node:assert/strict";
import { join } from "node:path";
import { dataGrid, ktr, refusalsOf, runKtr } from "../../../tests/support/kettle.ts";
import { openProject, outputsOf } from "../../../tests/support/transformation.ts";

const FIELDS = { i: "Integer", n: "Number", s: "String", b: "Boolean", d: { type: "Date", format: "yyyy-MM-dd" } };
const source = dataGrid("in", FIELDS, [[10, 2.5, "Abc", "Y", "2020-01-31"], [null, null, null, null, null]]);

/** A formula, its type, and its values for the full row and the row of NULLs. */
type Case = [string, string, unknown, unknown];

function file(type: string, cases: unknown[][], more = {}) {
  const formula = cases.map(([formula_string, value_type], i) => ({ field_name: `r${i}`, formula_string, value_type }));
  return ktr([source, { name: "f", type, formula }], more);
}

async function expect(type: string, cases: Case[], isHop = false) {
  const name = isHop ? "main.hpl" : "main.ktr", text = file(type, cases);
  const asHop = text.replaceAll("transformation>", "pipeline>").replaceAll("step>", "transform>");
  await using opened = await openProject({ [name]: isHop ? asHop : text });
  const { project } = opened;
  const { f } = await outputsOf(await project.compile(await project.loadTransformation(join(project.directory, name))));
  assert.deepEqual(cases.map(([text, type], i) => [text, type, ...(f as unknown[][]).map((row) => row[5 + i])]), cases);
}

Deno.test("Java expressions keep Java's nulls, division and joining", () =>
  expect("Janino", [
    ["1 + 2 + s + i + n + b", "String", "3Abc102.5true", "3nullnullnullnull"],
    ["i == null ? null : i / 4", "Integer", 2, null],
    ["r1 == null ? 0 : r1 > 5 ? 1 : n / 0", "Number", "Infinity", 0],
    ['s != null && s.substring(1).equals("bc")', "Boolean", true, false],
    ["i != null && i.equals(10)", "Boolean", false, false],
    ["1000 * 60 * 60 * 24 * 365", "Integer", 1471228928, 1471228928],
    [Array(300).fill('"a"').join("+"), "String", "a".repeat(300), "a".repeat(300)],
  ]));

Deno.test("a row for which Java would throw goes along the error hop", async () => {
  const formula = { field_name: "r", formula_string: "i + 1", value_type: "Integer" };
  const error = { source_step: "f", target_step: "bad", is_enabled: true, codes_valuename: "code" };
  const steps = [source, { name: "f", type: "Janino", formula }, { name: "bad", type: "Dummy" }];
  const { rows } = await runKtr(ktr(steps, { step_error_handling: { error } }));
  assert.deepEqual(rows.bad, [[null, null, null, null, null, "UJE001"]]);
  assert.equal(rows.f.length, 1);
});

Deno.test("a Java filter tests its operands in order", async () => {
  const { rows } = await runKtr(ktr([source, { name: "f", type: "JavaFilter", condition: "i != null && i > 5" }]));
  assert.equal(rows.f.length, 1);
});

Deno.test("Kettle's formulas compute with decimals, and pass on what is missing", () =>
  expect("Formula", [
    ["[i]/4 + 0.1 + 0.2", "BigNumber", "2.8", null],
    ["[s] & [i] & [n]", "String", "Abc102.5", null],
    ['IF([s]="Abc";"y";"n")', "String", "y", null],
    ['OR(ISBLANK([s]);[s]="")', "Boolean", false, true],
    ['[s]<>"a"', "Boolean", true, true],
    ["LEN([s])", "Integer", 3, 0],
    ["-2^2", "Number", 4, 4],
    ['DATEDIF(DATE(2020;2;29);DATE(2021;2;28);"y")', "Integer", 1, 1],
  ]));

Deno.test("Hop's formulas have empty cells, dates as numbers, and errors that can be caught", () =>
  expect("Formula", [
    ["[i]/4", "Number", 2.5, 0],
    ["[s] & [i] & [b]", "String", "Abc10TRUE", ""],
    ['IF([s]="ABC","y","n")', "String", "y", "n"],
    ["IFERROR(1/[i],-1)", "Number", 0.1, -1],
    ['[i]=""', "Boolean", false, true],
    ["0.1+0.2=0.3", "Boolean", true, true],
    ['TEXT([d]+1.5,"yyyy-mm-dd hh:mm")', "String", "2020-02-01 12:00", "1900-01-01 12:00"],
    ['SUBSTITUTE("a.b.c",".","-",2)', "String", "a.b-c", "a.b-c"],
    ['DAY(DATEVALUE("2020-02-03")) + HOUR(TIMEVALUE("5:30")) + COUNT([i],[s])', "Integer", 9, 8],
    ["-2^2", "Number", -4, -4],
  ], true));

Deno.test("what cannot be translated is refused by name", async () => {
  const refused = [
    ["Janino", 's == "a" ? s : s', /with == or !=/],
    ["Janino", "java.util.UUID.randomUUID().toString()", /UUID.randomUUID/],
    ["Janino", "s.intern()", /method intern/],
    ["Janino", "i + 1", /Java long as the string field/],
    ["Janino", "(".repeat(500), /levels deep/],
    ["Formula", "CONSTRUCTOR(1)", /function CONSTRUCTOR/],
    ["Formula", "[d]+1", /date as a number/],
    ["Formula", `${"MOD(".repeat(40)}1${";2)".repeat(40)}`, /this large/],
  ] as const;
  for (const [type, text, message] of refused) assert.match(await refusalsOf(file(type, [[text, "String"]])), message);
});
