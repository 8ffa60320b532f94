import assert from "node:assert/strict";
import { batchOf, rowsOf } from "../../engine/batch.ts";
import { parseJson } from "./parse_json.ts";

const input = [
  { name: "topic", type: "string" },
  { name: "message", type: "string" },
  { name: "qos", type: "integer" },
  { name: "retained", type: "boolean" },
];

function prepare(options) {
  const problem = (_path, message) => new Error(message);
  return parseJson.prepare(parseJson.options.parse(options), { input, timeZone: "UTC", problem });
}

Deno.test("parse-json puts its fields where the source stood, and rejects bad messages whole", async () => {
  const step = prepare({ fields: { v: "number", qos: "string" } });
  assert.deepEqual(step.fields.map(({ name }) => name), ["topic", "v", "qos", "retained"]);
  const rows = [["a", '[{"v":1},{"v":2}]', 1, true], ["b", "{", 1, true], ["c", '{"qos":"high"}', 1, false]];
  const emitted = [], rejected = [];
  await step.run({
    input: [batchOf(input, rows)],
    emit: (batch) => emitted.push(...rowsOf(batch)),
    reject: (batch, reasons) => rejected.push(rowsOf(batch), reasons),
  });
  assert.deepEqual(emitted, [["a", 1, null, true], ["a", 2, null, true], ["c", null, "high", false]]);
  assert.deepEqual(rejected, [[rows[1]], ["Invalid JSON: it ends too soon, after byte 1"]]);
});

Deno.test("parse-json refuses a source field that is missing or cannot hold JSON", () => {
  assert.throws(() => prepare({ field: "mesage", fields: { v: "number" } }), /did you mean "message"/);
  assert.throws(() => prepare({ field: "qos", fields: { v: "number" } }), /must be string or binary/);
});
