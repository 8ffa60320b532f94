import assert from "node:assert/strict";
import { Buffer } from "node:buffer";
import * as fc from "fast-check";
import { fromJavaText, toJavaText } from "./java_text.ts";

Deno.test("Java's modified UTF-8 is converted both ways", () => {
  assert.equal(toJavaText("😀").toString("hex"), "eda0bdedb880");
  assert.equal(fromJavaText(Buffer.from("61c080eda0bdedb880", "hex")).toString(), "a\0😀");
  const same = (text: string) => fromJavaText(toJavaText(text)).toString() === text;
  fc.assert(fc.property(fc.string({ unit: "binary" }), same), { seed: 1 });
});
