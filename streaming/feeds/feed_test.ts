import assert from "node:assert/strict";
import { batchOf } from "../../engine/batch.ts";
import { feedBench } from "../../tests/support/feeds.ts";
import { range } from "../../tests/support/project.ts";
import { Watermark } from "../log/watermark.ts";
import { feedIdOf } from "./feeds.ts";

const numbered = (from: number, to: number) => range(from, to).map((n) => [n, "d"]);
const TWOS = { mode: "rows", size: 2 };
const outline = ({ frames }: { frames: Record<string, unknown>[] }) =>
  frames.map((f) => `${f.type} ${f.start}-${f.end}`);

Deno.test("equal subscriptions share one feed and the very same bytes", async () => {
  const bench = feedBench();
  const one = await bench.watch("SELECT SUM(n) AS s FROM s", TWOS);
  const other = await bench.watch("select sum( N ) s from s -- the same", { mode: "rows", size: "2", every: 2 });
  await bench.append(numbered(0, 2));
  assert.equal(one.bytes.length, 1);
  assert.equal(one.bytes[0], other.bytes[0]);
});

Deno.test("queries that differ only in a literal get different feeds", async () => {
  const bench = feedBench();
  const literals = [
    "'NaN'::number",
    "'Infinity'::number",
    "9007199254740993",
    "9007199254740992",
    "1.0",
    "1.00",
    "'1'",
  ];
  const ids = await Promise.all(
    literals.map(async (l) => feedIdOf(await bench.query(`SELECT ${l} AS x FROM s`, TWOS))),
  );
  assert.equal(new Set(ids).size, literals.length);
});

Deno.test("a viewer that falls behind slows nobody, and gets a gap and the latest window", async () => {
  const bench = feedBench();
  const [quick, slow] = [await bench.watch("SELECT n FROM s", TWOS), await bench.watch("SELECT n FROM s", TWOS)];
  await bench.append(numbered(0, 2));
  slow.full = true;
  await bench.append(numbered(2, 8));
  slow.full = false;
  await bench.clock.advance(1000);
  assert.equal(quick.frames.length, 4);
  assert.deepEqual(outline(slow), ["window 0-2", "gap 2-6", "window 6-8"]);
});

Deno.test("a feed that begins behind retention says that its window is incomplete", async () => {
  const bench = feedBench({ retain: { rows: 5, time: 1e9 } });
  await bench.append(numbered(0, 12));
  const viewer = await bench.watch("SELECT MIN(n), COUNT(*) FROM s", { mode: "rows", size: 10, every: 5 });
  await bench.append(numbered(12, 20));
  assert.deepEqual(viewer.frames.map((w) => [w.start, w.complete, w.rows[0]]), [
    [0, false, [7, 3]],
    [5, false, [7, 8]],
    [10, true, [10, 10]],
  ]);
});

Deno.test("what retention no longer covers is one gap, and a foreign cursor gives a gap and the latest", async () => {
  const bench = feedBench({ retain: { rows: 5, time: 1e9 } });
  const viewer = await bench.watch("SELECT n FROM s", TWOS);
  for (const n of range(0, 12)) await bench.append(numbered(n, n + 1));
  const resumed = await bench.watch("SELECT n FROM s", TWOS, viewer.frames[0].cursor);
  assert.deepEqual(outline(resumed), ["gap 2-8", "window 8-10", "window 10-12"]);
  for (
    const cursor of [
      "nonsense",
      viewer.frames[0].cursor.replace(bench.log.past.id, "other"),
      `1.${bench.log.past.id}.rows.900.0`,
    ]
  ) {
    assert.deepEqual(outline(await bench.watch("SELECT n FROM s", TWOS, cursor)), ["gap 0-10", "window 10-12"]);
  }
});

Deno.test("an open window outlives its last viewer for two minutes, and then frees its rows", async () => {
  const bench = feedBench({ retain: { rows: 1, time: 1e9 } });
  const window = { mode: "rows", size: 4 };
  (await bench.watch("SELECT n FROM s", window)).leave();
  for (const n of range(0, 3)) await bench.append(numbered(n, n + 1));
  await bench.clock.advance(119_000);
  const back = await bench.watch("SELECT n FROM s", window);
  for (const n of range(3, 7)) await bench.append(numbered(n, n + 1));
  assert.deepEqual(back.frames.map((w) => [w.complete, w.rows.flat()]), [[true, [0, 1, 2, 3]]]);
  back.leave();
  assert.equal(bench.log.oldestRow, 4);
  await bench.clock.advance(121_000);
  bench.log.trim();
  assert.equal(bench.log.oldestRow, 6);
});

Deno.test("an aggregate keeps no rows behind retention, and a query that must is ended at its budget", async () => {
  const bench = feedBench({ retain: { rows: 1, time: 1e9 } });
  const window = { mode: "rows", size: 300 };
  const [sums, raw] = [await bench.watch("SELECT SUM(n) FROM s", window), await bench.watch("SELECT n FROM s", window)];
  const megabyte = "x".repeat(2 ** 20);
  for (const n of range(0, 300)) await bench.append([[n, megabyte]]);
  assert.equal(raw.failure?.code, "limit_exceeded");
  assert.deepEqual(sums.frames.map((w) => [w.complete, w.rows]), [[true, [[299 * 150]]]]);
  assert.ok(bench.log.oldestRow > 230);
});

Deno.test("a query that fails on a window's rows ends its own feed only", async () => {
  const bench = feedBench();
  const [bad, good] = [await bench.watch("SELECT 1 / n FROM s", TWOS), await bench.watch("SELECT n FROM s", TWOS)];
  await bench.append(numbered(0, 4));
  assert.equal(bad.failure?.code, "division_by_zero");
  assert.equal(good.frames.length, 2);
});

Deno.test("a bad window is refused by name", async () => {
  const bench = feedBench({ caps: { rowsLimit: 100, timeLimit: 60_000 } });
  const cases: [unknown, RegExp][] = [
    [undefined, /must be an object/],
    [{ mode: "row", size: 1 }, /window\.mode/],
    [{ mode: "rows" }, /window\.size/],
    [{ mode: "rows", size: 0 }, /above 0/],
    [{ mode: "rows", size: "10s" }, /whole number of rows/],
    [{ mode: "rows", size: 1, every: -1 }, /window\.every/],
    [{ mode: "time", size: "soon" }, /duration/],
    [{ mode: "time", size: 1, evry: 1 }, /did you mean "every"/],
    [{ mode: "rows", size: 101 }, /rowsLimit of 100/],
    [{ mode: "time", size: "2m" }, /timeLimit of 1m/],
  ];
  for (const [window, message] of cases) await assert.rejects(bench.query("SELECT n FROM s", window), { message });
});

Deno.test("a back-fill begins so many windows early, never before the stream, and goes on live", async () => {
  const bench = feedBench();
  await bench.append(numbered(0, 8));
  const some = await bench.watch("SELECT n FROM s", TWOS, undefined, 2);
  const all = await bench.watch("SELECT n FROM s", TWOS, undefined, 100);
  await bench.append(numbered(8, 10));
  assert.deepEqual(outline(some), ["window 2-4", "window 4-6", "window 6-8", "window 8-10"]);
  assert.deepEqual(outline(all), ["window 0-2", ...outline(some)]);
});

Deno.test("a back-fill of time windows gives what a viewer from the start saw", async () => {
  const bench = feedBench(), window = { mode: "time", size: "2s", every: "1s" }, sql = "SELECT SUM(n) FROM s";
  const early = await bench.watch(sql, window);
  for (let n = 0; n < 5; n++) {
    await bench.append(numbered(n, n + 1));
    await bench.clock.advance(1000);
  }
  assert.ok(early.frames.length >= 4);
  assert.deepEqual((await bench.watch(sql, window, undefined, 100)).frames, early.frames);
});

Deno.test("a back-fill stops at retention, without a gap", async () => {
  const bench = feedBench({ retain: { rows: 6, time: 1e9 } });
  await bench.append(numbered(0, 12));
  const viewer = await bench.watch("SELECT n FROM s", TWOS, undefined, 100);
  assert.deepEqual(outline(viewer), ["window 6-8", "window 8-10", "window 10-12"]);
});

Deno.test("a back-fill of event windows gives the last of what a viewer from the start saw", async () => {
  const fields = [{ name: "n", type: "integer" }, { name: "at", type: "timestamp" }] as const;
  const bench = feedBench({ fields: [...fields], eventField: "at", time: 1e6 });
  const window = { mode: "event", size: 10 }, sql = "SELECT SUM(n) FROM s";
  const watermark = new Watermark({ column: 1, partitionColumns: [], lateness: 0, idle: 1e9, maxFuture: 10 }, 1e6);
  const early = await bench.watch(sql, window);
  bench.log.append(watermark.stamp(batchOf(fields, range(0, 55).map((n) => [n, n * 1000])), 1e6).batch, 1e6);
  bench.log.watermark = watermark.value;
  await bench.append([]);
  assert.equal(early.frames.length, 5);
  assert.deepEqual((await bench.watch(sql, window, undefined, 2)).frames, early.frames.slice(-3));
  assert.deepEqual((await bench.watch(sql, window, undefined, 100)).frames, early.frames);
});
