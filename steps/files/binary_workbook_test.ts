import assert from "node:assert/strict";
import { Buffer } from "node:buffer";
import CFB from "cfb";
import { readFile } from "../../tests/support/file_steps.ts";

const words = (...values: number[]) => Buffer.from(Uint16Array.from(values).buffer);
const record = (type: number, ...parts: (Buffer | number[])[]) => {
  const data = Buffer.concat(parts.map((part) => Buffer.from(part)));
  return Buffer.concat([words(type, data.length), data]);
};
const BEGIN = record(0x809, words(0x600, 0)), END = record(0x0a);

function xls(...cells: Buffer[]) {
  const head = (sheetAt: number) =>
    Buffer.concat([
      BEGIN,
      record(0xe0, words(0, 0)),
      record(0xe0, words(0, 14)),
      record(0x85, words(sheetAt, 0, 0), [1, 0, 0x53]),
      // One text, which turns wide in its second part.
      record(0xfc, words(1, 0, 1, 0, 3), [0], Buffer.from(" a")),
      record(0x3c, [1], Buffer.from("ж", "utf16le")),
      END,
    ]);
  const container = CFB.utils.cfb_new();
  CFB.utils.cfb_add(container, "/Workbook", Buffer.concat([head(head(0).length), BEGIN, ...cells]));
  return new Uint8Array(CFB.write(container, { type: "buffer" }));
}

Deno.test("an .xls file gives its texts, numbers, dates and saved formulas", async () => {
  const cells = [
    record(0xfd, words(0, 0, 0, 0, 0)),
    record(0xbd, words(0, 1, 0, 123 << 2 | 3, 0, 1, (45322 << 2 | 2) & 0xffff, 45322 >> 14, 2)),
    record(0x06, words(2, 0, 0, 0, 0, 0, 0xffff)),
    record(0x207, words(1), [0, 0x66]),
    record(0x205, words(2, 1, 0), [1, 0]),
    record(0x205, words(2, 2, 0), [7, 1]),
  ];
  const options = { columns: ["a", "b", "c"], kinds: "kinds", sheetName: "sheet", rowNumber: "row" };
  assert.deepEqual((await readFile("sheet-input", xls(...cells, END), options)).rows, [
    [" aж", "1.23", "2024-01-31", "snd", "S", 1],
    ["f", "true", null, "sbs", "S", 3],
  ]);
  await assert.rejects(readFile("sheet-input", xls(...cells), options), /damaged/);
  await assert.rejects(readFile("sheet-input", xls(END).subarray(0, 600), options), /not a whole/);
});
