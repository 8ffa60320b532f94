import assert from "node:assert/strict";
import { strToU8, zipSync } from "fflate";
import { readFile } from "../../tests/support/file_steps.ts";
import { texts, workbook } from "../../tests/support/workbook.ts";

const read = (content, options?) => readFile("excel-input", content, options);

const SHEETS = {
  Notes: `<row>${texts("Read me")}</row>`,
  Plan: `<row>${texts("Budget")}<c/><c/><c/></row><row r="3">${texts("team", "cost", "day", "at")}</row>` +
    '<row><c t="s"><v>0</v></c><c s="3"><f>1+0.234</f><v>1.2339999999999999857</v></c><c s="1"><v>45322</v></c>' +
    '<c s="2"><v>45322.427083333328</v></c></row>' +
    '<row><c r="B5" t="e"><v>#DIV/0!</v></c></row><row><c r="B6"><f>A1</f></c></row><row><c r="B7"><v>2</v></c></row>' +
    '<mergeCells><mergeCell ref="A1:D1"/></mergeCells>',
};

Deno.test("excel-input reads the table below a merged title, with dates and formulas' values", async () => {
  for (const sheet of [undefined, "plan"]) {
    const { fields, rows, rejected } = await read(workbook(SHEETS), { sheet });
    assert.deepEqual(fields, ["team string", "cost number", "day date", "at timestamp"]);
    assert.deepEqual(rows, [["R&D", 1.234, "2024-01-31", "2024-01-31T10:15:00.000Z"], [null, 2, null, null]]);
    assert.match(rejected.join("\n"), /row 5, column "cost".*#DIV\/0!.*\n.*row 6.*no saved value/);
  }
  const { rows } = await read(workbook(SHEETS, '<workbookPr date1904="1"/>'), { fields: { day: "date" } });
  assert.deepEqual(rows[0], ["2028-02-01"]);
});

Deno.test("a long sheet is read in blocks", async () => {
  const rows = Array.from({ length: 40_000 }, (_, i) => `<row><c><v>${i}</v></c>${texts(`é${i}`)}</row>`).join("");
  const found = await read(workbook({ A: `<row>${texts("n", "s")}</row>${rows}` }));
  assert.deepEqual(found.rows, Array.from({ length: 40_000 }, (_, i) => [i, `é${i}`]));
});

Deno.test("other formats, unknown sheets, damage and zip bombs are refused", async () => {
  await assert.rejects(read("a,b\n1,2\n"), /not a whole .xlsx workbook/);
  await assert.rejects(read(zipSync({ mimetype: strToU8("ods") })), /not a whole .xlsx workbook/);
  await assert.rejects(read("", { file: "other" }), /no such file/);
  await assert.rejects(read(workbook(SHEETS), { sheet: "Plam" }), /did you mean "Plan"/);
  await assert.rejects(read(workbook({ A: "<row><c" })), /damaged/);
  const bomb = workbook({ A: "<a/>".repeat(8_000_000) });
  await assert.rejects(read(bomb), /unpacks to more than/);
  // The last entry of the directory now understates its size.
  const directory = bomb.findLastIndex((_, at) => [0x50, 0x4b, 1, 2].every((byte, i) => bomb[at + i] === byte));
  new DataView(bomb.buffer).setUint32(directory + 24, 1000, true);
  await assert.rejects(read(bomb), /damaged/);
});

Deno.test("a workbook's own number cell that holds no number is text", async () => {
  const { rows } = await read(workbook({ A: `<row>${texts("n")}</row><row><c><v>x1</v></c></row>` }));
  assert.deepEqual(rows, [["x1"]]);
});
