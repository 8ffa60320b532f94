import assert from "node:assert/strict";
import { Buffer } from "node:buffer";
import * as kafka from "@platformatic/kafka";
import * as fc from "fast-check";
import { rowsOf } from "../../engine/batch.ts";
import { readRecords } from "./records.ts";

function batchAt(offset: number, records: object[], compression: kafka.CompressionAlgorithmValue = "none") {
  const { buffer } = kafka.createRecordsBatch(records as kafka.MessageRecord[], { compression });
  buffer.writeBigInt64BE(BigInt(offset));
  return buffer;
}

/** Sets a batch's attributes, as a broker or another producer would. */
function withAttributes(batch: Buffer, attributes: number) {
  batch.writeInt16BE(attributes, 21);
  batch.writeUInt32BE(kafka.crc32c(batch.subarray(21)), 17);
  return batch;
}

const read = (batches: Buffer[], next = 0) =>
  readRecords({ records: Buffer.concat(batches), aborted: [] }, { topic: "t", partition: 3, next }, "binary");
const one = (offset: number) => batchAt(offset, [{ value: Buffer.from("x") }]);

Deno.test("reads what the library writes, from any offset, and leaves a batch that is cut off", async () => {
  const bytes = fc.option(fc.uint8Array({ maxLength: 300, size: "max" }));
  // The library writes wrongly a time that is 2^31 ms or more from its batch's first.
  const record = fc.record({ key: bytes, value: bytes, time: fc.integer({ min: 2e12, max: 2e12 + 2 ** 31 - 1 }) });
  const batch = fc.tuple(fc.array(record, { minLength: 1 }), fc.constantFrom(...kafka.allowedCompressionsAlgorithms));
  const first = 2 ** 40;
  await fc.assert(
    fc.property(fc.array(batch, { minLength: 1 }), fc.nat(), fc.nat(60), (batches, skip, cut) => {
      const expected: unknown[][] = [];
      const written = batches.map(([records, codec]) => {
        const offset = first + expected.length;
        expected.push(...records.map(({ key, value, time }, i) => [key, value, "t", 3, offset + i, time * 1000, null]));
        const messages = records.map(({ key, value, time }) => (
          { key: key && Buffer.from(key), value: value && Buffer.from(value), timestamp: BigInt(time) }
        ));
        return batchAt(offset, messages, codec);
      });
      skip %= expected.length;
      const { messages, next } = read([...written, one(first + expected.length).subarray(0, cut)], first + skip);
      const plain = (value: unknown) => value instanceof Uint8Array ? [...value] : value;
      assert.deepEqual(
        rowsOf(messages!).map((row) => row.map(plain)),
        expected.slice(skip).map((row) => row.map(plain)),
      );
      assert.equal(next, first + expected.length);
    }),
    { seed: 1, numRuns: 60 },
  );
});

Deno.test("nothing is read past a batch that cannot be, and the reason names it", () => {
  const damaged = one(1);
  damaged[damaged.length - 2] ^= 1;
  const cases = [
    [withAttributes(one(1), 5), /offset 1: its codec, number 5, is unknown/],
    [withAttributes(one(1), 2), /offset 1: snappy failed/],
    [damaged, /offset 1: its checksum is wrong/],
  ] as const;
  for (const [bad, reason] of cases) {
    assert.equal(read([one(0), bad, one(2)]).next, 1);
    assert.throws(() => read([bad, one(2)], 1), reason);
  }
});

Deno.test("the broker's time replaces the producer's, and an impossible time is NULL", () => {
  const dated = (...times: number[]) => batchAt(0, times.map((time) => ({ value: null, timestamp: BigInt(time) })));
  const timesOf = (batch: Buffer) => rowsOf(read([batch]).messages!).map((row) => row[5]);
  assert.deepEqual(timesOf(withAttributes(dated(1, 9), 0b1000)), [9000, 9000]);
  assert.deepEqual([-1, 5, 1.7e15, 1e13].flatMap((time) => timesOf(dated(time))), [null, 5000, null, 10n ** 16n]);
});
