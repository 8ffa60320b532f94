import assert from "node:assert/strict";
import { Buffer } from "node:buffer";
import { MAX_LINES, messagesOf } from "./body.ts";

const split = (body: string, type?: string) => messagesOf(Buffer.from(body), type).map(String);

Deno.test("only NDJSON and CSV are cut into lines, however the lines end", () => {
  assert.deepEqual(split("{\n}\n", "application/json"), ["{\n}\n"]);
  assert.deepEqual(split(""), [""]);
  assert.deepEqual(split('\uFEFF"a\r\n\n2\n3', "Application/X-NDJSON; charset=utf-8"), ['"a', "2", "3"]);
  assert.deepEqual(split("a,b\r1,2\r", 'text/csv; header="present"'), ["1,2"]);
});

Deno.test("a CSV record keeps the line breaks within its quotes", () => {
  assert.deepEqual(split('"a\n""b""\n",1\n5" pipe,2\n3;"\r\n"', "text/csv"), [
    '"a\n""b""\n",1',
    '5" pipe,2',
    '3;"\r\n"',
  ]);
  assert.throws(() => split('1\n2,"open\n3', "text/csv"), /record 2 is never closed/);
  assert.throws(() => split("1\n".repeat(MAX_LINES + 1), "text/csv"), /at most 100000 lines/);
});
