import assert from "node:assert/strict";
import { range } from "../../tests/support/project.ts";
import { seeded } from "../../tests/support/seeded.ts";
import { type OutgoingRecord, putAll, sizeOf } from "./put_records.ts";

const pause = () => Promise.resolve();
const large = new Uint8Array(900_000);

Deno.test("every record is stored once, in its key's order, though requests are reordered and fail in part", async () => {
  for (const seed of range(1, 21)) {
    const { int } = seeded(seed), keys = int(1, 900), stored: OutgoingRecord[] = [];
    const records = range(0, 1500).map((n) => ({
      n,
      PartitionKey: `${int(1, keys)}`,
      Data: large.subarray(0, int(0, 50) ? 1 : undefined),
    }));
    const put = (request: OutgoingRecord[]) => {
      assert(request.length <= 500 && request.reduce((sum, record) => sum + sizeOf(record), 0) <= 5 * 2 ** 20);
      const outcomes = request.map(() => int(0, 9) ? {} : { ErrorCode: "InternalFailure" });
      stored.push(...request.filter((_, i) => !outcomes[i].ErrorCode).reverse());
      return Promise.resolve(outcomes);
    };
    await putAll(records, { keepOrder: true, put, pause });
    const byKey = (some: OutgoingRecord[]) =>
      some.toSorted((a, b) => +a.PartitionKey - +b.PartitionKey).map((record) => (record as typeof records[0]).n);
    assert.deepEqual(byKey(stored), byKey(records));
  }
});

Deno.test("a stream that takes nothing is unavailable", async () => {
  const put = () => Promise.resolve([{ ErrorCode: "Throttled", ErrorMessage: "Rate exceeded" }]);
  await assert.rejects(putAll([{ PartitionKey: "a", Data: large }], { keepOrder: false, put, pause }), {
    code: "unavailable",
    message: /Rate exceeded/,
  });
});
