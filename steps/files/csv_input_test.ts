import assert from "node:assert/strict";
import { ENOUGH } from "../../engine/runner/run.ts";
import { folderOf, readFile } from "../../tests/support/file_steps.ts";

const read = (content, options?, settings?) => readFile("csv-input", content, options, settings);

const CLEAN = "name,price,day,paid\nAnna,1234.5,2024-01-31,true\nBo,-2,2024-02-01,false\n";
const ROWS = [["Anna", 1234.5, "2024-01-31", true], ["Bo", -2, "2024-02-01", false]];
const FIELDS = { name: "string", price: "number", day: "date", paid: "boolean" };

const AS_SAVED = {
  "clean": CLEAN,
  "with a byte-order mark and CRLF": `\ufeff${CLEAN.replaceAll("\n", "\r\n")}`,
  "with CR and no last line end": CLEAN.trim().replaceAll("\n", "\r"),
  "with tabs": CLEAN.replaceAll(",", "\t"),
  "with padded pipes": CLEAN.replaceAll(",", " | "),
  "with a sep= line": `sep=:\n${CLEAN.replaceAll(",", ":")}`,
  "with titles": `Sales, north\n\n${CLEAN}`,
  "with comments": `# Exported: today\n${CLEAN}`,
  "with empty rows and columns": `${CLEAN.replaceAll("\n", ",,\n\n")},,,,,\n`,
  "in German": "name;price;day;paid\nAnna;1.234,5;31.01.2024;WAHR\nBo;-2;01.02.2024;FALSCH\n",
  "in American": 'name,price,day,paid\nAnna,"1,234.50",1/31/2024,Yes\nBo,(2),2/1/2024,No\n',
  "in French": "name;price;day;paid\nAnna;1\u202f234,5;31 Jan 2024;vrai\nBo;\u22122;1-Feb-2024;faux\n",
};
for (const [how, text] of Object.entries(AS_SAVED)) {
  Deno.test(`csv-input reads a file ${how}`, async () => {
    for (const fields of [undefined, FIELDS]) {
      const { rows, rejected } = await read(text, { fields });
      assert.deepEqual({ rows, rejected }, { rows: ROWS, rejected: [] });
    }
  });
}

Deno.test("inferred types lose nothing", async () => {
  const { fields, rows } = await read(
    "zip,big,huge,exact,country,note,note,\n" +
      '007,9223372036854775807,92233720368547758070,0.12345678901234567891,NO,"",,\n1,1,1,1,NO,,x,y\n',
  );
  assert.equal(
    fields.join(),
    "zip string,big integer,huge string,exact decimal,country string,note string,note_2 string,column_8 string",
  );
  assert.deepEqual(rows[0], [
    "007",
    "9223372036854775807",
    "92233720368547758070",
    "0.12345678901234567891",
    "NO",
    "",
    null,
    null,
  ]);
});

Deno.test("a value far down the file decides a type or a convention", async () => {
  const text = `a;b;c\n${"1;1.234;01/02/2024\n".repeat(40_000)}x;1,5;13/02/2024\n`;
  assert.deepEqual((await read(text)).rows[0], ["1", 1234, "2024-02-01"]);
  assert.deepEqual((await read(text, { fields: { c: "date", B: "decimal" } })).rows[0], ["2024-02-01", "1234"]);
});

Deno.test("what could be read two ways is an error that names the option", async () => {
  await assert.rejects(read("id,day\n1,01/02/2024\n"), /data, line 2, column "day": "01\/02\/2024".*dateOrder/);
  await assert.rejects(read("id,day\n1,13/02/2024\n1,02/13/2024\n1,01/02/2024\n"), /line 4.*dateOrder/);
  await assert.rejects(read("id;n\n1;1.234\n"), /line 2, column "n": "1.234" could be 1.234 or 1234; set decimal/);
  await assert.rejects(read('id,n\n1,"1,234"\n'), /set decimal/);
  await assert.rejects(read("a,b;c\n1,2;3\n"), /delimiter: "," or delimiter: ";"/);
  await assert.rejects(read("1,a\n2,b\n"), /line 1.*set header/);
  await assert.rejects(read("amount\n1,5\n2,5\n"), /set header/);
  assert.deepEqual((await read("id;n;day\n1;1.234;01/02/2024\n", { decimal: ",", dateOrder: "month-first" })).rows, [[
    1,
    1234,
    "2024-01-02",
  ]]);
  assert.deepEqual((await read("id,n\n1,1.234\n")).rows, [[1, 1.234]]);
  assert.deepEqual((await read("1,a\n2,b\n", { header: false })).rows, [[1, "a"], [2, "b"]]);
});

Deno.test("a bad row is rejected with its place, and the others go on", async () => {
  const text = 'a,n\n"two\nlines",1\nb,x\nc\nd,1,2\n"e"f,1\ng,n/a\nTotal,9\n';
  const { rows, rejected, reports } = await read(text, { fields: { a: "string", n: "integer" }, nulls: ["n/a"] });
  assert.deepEqual(rows, [["two\nlines", 1], ["g", null]]);
  assert.match(
    rejected.join("\n"),
    /^data, line 4, column "n".*"x".*\n.*line 5.*shortRows.*\n.*line 6.*found 3.*\n.*line 7.*quote.*\n.*line 9.*totals: skip.*$/,
  );
  assert.equal(reports[0].counters.input, 7);
});

Deno.test("options settle short rows, empty rows, totals, quotes and masks", async () => {
  const options = { header: 2, shortRows: "pad", emptyRows: "keep", totals: "skip", quotes: false };
  const fields = { a: "string", n: { type: "number", format: "0%" } };
  assert.deepEqual((await read('a,b\na,n\n"x,50%\ny\n,\nTotal,50%', { ...options, fields })).rows, [['"x', 0.5], [
    "y",
    null,
  ], [null, null]]);
});

Deno.test("a missing column, a missing file and a wrong encoding are named", async () => {
  await assert.rejects(read(CLEAN, { fields: { name: "string", prise: "number" } }), /line 1.*did you mean "price"/);
  await assert.rejects(read("", { file: "other" }), /Cannot read "other": there is no such file/);
  const latin = Uint8Array.of(0x61, 0x0a, 0xe9);
  await assert.rejects(read(latin), /not utf-8 text; set encoding/);
  assert.deepEqual((await read(latin, { encoding: "windows-1252" })).rows, [["é"]]);
});

Deno.test("csv-input stops when its reader has enough", async () => {
  const sinks = new Map([["step0", () => ENOUGH]]);
  const { reports } = await read(`n\n${"1234567\n".repeat(200_000)}`, { fields: { n: "integer" } }, { sinks });
  assert.ok(reports[0].counters.input < 50_000);
});

Deno.test("a caller's value cannot leave the folder that a path names", async () => {
  await using folder = await folderOf({ "data/a/x.csv": "n\n1\n", "x.csv": "n\n2\n" });
  const run = (file, NAME) => folder.run([{ type: "csv-input", file }], { caller: { NAME } });
  assert.deepEqual((await run("data/${NAME}/x.csv", "a")).rows, [[1]]);
  for (const name of ["..", "a/../..", "..\\", "", "\0"]) {
    await assert.rejects(run("data/${NAME}/x.csv", name), /plain name/);
  }
  await assert.rejects(run("data/.${NAME}/x.csv", "."), /plain name/);
});
