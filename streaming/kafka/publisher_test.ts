import assert from "node:assert/strict";
import { Buffer } from "node:buffer";
import { murmur2 } from "@platformatic/kafka";
import * as fc from "fast-check";
import { hashOf } from "./publisher.ts";

Deno.test("a key hashes as it does for other clients", async () => {
  await fc.assert(
    fc.property(
      fc.uint8Array(),
      (key) => assert.equal(hashOf(Buffer.from(key)), murmur2(Buffer.from(key)) & 0x7fffffff),
    ),
    { seed: 1 },
  );
});
