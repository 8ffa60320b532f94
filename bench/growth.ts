import assert from "node:assert/strict";
import { type Batch, rowsOf, splitBatch } from "../engine/batch.ts";
import { systemClock } from "../engine/clock.ts";
import { flatColumn, flatten } from "../engine/column.ts";
import { compilePlan } from "../engine/operators/mod.ts";
import { Feeds } from "../streaming/feeds/feeds.ts";
import { ServiceLog } from "../streaming/log/service_log.ts";
import { planOver, queryOver } from "../tests/support/feeds.ts";
import { ADMIN, numbers, openHost } from "../tests/support/host.ts";
import { until } from "../tests/support/project.ts";
import { liveBytes } from "./live_bytes.ts";
import { type Figure, median, RUNS, timed } from "./measure.ts";
import { FIELDS, makeReadings } from "./readings.ts";
import { cachedSales, querySamovar, WatchedBudget } from "./sales.ts";

const FACTOR = 10;
/** Larger data falls out of the processor's caches, so the same work on it costs somewhat more. */
const MOST_TIME = 15, MOST_MEMORY = 12;
const BATCH = 1000;

/** Does `scale` times some work, checks its result, and calls `atPeak` while all that it holds is alive. */
type Workload = (scale: number, atPeak: () => void) => Promise<void>;

const SOME_READINGS = [...splitBatch(makeReadings(100 * BATCH), BATCH)];

/** A batch with memory of its own, as a stream's have. With `groups`, `units` counts through that many values. */
function readings(index: number, groups?: number): Batch {
  const { length, columns: [device, ...shared] } = SOME_READINGS[index % SOME_READINGS.length];
  const columns = [device, ...shared.map((column) => flatColumn(column.type, flatten(column).values.slice()))];
  if (groups) columns[2] = flatColumn("integer", new Float64Array(length).map((_, i) => (index * BATCH + i) % groups));
  return { length, columns };
}

interface Following {
  readonly sql: string;
  /** The window, in rows. Three windows' worth are sent. */
  readonly size: number;
  readonly every: number;
  readonly groups?: number;
}

/** One viewer watches a query whose last column counts rows. */
async function follow({ sql, size, every, groups }: Following, atPeak: () => void): Promise<void> {
  const log = new ServiceLog({ fields: FIELDS }, { rows: size, time: 3_600_000 }, systemClock);
  const query = await queryOver(log, systemClock, sql, { mode: "rows", size, every }), feeds = new Feeds();
  let last: Uint8Array | undefined;
  feeds.watch(query, { offer: (frame) => (last = frame, true), fail: (error) => assert.fail(error) });
  for (let index = 0; index < 3 * size / BATCH; index++) {
    log.append(readings(index, groups), systemClock.now());
    log.advance();
    await feeds.latest(query);
  }
  atPeak();
  const rows: number[][] = JSON.parse(new TextDecoder().decode(last)).rows;
  assert.equal(rows.reduce((sum, row) => sum + row.at(-1)!, 0), size);
}

async function retain(rows: number, atPeak: () => void): Promise<void> {
  const log = new ServiceLog({ fields: FIELDS }, { rows, time: 3_600_000 }, systemClock);
  for (let index = 0; index < 3 * rows / BATCH; index++) {
    log.append(readings(index), systemClock.now());
    log.advance();
  }
  atPeak();
  const plan = compilePlan(await planOver(FIELDS, "SELECT COUNT(device), MAX(reading), MAX(units) FROM readings"));
  const [counted] = await Array.fromAsync(
    plan.run({ scan: () => log.retained(), evaluation: { timeZone: "UTC", now: 0 } }),
  );
  assert.equal(rowsOf(counted)[0][0], rows);
}

/** Half are streams, which each get a message, and half are regular. All are loaded, queried and stopped. */
async function serve(count: number, atPeak: () => void): Promise<void> {
  const files: Record<string, unknown> = {}, pairs = Array.from({ length: count / 2 }, (_, i) => [`s${i}`, `r${i}`]);
  for (const [stream, regular] of pairs) {
    files[`${regular}.yaml`] = numbers(regular, 1);
    files[`${stream}.yaml`] = {
      transformation: stream,
      steps: [{ name: "in", type: "http-consumer" }],
      services: [{ name: stream, step: "in", streaming: {} }],
    };
  }
  await using served = await openHost(files);
  const request = { headers: {}, body: () => Promise.resolve(new TextEncoder().encode("{}")) };
  await Promise.all(pairs.map(([stream]) => served.host.ingest(stream, request, ADMIN)));
  for (const name of pairs.flat()) {
    await until(`the row of ${name}`, async () => (await served.rows(`SELECT COUNT(*) FROM ${name}`))[0][0] === 1);
  }
  atPeak();
}

async function groupCached(rows: number, atPeak: () => void): Promise<void> {
  const tables = await cachedSales(rows), sql = "SELECT id, SUM(amount) FROM sales GROUP BY id";
  const result = await querySamovar(sql, tables, new WatchedBudget(Infinity));
  atPeak();
  assert.equal(result.reduce((sum, { length }) => sum + length, 0), tables[0].length);
}

const BY_DEVICE = "SELECT device, AVG(reading), COUNT(*) FROM readings GROUP BY device";

const WORKLOADS: Record<string, Workload> = {
  "A sliding window of 30 to 300 slices": (scale, atPeak) =>
    follow({ sql: BY_DEVICE, size: scale * 150_000, every: 5000 }, atPeak),
  "A tumbling window of 100,000 to 1,000,000 rows, with a median": (scale, atPeak) =>
    follow({ sql: BY_DEVICE.replace("AVG", "MEDIAN"), size: scale * 100_000, every: scale * 100_000 }, atPeak),
  "A sliding window of 10,000 to 100,000 groups": (scale, atPeak) =>
    follow({
      sql: "SELECT units, AVG(reading), COUNT(*) FROM readings GROUP BY units",
      size: scale * 100_000,
      every: scale * 20_000,
      groups: scale * 10_000,
    }, atPeak),
  "Caching and grouping 300,000 to 3,000,000 rows, each its own group": (scale, atPeak) =>
    groupCached(scale * 300_000, atPeak),
  "3,000,000 to 30,000,000 retained rows": (scale, atPeak) => retain(scale * 3_000_000, atPeak),
  "60 to 600 services": (scale, atPeak) => serve(scale * 60, atPeak),
};

/** Memory has a run of its own, because collecting garbage to measure it takes time. */
async function heldBytes(workload: Workload, scale: number): Promise<number> {
  const before = liveBytes();
  let peak = before;
  await workload(scale, () => peak = liveBytes());
  return peak - before;
}

export async function growthBenchmark(): Promise<Figure[]> {
  const figures: Figure[] = [];
  for (const [name, workload] of Object.entries(WORKLOADS)) {
    const small: number[] = [], large: number[] = [];
    for (let run = 0; run < RUNS; run++) {
      await timed(large, () => workload(FACTOR, () => {}));
      await timed(small, () => workload(1, () => {}));
    }
    const bytes = [await heldBytes(workload, 1), await heldBytes(workload, FACTOR)];
    const ratio = median(large) / median(small), memory = bytes[1] / bytes[0];
    figures.push({
      name: `${name}: CPU for ${FACTOR}× the work`,
      ratio,
      target: `at most ${MOST_TIME}×, and memory ${MOST_MEMORY}×`,
      met: ratio <= MOST_TIME && memory <= MOST_MEMORY,
      detail: `${median(small).toFixed(3)} to ${median(large).toFixed(3)} CPU seconds; ` +
        `${bytes.map((each) => (each / 1e6).toFixed(1)).join(" to ")} MB alive, ${memory.toFixed(1)}×`,
    });
  }
  return figures;
}
