import assert from "node:assert/strict";
import { folderOf, grid } from "../../tests/support/file_steps.ts";

async function parse(messages: (string | null)[], options: object) {
  await using folder = await folderOf();
  const input = grid({ message: "string", n: "integer" }, messages.map((message, n) => [message, n]));
  return await folder.run([input, { type: "parse-csv", fields: { device: "string", temp: "number" }, ...options }]);
}

Deno.test("parse-csv gives a row for each line, and rejects a bad message whole", async () => {
  const { rows, rejected } = await parse(['a,1.250\r\n"b,c",', '"open,1', "d,2\ne,hot", "f", null, "g,3"], {});
  assert.deepEqual(rows, [["a", 1.25, 0], ["b,c", null, 0], ["g", 3, 5]]);
  assert.match(rejected.join("\n"), /never closed.*\nLine 2, field "temp".*"hot".*\n.*expected 2 cells.*\n.*is empty$/);
});

Deno.test("parse-csv matches a header by name, and does not guess a decimal mark", async () => {
  const messages = ["TEMP;device\n1,5;a", "tmp;device\n1;a", "device;temp\nb;1,234"];
  const { rows, rejected } = await parse(messages, { header: true, delimiter: ";" });
  assert.deepEqual(rows, [["a", 1.5, 0]]);
  assert.match(rejected.join("\n"), /did you mean "tmp".*\n.*"1,234" could be 1234 or 1.234; set decimal/);
});
