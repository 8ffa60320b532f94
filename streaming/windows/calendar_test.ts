import assert from "node:assert/strict";
import { batchOf } from "../../engine/batch.ts";
import { feedBench } from "../../tests/support/feeds.ts";
import { range } from "../../tests/support/project.ts";
import { Watermark } from "../log/watermark.ts";

const HOUR = 3_600_000;
const FIELDS = [{ name: "n", type: "integer" }, { name: "at", type: "timestamp" }] as const;

// Havana and São Paulo change their clocks at midnight, and Lord Howe by half an hour.
const CHANGES = [
  ["Europe/Berlin", "2026-03-29"],
  ["Europe/Berlin", "2026-10-25"],
  ["America/Havana", "2026-03-08"],
  ["America/Havana", "2026-11-01"],
  ["America/Sao_Paulo", "2018-02-17"],
  ["Australia/Lord_Howe", "2026-10-04"],
];

Deno.test("whole days follow their time zone, as Temporal has them, in arrival time and in event time", async () => {
  for (const [timeZone, date] of CHANGES) {
    const dayStart = (days: number) =>
      Temporal.PlainDate.from(date).add({ days }).toZonedDateTime(timeZone).epochMilliseconds;
    const bench = feedBench({ fields: [...FIELDS], eventField: "at", time: dayStart(-2) });
    const watermark = new Watermark({ column: 1, partitionColumns: [], lateness: 0, idle: 1e12, maxFuture: 0 }, 0);
    const windows = ["time", "event"].flatMap((mode) =>
      [1, 2].map((days) => ({ mode, size: `${days}d`, every: "1d", timeZone }))
    );
    const viewers = await Promise.all(windows.map((window) => bench.watch("SELECT COUNT(*) FROM s", window)));
    for (let at = bench.clock.now(); at <= dayStart(2); at += HOUR / 2) {
      bench.log.append(watermark.stamp(batchOf(FIELDS, [[0, at * 1000]]), at).batch, at);
      bench.log.watermark = watermark.value;
      await bench.append([]).then(() => bench.clock.advance(HOUR / 2));
    }
    windows.forEach(({ size }, i) => {
      const expected = range(-2, 3 - parseInt(size)).map((day) => [dayStart(day), dayStart(day + parseInt(size))])
        .map(([start, end]) => [start, end, 2 * (end - start) / HOUR]);
      const got = viewers[i].frames.filter(({ complete }) => complete).map((
        w,
      ) => [Date.parse(w.start), Date.parse(w.end), w.rows[0][0]]);
      assert.deepEqual(got, expected, JSON.stringify(windows[i]));
    });
  }
});

Deno.test("emit sends the open window's result so far, and changes no closed one", async () => {
  for (const sql of ["SELECT SUM(n) FROM s", "SELECT SUM(DISTINCT n) FROM s"]) {
    for (
      const shape of [{ mode: "time", size: 40 }, { mode: "event", size: 40 }, { mode: "time", size: 80, every: 40 }, {
        mode: "event",
        size: 80,
        every: 40,
      }, { mode: "rows", size: 4 }]
    ) {
      const bench = feedBench({ fields: [...FIELDS], eventField: "at" });
      const watermark = new Watermark({ column: 1, partitionColumns: [], lateness: 0, idle: 1e9, maxFuture: 0 }, 0);
      const [plain, early] = [await bench.watch(sql, shape), await bench.watch(sql, { ...shape, emit: 10 })];
      for (const n of range(0, 10)) {
        bench.log.append(watermark.stamp(batchOf(FIELDS, [[2 ** n, n * 10_000]]), n * 10).batch, n * 10);
        bench.log.watermark = watermark.value;
        await bench.append([]).then(() => bench.clock.advance(10)).then(bench.quiet);
      }
      const sums = (frames: typeof plain.frames, open?: true) =>
        frames.filter((w) => w.open === open).map((w) => w.rows[0][0]);
      assert.deepEqual(sums(early.frames), sums(plain.frames));
      const last = shape.every ? 1008 : 768, joined = await bench.watch(sql, { ...shape, emit: 10 });
      assert.deepEqual(
        [sums(early.frames, true).at(-1), sums(early.frames, true).includes(7)],
        [last, true],
        JSON.stringify(shape),
      );
      assert.deepEqual(joined.frames.map((w) => [w.open, w.rows[0][0]]), [[undefined, sums(plain.frames).at(-1)], [
        true,
        last,
      ]]);
    }
  }
});
