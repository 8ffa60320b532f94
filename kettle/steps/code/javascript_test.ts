import assert from "node:assert/strict";
import { dataGrid, ktr, refusalsOf, runKtr } from "../../../tests/support/kettle.ts";
import { HELPERS } from "./script_names.ts";

const source = dataGrid("in", { s: "String", n: "Integer", d: { type: "Date", format: "yyyy-MM-dd HH:mm" } }, [
  ["a,b", 1, "2020-01-31 10:30"],
  [null, 2, null],
]);

/** `scripts` are the transform, start and end scripts. */
function file(scripts: string[], fields: Record<string, string | object>, more = {}) {
  const jsScript = scripts.map((jsScript_script, jsScript_type) => ({ jsScript_type, jsScript_script }));
  const field = Object.entries(fields).map(([name, type]) => ({ name, ...typeof type === "string" ? { type } : type }));
  const step = { name: "js", type: "ScriptValueMod", compatible: false, jsScripts: { jsScript }, fields: { field } };
  return ktr([source, { ...step, ...more }]);
}

async function rowsOf(...given: Parameters<typeof runKtr>) {
  return (await runKtr(...given)).rows.js as unknown[][];
}

async function added(...given: Parameters<typeof file>) {
  return (await rowsOf(file(...given))).map((row) => row.slice(3));
}

Deno.test("variables last from row to row, and results take the declared types", async () => {
  const script = "var seen; total += n; if (s != null) seen = twice(s)\nlet half = total / 4; var never";
  assert.deepEqual(
    await added([script, "var total = n * 10; function twice(x) { return x + x }"], {
      total: "String",
      seen: "String",
      half: "Integer",
      never: "Number",
    }),
    [["11", "a,ba,b", 2, null], ["13", "a,ba,b", 3, null]],
  );
});

Deno.test("a result is renamed, numbered or put in a field's place", async () => {
  const { rows, fields } = await runKtr(file(["var x = n + 1; s = 7; n = 'n' + n"], {
    x: { type: "Integer", rename: "y" },
    s: "Integer",
    n: { type: "String", replace: true },
  }));
  assert.deepEqual(fields.js, ["s", "n", "d", "y", "s_1"]);
  assert.deepEqual(rows.js[1], [null, "n2", null, 3, 7]);
});

Deno.test("the status counts only if the first row leaves one", async () => {
  const skip = "if (n == 2) trans_Status = SKIP_TRANSFORMATION";
  assert.equal((await added([skip], {})).length, 2);
  assert.equal((await added([`trans_Status = CONTINUE_TRANSFORMATION; ${skip}`], {})).length, 1);
  assert.equal((await added(["trans_Status = n == 1 ? ABORT_TRANSFORMATION : 0"], {})).length, 0);
  await assert.rejects(added(["trans_Status = ERROR_TRANSFORMATION"], {}), /status/);
});

Deno.test("putRow adds rows in order, also from the end script", async () => {
  const put = (value: string) => `var r = createRowCopy(getOutputRowMeta().size()); r[3] = ${value}; putRow(r);`;
  const script = `if (s) s.split(",").forEach(function (p) { ${put("p")} }); var x = "own"`;
  const rows = await rowsOf(file([script, "", put("'end'")], { x: "String" }));
  assert.deepEqual(rows.map(([, n, , x]) => `${n}${x}`), ["1a", "1b", "1own", "2own", "2end"]);
  assert.equal(rows[0][2], rows[2][2]);
});

Deno.test("helpers and Java's objects behave as in Kettle", async () => {
  const expected = {
    [`[${[...HELPERS.keys()]}].every(function (f) { return typeof f == "function" })`]: "true",
    "date2str(dateAdd(d, 'm', 1), 'yyyy-MM-dd HH:mm')": "2020-02-29 10:30",
    "date2str(dateAdd(d, 'wd', 1), 'EEE')": "Mon",
    "dateDiff(d, str2date('2020-02-30', 'yyyy-MM-dd'), 'd')": "29",
    "[year(d), month(d), week(d), getDayNumber(d, 'w'), d.getYear()]": "2020,0,5,6,120",
    "date2str(truncDate(d, 4), 'dd HH')": "01 00",
    "d": "Fri Jan 31 10:30:00 UTC 2020",
    "[num2str(1234.5), num2str(0.125, '0.00'), str2num('1,200.5kg')]": "1,234.5,0.12,1200.5",
    "replace(s, '(\\\\w)', '<$1>', ',', '')": "<a><b>",
    "[substr(s, 2, 9), lpad(n, '0', 3), indexOf(s, 'b'), str2RegExp(s, '(.),(.)')[1]]": "b,001,2,b",
    "[s == 'a,b', s === 'a,b', s.equals('a,b'), parseInt('010'), row[0].length()]": "true,false,true,8,3",
    "getVariable('B', 'none')": "none",
  };
  const script = `if (n == 1) var out = JSON.stringify([${Object.keys(expected)}].map(String))`;
  const [[out]] = await added([script], { out: "String" });
  assert.deepEqual(JSON.parse(String(out)), Object.values(expected));
});

Deno.test("dates are in the project's time zone", async () => {
  const script = `var t = new Date(2020, 2, 28, 12); t.setDate(29);
    var out = [t.toISOString(), t.getHours(), new Date("2020/01/02 03:00").toISOString(), date2str(t, "HH")].join()`;
  const rows = await rowsOf(file([script], { out: "String" }), { "samovar.yaml": "timeZone: Europe/Berlin" });
  assert.equal(rows[0][3], "2020-03-29T10:00:00.000Z,12,2020-01-02T02:00:00.000Z,12");
});

Deno.test("compatibility mode has values, whose changes reach the row", async () => {
  const script = `var same = s.getString() == s.Clone().getString(), size = s.isNull() ? -1 : s.getString().length();
    s.upper(); n.setValue(n.getInteger() + 0.5)`;
  const rows = await rowsOf(file([script], { same: "Boolean", size: "Integer" }, { compatible: true }));
  assert.deepEqual(rows.map((row) => row.toSpliced(2, 1)), [["A,B", 2, true, 3], [null, 3, true, -1]]);
});

Deno.test("what a script cannot have is refused by name and line", async () => {
  const refused = {
    "\nnew java.util.Date()": /Java through java, in line 2/,
    "_step_.getName()": /_step_/,
    "fireToDB('a', 'b')": /function fireToDB/,
    "rowMeta.getString(row, 0)": /method getString/,
    "getVariable(s, '')": /not written out/,
    "RegExp.$1": /RegExp.\$1/,
    "for each (x in y) {}": /not standard/,
    "// java.util\nvar java = 'Packages.x'; java.length": /^$/,
  };
  for (const [script, message] of Object.entries(refused)) assert.match(await refusalsOf(file([script], {})), message);
  await assert.rejects(added(["\n\nnull.x"], {}), /script line 3/);
});

Deno.test("a script is refused where its variables would be lost between batches", async () => {
  const ticks = { name: "ticks", type: "RowGenerator", never_ending: true, interval_in_ms: 10, row_time_field: "now" };
  const jsScripts = { jsScript: { jsScript_type: 0, jsScript_script: "var n = (n || 0) + 1" } };
  assert.match(
    await refusalsOf(ktr([ticks, { name: "js", type: "ScriptValueMod", jsScripts }])),
    /cannot read a stream/,
  );
});
