import assert from "node:assert/strict";
import { Buffer } from "node:buffer";
import { createHash } from "node:crypto";
import { rowsOf } from "../../engine/batch.ts";
import { batchOfRecords } from "./records.ts";

// Keys "a" and "b", an explicit hash key, then the records (b, "one") and (a, "two"), the second with a tag.
const body = Buffer.from("0a01610a0162" + "120137" + "1a0708011a036f6e65" + "1a0c08001a0374776f22030a0174", "hex");
const aggregate = (body: Buffer) =>
  Buffer.concat([Buffer.from("f3899ac2", "hex"), body, createHash("md5").update(body).digest()]);

const read = (Data: Uint8Array) =>
  rowsOf(batchOfRecords([{ Data, PartitionKey: "outer", SequenceNumber: "7" }], "shard"))
    .map(([data, ...rest]) => [Buffer.from(data as Uint8Array), ...rest.slice(0, 3)]);

Deno.test("an aggregated record gives its parts, each with its own key and subsequence number", () => {
  assert.deepEqual(read(aggregate(body)), [[Buffer.from("one"), "b", "7", 0], [Buffer.from("two"), "a", "7", 1]]);
});

Deno.test("a plain, damaged or empty aggregated record is left whole", () => {
  const damaged = aggregate(body).fill(0, 20, 21), unreadable = aggregate(Buffer.of(0x0f, 0xff));
  for (const data of [Buffer.from("plain"), damaged, unreadable, aggregate(body.subarray(0, 6))]) {
    assert.deepEqual(read(data), [[data, "outer", "7", 0]]);
  }
});
