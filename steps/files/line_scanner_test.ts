import { deepEqual } from "node:assert/strict";
import * as fc from "fast-check";
import { type LineFormat, LineScanner } from "./line_scanner.ts";

const CSV: LineFormat = { delimiter: "||", quote: '"', lineBreaks: "quoted", width: 3 };
const cut = (text: string, more = {}) =>
  new LineScanner({ ...CSV, ...more }).scan(text, true).map(({ cells, fault }) => fault ?? cells);

Deno.test("cells come back as they were written, wherever the text is cut", () => {
  const cell = fc.array(fc.constantFrom("a", " ", '"', "||", "\n", "\r\n"), { maxLength: 4 }).map((all) =>
    all.join("")
  );
  const table = fc.array(fc.tuple(cell, cell, cell)), end = fc.constantFrom("\n", "\r\n", "\r");
  fc.assert(
    fc.property(table, end, fc.integer({ min: 1, max: 20 }), (rows, end, size) => {
      const written = (cell: string) => /["|\n]/.test(cell) ? `"${cell.replaceAll('"', '""')}"` : cell;
      const text = rows.map((row) => row.map(written).join("||") + end).join("");
      const scanner = new LineScanner(CSV), lines = [];
      for (let at = 0; at < text.length; at += size) lines.push(...scanner.scan(text.slice(at, at + size), false));
      deepEqual([...lines, ...scanner.scan("", true)].map(({ cells }) => cells), rows);
    }),
    { seed: 1, numRuns: 500 },
  );
});

Deno.test("escapes, bare line breaks and misplaced quotes", () => {
  deepEqual(cut(String.raw`a\||b||"c\"d"||e\\f\g`, { escape: "\\" }), [["a||b", 'c"d', "e\\f\\g"]]);
  deepEqual(cut("a||b\nc||d\ne||f||g", { lineBreaks: "anywhere" }), [["a", "b\nc", "d"], ["e", "f", "g"]]);
  deepEqual(cut('"a"b\n5" disk\n"c\nd', { lineBreaks: "none" }), [
    "cell 1 has text after its closing quote",
    ['5" disk'],
    "cell 1 opens a quote that is never closed",
    ["d"],
  ]);
});
