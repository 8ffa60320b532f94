import assert from "node:assert/strict";
import { batchOf } from "../../engine/batch.ts";
import { SamovarError } from "../../engine/errors.ts";
import { feedBench } from "../../tests/support/feeds.ts";
import { seeded } from "../../tests/support/seeded.ts";
import { streamRig } from "../../tests/support/stream.ts";
import { Watermark } from "../log/watermark.ts";

const FIELDS = [{ name: "n", type: "integer" }, { name: "at", type: "timestamp" }] as const;
const QUERIES: [string, (numbers: number[]) => unknown[][]][] = [
  ["SELECT n FROM s", (numbers) => numbers.map((n) => [n])],
  [
    "SELECT COUNT(*), SUM(n), MIN(n) FROM s",
    (numbers) => [[numbers.length, numbers.reduce((a, b) => a + b), numbers[0]]],
  ],
  ["SELECT first(n), last(n) FROM s", (numbers) => [[numbers[0], numbers.at(-1)]]],
];

Deno.test("event windows equal a brute-force model over sizes, lateness, limits and batch boundaries", async () => {
  for (let seed = 0; seed < 500; seed++) {
    const { int, pick } = seeded(seed);
    const size = int(1, 30),
      every = pick([size, int(1, size), int(1, 2 * size)]),
      limit = pick([0, 0, int(1, 6)]),
      lateness = int(0, 15);
    const retain = pick([{ rows: 1e6, time: 1e9 }, { rows: 2, time: 1e9 }]);
    const bench = feedBench({ fields: [...FIELDS], eventField: "at", retain, time: 1e6 });
    const watermark = new Watermark({ column: 1, partitionColumns: [], lateness, idle: 1e9, maxFuture: 10 }, 1e6);
    const [sql, answer] = pick(QUERIES), window = { mode: "event", size, every, limit };
    const viewer = await bench.watch(sql, window);
    const rows: { n: number; at: number; before: number }[] = [];
    let trend = int(-50, 50), mark = -Infinity, n = 0;
    for (let batches = int(0, 20); batches > 0; batches--) {
      const batch = Array.from(
        { length: int(1, 8) },
        () => [n++, pick([trend += int(0, 6), trend - int(0, 40), trend, trend, int(0, 5) ? trend : 2e6])],
      );
      for (const [n, at] of batch.filter(([, at]) => at < 2e6)) {
        rows.push({ n, at, before: mark });
        mark = Math.max(mark, at - lateness);
      }
      bench.log.append(watermark.stamp(batchOf(FIELDS, batch.map(([n, at]) => [n, at * 1000])), 1e6).batch, 1e6);
      bench.log.watermark = watermark.value;
      await bench.append([]);
    }

    const expected: unknown[] = [];
    for (let start = Math.floor(-200 / every) * every; start <= mark; start += every) {
      const end = start + size,
        all = rows.filter(({ at, before }) => at >= start && at < end && before < end).map(({ n }) => n);
      const send = (part: number[], whole: boolean) =>
        expected.push([start, whole && start >= rows[0].at, answer(part)]);
      let rest = every < size && limit ? all.slice(-limit) : all;
      for (; every >= size && limit && rest.length >= limit; rest = rest.slice(limit)) {
        send(rest.slice(0, limit), false);
      }
      if (end <= mark && rest.length) send(rest, rest.length === all.length);
    }
    const seen = (frames: typeof viewer.frames) => frames.map((w) => [Date.parse(w.start), w.complete, w.rows]);
    const about = JSON.stringify({ seed, sql, window, lateness, retain });
    assert.deepEqual(seen(viewer.frames), expected, about);
    if (retain.rows < 1e6 || expected.length === 0) continue;

    bench.feeds.end(new SamovarError("cancelled", "so that a new feed starts"));
    assert.deepEqual(seen((await bench.watch(sql, window)).frames), expected.slice(-1), about);
    const from = int(0, expected.length - 1), resumed = await bench.watch(sql, window, viewer.frames[from].cursor);
    for (let i = 0; i < 100 && resumed.frames.length < expected.length - from - 1; i++) await bench.quiet();
    assert.deepEqual(resumed.frames, viewer.frames.slice(from + 1), about);
  }
});

const YEAR_2020 = Date.UTC(2020, 0, 1);
const at = (seconds: number, more = {}) => ({ n: seconds, at: YEAR_2020 + seconds * 1000, ...more });
const outline = ({ frames }: { frames: { start: string; rows: unknown[] }[] }) =>
  frames.map(({ start, rows }) => `${(Date.parse(start) - YEAR_2020) / 1000}: ${rows}`);

Deno.test("a late row and one from the future are listed once, and the last window closes when idle, also after a restart", async () => {
  const streaming = { eventTime: { field: "at", lateness: "10s", idle: "5s" } };
  await using rig = await streamRig({ fields: { n: "integer", at: "timestamp" }, streaming });
  const window = { mode: "event", size: "60s" }, before = await rig.watch("SELECT n FROM s", window);
  await rig.send([at(10), { n: -1, at: rig.wall.now() + 86_400_000 }, at(61), at(55), at(71), at(50)]);
  await rig.advance(35_000, 1000);
  await rig.crash().then(() => rig.wall.advance(600_000)).then(() => rig.start());
  const after = await rig.watch("SELECT n FROM s", window, before.frames[0].cursor);
  await rig.advance(30_000, 1000);
  assert.deepEqual([outline(before), outline(after)], [["0: 10,55"], []]);
  await rig.advance(8000, 1000);
  assert.deepEqual(outline(after), ["60: 61,71"]);
  assert.deepEqual(rig.instance().book.newest.map(({ reason }) => reason.split(":")[0]), ["future", "late"]);
  assert.deepEqual([rig.numbers().length, rig.instance().book.countsOf("s")], [6, { rejected: 1, late: 1 }]);
});

Deno.test("a partition that lags holds the watermark back until it is idle", async () => {
  const streaming = { eventTime: { field: "at", lateness: 0, idle: "5s" } };
  await using rig = await streamRig({
    consumer: { partitioned: true },
    fields: { n: "integer", at: "timestamp", part: "integer" },
    streaming,
  });
  rig.inbox().reading(["0", "1", "2"]);
  const viewer = await rig.watch("SELECT n FROM s", { mode: "event", size: "10s" });
  await rig.send([at(7, { part: 0 }), at(35, { part: 0 })]).then(() => rig.advance(2000));
  await rig.send([at(3, { part: 1 }), at(12, { part: 1 }), at(36, { part: 0 })]).then(() => rig.advance(2000));
  assert.deepEqual(outline(viewer), []);
  await rig.advance(2000);
  assert.deepEqual([outline(viewer), rig.instance().book.newest], [["0: 7,3"], []]);
});
