import assert from "node:assert/strict";
import { propose } from "./propose.ts";

function proposal(payloads: unknown[], { topic = "a", topics = ["a"] } = {}) {
  const messages = payloads.map((payload, i) => ({
    topic: topics[i % topics.length],
    text: typeof payload === "string" ? payload : JSON.stringify(payload),
  }));
  const { fields, notes } = propose({ messages, unreadable: 0 }, { kind: "mqtt", topic });
  const lines = fields.map(({ name, type, format, path, level }) =>
    [name, type, format, path, level].filter(Boolean).join(" ")
  );
  return { lines, notes };
}

Deno.test("a type holds every value seen, and a whole reading may yet have a fraction", () => {
  const cases: [key: string, values: string[], expected: string][] = [
    ["temp", ["21", "22"], "number"],
    ["seq", ["21", "22"], "integer"],
    ["seq", ["21", "22.5"], "number"],
    ["serial", ["9007199254740993"], "integer"],
    ["serial", ["99999999999999999999"], "string"],
    ["ts", ["1767225600", "1767225600.5"], "timestamp epoch-seconds"],
    ["created_at", ["1767225600000"], "timestamp epoch-milliseconds"],
    ["bytes", ["1767225600"], "number"],
    ["when", ['"2026-01-01T00:00:00Z"', '"2026-01-01 08:00:00"'], "timestamp"],
    ["when", ['"2026-01-01"'], "date"],
    ["when", ['"2026-13-45"'], "string"],
    ["temp", ['"21.5"', '"22"'], "number"],
    ["zip", ['"01234"', '"12345"'], "string"],
    ["on", ["true", "null"], "boolean"],
    ["on", ["true", "1"], "string"],
    ["temp", ["21.5", '"n/a"'], "string"],
    ["temp", ["null"], "string"],
    ["many", ["[1,2,3,4,5]"], "string"],
  ];
  for (const [key, values, expected] of cases) {
    assert.deepEqual(proposal(values.map((value) => `{"${key}":${value}}`)).lines, [`${key} ${expected} ${key}`]);
  }
});

Deno.test("nested and odd keys get paths and distinct names", () => {
  const payload = { env: { airTemp: 1.5, gps: [2.5] }, "a.b": "x", "A b": "y", topic: "z", "2nd": true, "\"'": 1 };
  const { lines, notes } = proposal([payload, { env: null }]);
  assert.deepEqual(lines, [
    "env_air_temp number env.airTemp",
    "env_gps_0 number env.gps[0]",
    'a_b string ["a.b"]',
    'a_b_2 string ["A b"]',
    "topic_2 string topic",
    "value_2nd boolean 2nd",
  ]);
  assert.match(notes[0], /left out/);
});

Deno.test("the device comes from the topic, unless the payload names it too", () => {
  const options = { topic: "site/+/#", topics: ["site/north/a/temp", "site/north/b/temp"] };
  assert.deepEqual(proposal(["1.5", "2"], options).lines, ["level_2 string 2", "device string 3", "value number @"]);
  assert.deepEqual(proposal([{ id: "a" }, { id: "b" }], options).lines, ["level_2 string 2", "id string id"]);
});

Deno.test("what is mostly not JSON is kept as text, and a sample has a limit of fields", () => {
  assert.deepEqual(proposal(["ON", "OFF", "1"]).lines, ["text string"]);
  assert.match(proposal([{ a: 1 }, { a: 2 }, "offline"]).notes[0], /^1 of the messages were not JSON/);
  assert.equal(proposal([Object.fromEntries(Array.from({ length: 500 }, (_, i) => [`k${i}`, i]))]).lines.length, 100);
});
