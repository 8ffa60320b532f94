import assert from "node:assert/strict";
import { strToU8, zipSync } from "fflate";
import { tempProject } from "../../tests/support/project.ts";
import { runSteps } from "../../tests/support/transformation.ts";

const cell = (type: string, value: string, inside = "") =>
  `<table:table-cell office:value-type="${type}" ${value}>${inside}</table:table-cell>`;
const text = (inside: string, more = "") => cell("string", more, `<text:p>${inside}</text:p>`);
const row = (cells: string, repeats = 1) =>
  `<table:table-row table:number-rows-repeated="${repeats}">${cells}</table:table-row>`;
const gap = (count: number) => `<table:table-cell table:number-columns-repeated="${count}"/>`;

async function rowsIn(rows: string) {
  const tables = `<table:table table:name="first">${row(text("no"))}</table:table>` +
    `<table:table table:name="data">${rows}</table:table>`;
  using folder = tempProject({});
  const file = folder.path("a.ods");
  Deno.writeFileSync(file, zipSync({ "content.xml": strToU8(`<office:spreadsheet>${tables}</office:spreadsheet>`) }));
  const step = { name: "s", type: "sheet-input", file, columns: ["a", "b", "c"], sheets: [{ name: "data" }] };
  return (await runSteps(step)).s;
}

Deno.test("an .ods sheet gives its values, not what they show, with repeats spelt out", async () => {
  const note = "<office:annotation><text:p>note</text:p></office:annotation>";
  const rows = [
    row(cell("percentage", 'office:value="0.25"', "<text:p>25%</text:p>") + gap(1) + text("a_x0041_") + gap(16_000), 2),
    row(
      cell("date", 'office:date-value="2030-01-02T03:04:05"') + cell("time", 'office:time-value="PT07H08M09S"') +
        cell("boolean", 'office:boolean-value="true"'),
    ),
    row(
      cell("string", "", `${note}<text:p>x<text:s text:c="2"/>y</text:p><text:p>z</text:p>`) +
        text("twice", 'table:number-columns-repeated="2"'),
    ),
    row(gap(1024), 1_048_000),
  ];
  assert.deepEqual(await rowsIn(rows.join("")), [
    ["0.25", null, "a_x0041_"],
    ["0.25", null, "a_x0041_"],
    ["2030-01-02 03:04:05", "07:08:09", "true"],
    ["x  y\nz", "twice", "twice"],
  ]);
});

Deno.test("an .ods sheet cannot repeat its values without bound", async () => {
  await assert.rejects(rowsIn(row(text("a", 'table:number-columns-repeated="999"'), 999_999)), /repeated rows/);
  await assert.rejects(rowsIn(row(text("a", 'table:number-columns-repeated="999999999"'))), /outside the sheet/);
});
