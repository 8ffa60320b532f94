import assert from "node:assert/strict";
import { readdirSync } from "node:fs";
import * as fc from "fast-check";
import { batchOf } from "../../engine/batch.ts";
import { folderOf, grid } from "../../tests/support/file_steps.ts";

const FIELDS = { n: "integer", s: "string", x: "number", d: "decimal", at: "timestamp", b: "binary" };
const text = fc.string({ unit: fc.constantFrom(..."a'=-\",;|\t\n\r é"), maxLength: 4 });
const row = fc.tuple(
  fc.constantFrom(1, -5, "9223372036854775807"),
  fc.option(text),
  fc.constantFrom(null, 1.234, -1e-7, 1e21, "NaN"),
  fc.constantFrom(null, "1.500", "-0.1"),
  fc.constantFrom(null, "2024-01-31T10:00:00.000001Z"),
  fc.constantFrom(null, "", "+/8="),
);

for (const [format, file] of [["csv", "out/a.csv"], ["json", "a.json"], ["json", "a.jsonl"]]) {
  Deno.test(`${file} reads back as it was written`, async () => {
    await using folder = await folderOf();
    for (
      const rows of [[], ...await fc.sample(fc.array(row, { minLength: 1, maxLength: 30 }), { seed: 1, numRuns: 25 })]
    ) {
      const written = await folder.run([grid(FIELDS, rows), { type: `${format}-output`, file }]);
      assert.deepEqual([written.rows, written.reports[1].counters.output], [rows, rows.length]);
      assert.deepEqual((await folder.run([{ type: `${format}-input`, file, fields: FIELDS }])).rows, rows);
    }
  });
}

Deno.test("a run that fails, above the writer or below it, leaves the old file and nothing else", async () => {
  const old = "row_number\r\n0\r\n";
  await using folder = await folderOf({ "a.csv": old });
  const rows = { type: "generate-rows", count: 100_000 }, sort = { type: "sort", by: ["row_number"] };
  const failing = { type: "calculate", fields: { row_number: "1 / (row_number - 99999)" } };
  for (const append of [false, true]) {
    const write = { type: "csv-output", file: "a.csv", append };
    for (const steps of [[rows, failing, write], [rows, write, sort, failing]]) {
      await assert.rejects(folder.run(steps, { onRejected: undefined }), /zero/);
      assert.deepEqual([await folder.read("a.csv"), readdirSync(folder.directory)], [old, ["a.csv"]]);
    }
  }
});

Deno.test("appending keeps one header, guards formulas, and refuses a file of another shape", async () => {
  await using folder = await folderOf({ "a.csv": "s\r\nold", "b.csv": "other\n", "c.json": "[]" });
  const write = (type, file) => folder.run([grid({ s: "string" }, [["=1"]]), { type, file, append: true }]);
  await Promise.all([write("csv-output", "a.csv"), write("csv-output", "a.csv")]);
  assert.equal(await folder.read("a.csv"), "s\r\nold\r\n'=1\r\n'=1\r\n");
  await assert.rejects(write("csv-output", "b.csv"), /its header is "other"/);
  await assert.rejects(write("json-output", "c.json"), /one JSON object on each line/);
});

Deno.test("in a stream, each batch is appended, also after a restart", async () => {
  await using folder = await folderOf();
  const steps = [{ type: "generate-rows", rate: 1 }, { type: "json-output", file: "a.json" }];
  for (const n of [1, 2]) {
    const batch = batchOf([{ name: "row_number", type: "integer" }], [[n]]);
    await folder.run(steps, { supplied: new Map([["step0", [batch]]]) });
  }
  assert.deepEqual((await folder.read("a.json")).match(/^\{"row_number":\d/gm), ['{"row_number":1', '{"row_number":2']);
});

Deno.test("more rows than are held in memory are appended in order, or not at all", async () => {
  await using folder = await folderOf();
  const rows = { type: "generate-rows", count: 200_000 }, write = { type: "csv-output", file: "a.csv", append: true };
  await folder.run([rows, write]);
  const text = await folder.read("a.csv"), first = Number(text.split("\r\n")[1]);
  assert.ok(text === ["row_number", ...Array.from({ length: rows.count }, (_, i) => first + i), ""].join("\r\n"));
  const failing = [{ type: "sort", by: ["row_number"] }, { type: "abort", message: "No" }];
  await assert.rejects(folder.run([rows, write, ...failing]), /No/);
  assert.deepEqual([(await folder.read("a.csv")).length, readdirSync(folder.directory)], [text.length, ["a.csv"]]);
});
