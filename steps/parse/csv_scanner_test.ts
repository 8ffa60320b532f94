import assert from "node:assert/strict";
import { parse } from "csv-parse/sync";
import * as fc from "fast-check";
import { Cells } from "./cells.ts";
import { CsvScanner } from "./csv_scanner.ts";

const cell = fc.string({ unit: fc.constantFrom("a", "é", "😀", '"', ",", "\n", "\r\n", " "), maxLength: 5 });

Deno.test("the scanner agrees with csv-parse wherever the text is cut", async () => {
  const table = fc.array(fc.array(cell, { minLength: 2, maxLength: 4 }), { maxLength: 6 });
  await fc.assert(
    fc.property(table, fc.constantFrom("\n", "\r\n", "\r"), fc.nat(), (rows, lineEnd, cut) => {
      const written = (value) => /[",\r\n ]/.test(value) ? `"${value.replaceAll('"', '""')}"` : value;
      const text = rows.map((row) => row.map(written).join(",") + lineEnd).join("");
      cut %= text.length + 1;
      const scanner = new CsvScanner(","), first = new Cells(text.slice(0, cut));
      const second = new Cells(text.slice(scanner.scan(first, 0, cut, false)));
      scanner.scan(second, 0, second.text.length, true);
      const found = [first, second].flatMap((cells) =>
        cells.lines.map((_, row) => cells.values(row).map((_, column) => cells.value(cells.cellAt(row, column))))
      );
      assert.deepEqual(found, parse(text, { relax_column_count: true, record_delimiter: lineEnd }));
      assert.equal(scanner.line, text.split(/\r\n?|\n/).length);
      assert.equal(first.faults.size + second.faults.size, 0);
    }),
    { seed: 1, numRuns: 2000 },
  );
});
