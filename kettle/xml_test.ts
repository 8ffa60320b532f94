import assert from "node:assert/strict";
import * as fc from "fast-check";
import { describeError } from "../engine/errors.ts";
import { parseXml } from "./xml.ts";

function faultOf(text: string) {
  try {
    parseXml("f", text);
  } catch (error) {
    return describeError(error);
  }
}

Deno.test("any text comes back as it was written, escaped or in CDATA", () => {
  const escaped = (text: string) => [...text].map((mark) => `&#x${mark.codePointAt(0)!.toString(16)};`).join("");
  fc.assert(
    fc.property(fc.string({ unit: "grapheme" }).filter((text) => !/\r|]]>|]$/.test(text)), (text) => {
      const root = parseXml("f", `<a><b>${escaped(text)}</b><c><![CDATA[${text}]]></c></a>`);
      assert.deepEqual([root.child("b").content, root.child("C").content], [text, text]);
    }),
    { seed: 1 },
  );
});

Deno.test("an element knows its line, past comments and CDATA that look like it", () => {
  const root = parseXml("f", "<a>\r\n<!-- <b>\n -->\n<c><![CDATA[<b>\n]]></c>\n  <b xsi:nil='true'/></a>");
  assert.deepEqual(root.child("b").place, { file: "f", line: 6, column: 3 });
});

Deno.test("entities are neither defined nor fetched", () => {
  const declared = '<?xml version="1.0"?>\n<!DOCTYPE a [<!ENTITY e SYSTEM "secret.txt">]>\n<a>&e;</a>';
  assert.equal(faultOf(declared), "f:2:1: Invalid XML: a DOCTYPE or entity declaration is not allowed");
  assert.match(faultOf("<a>\n<b>&e;</b></a>")!, /^f:2:1: .*"&" must begin/);
});

Deno.test("broken, empty and too deep files are refused with a place", () => {
  assert.match(faultOf("<a>\n<b></c></a>")!, /^f:2:\d+: Invalid XML: closing tag mismatch/);
  assert.match(faultOf("<a><b>")!, /Invalid XML: unexpected end of file/);
  assert.match(faultOf("")!, /^f:1:1: Invalid XML/);
  assert.match(faultOf("<a>".repeat(100_000))!, /nested at most 100 deep/);
});
