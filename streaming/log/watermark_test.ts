import assert from "node:assert/strict";
import { batchOf, rowsOf } from "../../engine/batch.ts";
import { bytesColumn, dictionaryColumn } from "../../engine/column.ts";
import { seeded } from "../../tests/support/seeded.ts";
import { joinArrived } from "./join_arrived.ts";
import { stampsOf, Watermark } from "./watermark.ts";

const FIELDS = [
  { name: "at", type: "timestamp" },
  { name: "topic", type: "string" },
  { name: "part", type: "integer" },
] as const;
const TOPICS = ["a", "b"];

function encoded(rows, encoding) {
  const { length, columns } = batchOf(FIELDS, rows), codes = Int32Array.from(rows, ([, t]) => TOPICS.indexOf(t));
  const offsets = new Uint32Array(length + 1).map((_, i) => i);
  const topic = {
    flat: columns[1],
    shared: dictionaryColumn(codes, TOPICS),
    own: dictionaryColumn(codes.map((code) => 1 - code), TOPICS.toReversed()),
    bytes: bytesColumn("string", new TextEncoder().encode(rows.map(([, topic]) => topic).join("")), offsets),
  }[encoding];
  return { length, columns: columns.with(1, topic) };
}

Deno.test("joined batches keep their rows, and get the watermarks that a look at every partition gives", () => {
  for (let seed = 0; seed < 300; seed++) {
    const { int, pick } = seeded(seed), lateness = int(0, 5), idle = pick([3, 1000]);
    const watermark = new Watermark({ column: 0, partitionColumns: [1, 2], lateness, idle, maxFuture: 0 }, 1e6);
    const partitions = new Map(), expected = [], arrived = [];
    let arrivedAt = 1e6, trend = 0, mark = -Infinity, key = ["a", 0];
    const raise = () => {
      const active = [...partitions.values()].filter(({ seenAt }) => arrivedAt - seenAt < idle);
      if (active.length) mark = Math.max(mark, Math.min(...active.map(({ largest }) => largest)) - lateness);
    };
    for (let batches = int(1, 12); batches > 0; batches--) {
      arrivedAt += pick([0, 0, 2]);
      raise();
      const rows = Array.from({ length: int(1, 9) }, () => {
        if (int(0, 3) === 0) key = [pick(TOPICS), pick([0, 1, null])];
        const time = int(0, 8) ? (trend += int(0, 4)) - int(0, 6) : null, name = key.join();
        const row = [time === null ? null : time * 1000, ...key];
        expected.push([row, arrivedAt, mark]);
        if (time === null) return row;
        const largest = Math.max(partitions.get(name)?.largest ?? time, time);
        partitions.set(name, { largest, seenAt: arrivedAt });
        raise();
        return row;
      });
      arrived.push({ batch: encoded(rows, pick(["flat", "shared", "shared", "own", "bytes"])), arrivedAt });
    }
    const actual = joinArrived(FIELDS, arrived).flatMap(({ batch, arrivedAt }) => {
      const [, marks] = stampsOf(watermark.stamp(batch, arrivedAt).batch);
      return rowsOf(batch).map((row, i) => [row, arrivedAt, marks[i]]);
    });
    assert.deepEqual(actual, expected, `seed ${seed}`);
  }
});
