import assert from "node:assert/strict";
import { fieldsOf, sourceOf, suggestName } from "./draft.ts";

const sent = (value: unknown) => JSON.parse(JSON.stringify(value));

Deno.test("what the form no longer shows is not sent", () => {
  const typed = { address: " edge:1883 ", username: "ann", passwordVariable: "", exchange: "x", topic: "a/#" };
  assert.deepEqual(
    sent(sourceOf({ ...typed, kind: "mqtt", connection: "plant" })),
    { kind: "mqtt", connection: "plant", topic: "a/#" },
  );
  assert.deepEqual(
    sent(sourceOf({ ...typed, kind: "mqtt", connection: "" })),
    { kind: "mqtt", address: "mqtt://edge:1883", username: "ann", topic: "a/#" },
  );
  const field = { name: "ts", type: "integer" as const, format: "epoch-seconds", path: "", examples: [] };
  assert.deepEqual(
    sent(fieldsOf([{ ...field, used: true }, { ...field, used: false }])),
    [{ name: "ts", type: "integer", path: "ts" }],
  );
});

Deno.test("a suggested name comes from the topic, and is free", () => {
  assert.equal(suggestName("plant/+/Temperature/#", ["TEMPERATURE"]), "temperature_2");
  assert.equal(suggestName("#", []), "messages");
});
