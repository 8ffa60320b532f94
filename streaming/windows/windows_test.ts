import assert from "node:assert/strict";
import { SamovarError } from "../../engine/errors.ts";
import { feedBench } from "../../tests/support/feeds.ts";
import { seeded } from "../../tests/support/seeded.ts";

interface Row {
  n: number;
  device: string | null;
  at: number;
}

const total = (rows: Row[]) => rows.reduce((sum, row) => sum + row.n, 0);
const byDevice = (rows: Row[]) => [...Map.groupBy(rows, (row) => row.device)];

/** Each query, and its answer the plain way. */
const QUERIES: [string, (rows: Row[]) => unknown[][]][] = [
  ["SELECT n FROM s", (rows) => rows.map((row) => [row.n])],
  ["SELECT COUNT(*), SUM(n) FROM s", (rows) => [[rows.length, rows.length ? total(rows) : null]]],
  ["SELECT COUNT(DISTINCT device) FROM s", (rows) => [[byDevice(rows).filter(([device]) => device).length]]],
  [
    "SELECT device, COUNT(*), MIN(n), MAX(n), AVG(n) FROM s WHERE n % 3 > 0 GROUP BY device",
    (rows) =>
      byDevice(rows.filter((row) => row.n % 3))
        .map(([device, of]) => [device, of.length, of[0].n, of.at(-1)!.n, total(of) / of.length]),
  ],
  [
    "SELECT n / 2 AS pair FROM s GROUP BY 1 HAVING COUNT(*) = 2 ORDER BY 1 DESC",
    (rows) => [...Map.groupBy(rows, (row) => row.n >> 1)].filter(([, of]) => of[1]).map(([pair]) => [pair]).reverse(),
  ],
];

/** Every window that has closed by `now`, found by looking at every row for every window. */
function model(rows: Row[], mode: string, size: number, every: number, limit: number, began: number, now: number) {
  const [origin, reached] = mode === "rows" ? [0, rows.length] : [began, now];
  const windows: { start: number; end: number; complete: boolean; rows: Row[] }[] = [];
  for (let start = Math.floor((origin - size) / every) * every; start <= reached; start += every) {
    const end = start + size, closed = end <= reached;
    if (end <= origin) continue;
    const all = rows.filter(({ n, at }) => (mode === "rows" ? n : at) >= start && (mode === "rows" ? n : at) < end);
    const send = (part: Row[], whole: boolean) =>
      windows.push({ start, end, complete: whole && start >= origin, rows: part });
    if (every < size) {
      const kept = mode === "time" ? all.slice(-limit) : all.filter((row) => all.at(-1)!.at - row.at < limit);
      if (closed) send(kept, kept.length === all.length);
      continue;
    }
    let rest = all;
    while (rest.length) {
      const part = mode === "time" ? rest.slice(0, limit) : rest.filter((row) => row.at < rest[0].at + limit);
      const reachedLimit = mode === "time"
        ? part.length === limit
        : part.at(-1)!.n < end - 1 && now >= rest[0].at + limit;
      if (!reachedLimit) break;
      send(part, false);
      rest = rest.slice(part.length);
    }
    if (closed && (rest.length || !all.length)) send(rest, rest === all);
  }
  return windows;
}

Deno.test("windows equal a brute-force model over modes, sizes, limits, retention and batch boundaries", async () => {
  for (let seed = 0; seed < 600; seed++) {
    const { int, pick } = seeded(seed);
    const mode = pick(["rows", "time"]),
      size = int(1, pick([6, 40])),
      every = pick([size, int(1, size), int(1, 2 * size)]);
    const [limit, cap] = [pick([0, 0, int(1, 25)]), pick([0, 0, 0, int(1, 25)])];
    const caps = cap ? { [mode === "rows" ? "timeLimit" : "rowsLimit"]: cap } : {};
    const retain = pick([{ rows: 1e6, time: 1e9 }, { rows: int(1, 5), time: 1e9 }, { rows: 1e6, time: int(1, 9) }]);
    const began = int(1000, 1100);
    const bench = feedBench({ caps, retain, time: began });
    const [sql, answer] = pick(QUERIES), window = { mode, size, every, limit };
    const viewer = await bench.watch(sql, window);
    const rows: Row[] = [];
    for (let batches = int(0, 25); batches > 0; batches--) {
      await bench.clock.advance(pick([0, int(0, 4), int(0, 30)]));
      const batch = Array.from({ length: pick([1, int(0, 5), int(0, 30)]) }, (_, i) => (
        { n: rows.length + i, device: pick(["a", "b", "c", null]), at: bench.clock.now() }
      ));
      rows.push(...batch);
      await bench.append(batch.map(({ n, device }) => [n, device]));
    }
    await bench.clock.advance(int(0, 50));
    await bench.quiet();

    const bound = (value: number) => mode === "rows" ? value : new Date(value).toISOString();
    const least = Math.min(limit || Infinity, cap || Infinity);
    const expected = model(rows, mode, size, every, least, began, bench.clock.now())
      .map(({ start, end, complete, rows }) => [bound(start), bound(end), complete, answer(rows)]);
    const seen = (frames: typeof viewer.frames) => frames.map((w) => [w.start, w.end, w.complete, w.rows]);
    const about = JSON.stringify({ seed, sql, window, caps, retain });
    assert.deepEqual(seen(viewer.frames), expected, about);
    if (retain.rows < 1e6 || retain.time < 1e9 || expected.length === 0) continue;

    // Whoever comes later sees the same windows: the latest, or all after a cursor.
    const from = int(0, expected.length - 1);
    bench.feeds.end(new SamovarError("cancelled", "so that a new feed starts"));
    const late = await bench.watch(sql, window);
    assert.deepEqual(seen(late.frames), expected.slice(-1), about);
    const alone = await bench.watch(sql, window, viewer.frames[from].cursor);
    for (let i = 0; i < 100 && alone.frames.length < expected.length - from - 1; i++) await bench.quiet();
    assert.deepEqual(alone.frames, viewer.frames.slice(from + 1), about);
  }
});
