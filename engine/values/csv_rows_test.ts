import assert from "node:assert/strict";
import * as fc from "fast-check";
import { batchOf } from "../batch.ts";
import type { Field } from "../types.ts";
import { FORMULA } from "../../wire/csv.ts";
import { csvHeader, csvRows } from "./csv_rows.ts";
import { Decimal } from "./decimal.ts";

const TEXT: Field[] = [{ name: "a", type: "string" }, { name: "b", type: "string" }];

/** RFC 4180's grammar, with a bare empty cell as NULL. */
function readCsv(text: string) {
  const rows: (string | null)[][] = [[]];
  for (const [, inQuotes, bare, end] of text.matchAll(/(?:"((?:[^"]|"")*)"|([^",\r\n]*))(,|\r\n)/gy)) {
    rows.at(-1)!.push(inQuotes?.replaceAll('""', '"') ?? (bare || null));
    if (end !== ",") rows.push([]);
  }
  return rows.slice(0, -1);
}

Deno.test("any text reads back, apart from the mark before a formula, and no cell starts like one", async () => {
  const cell = fc.option(fc.string({ unit: fc.constantFrom(..."a'\"é,;\r\n\t =+-@😀"), maxLength: 6 }));
  await fc.assert(
    fc.property(fc.array(fc.tuple(cell, cell)), (rows) => {
      const read = readCsv(csvRows(batchOf(TEXT, rows)));
      assert.deepEqual(
        read.map((row) => row.map((text) => text && FORMULA.test(text) ? text.slice(1) : text)),
        rows.map((r) => [...r]),
      );
      for (const text of read.flat()) assert.doesNotMatch(text ?? "", /^\s*[=+\-@]|^[\t\r]/);
    }),
    { seed: 1 },
  );
});

Deno.test("negative numbers stay numbers, while names and base64 are guarded like text", () => {
  const fields: Field[] = [
    { name: "=i", type: "integer" },
    { name: "n", type: "number" },
    { name: "d", type: "decimal" },
    { name: "x,y", type: "binary" },
    { name: "ok", type: "boolean" },
  ];
  const row = [-(2n ** 63n), -1.5, Decimal.parse("-0.10"), Uint8Array.of(0xf8), false];
  assert.equal(
    csvHeader(fields) + csvRows(batchOf(fields, [row])),
    `'=i,n,d,"x,y",ok\r\n-9223372036854775808,-1.5,-0.10,'+A==,false\r\n`,
  );
});
