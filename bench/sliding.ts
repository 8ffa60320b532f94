import assert from "node:assert/strict";
import { type Batch, splitBatch } from "../engine/batch.ts";
import { systemClock } from "../engine/clock.ts";
import { Feeds } from "../streaming/feeds/feeds.ts";
import { ServiceLog } from "../streaming/log/service_log.ts";
import { queryOver } from "../tests/support/feeds.ts";
import { type Figure, median, RUNS, timed } from "./measure.ts";
import { FIELDS, makeReadings } from "./readings.ts";

const ROWS = 5_000_000, EVERY = 10_000, SLICES = 100, BATCH = 1000, TARGET = 2;
const QUERY = "SELECT device, COUNT(*), AVG(reading), MAX(reading) FROM readings GROUP BY device";

/** Appends every batch to a log that one viewer watches, and checks the last frame that it gets. */
async function follow(batches: readonly Batch[], size: number): Promise<void> {
  const log = new ServiceLog({ fields: FIELDS }, { rows: 1_000_000, time: 3_600_000 }, systemClock);
  const query = await queryOver(log, systemClock, QUERY, { mode: "rows", size, every: EVERY });
  const feeds = new Feeds();
  let frames = 0, last: Uint8Array | undefined;
  feeds.watch(query, { offer: (frame) => (frames++, last = frame, true), fail() {} });
  for (const batch of batches) {
    log.append(batch, systemClock.now());
    log.advance();
    await feeds.latest(query);
  }
  const rows: number[][] = JSON.parse(new TextDecoder().decode(last)).rows;
  assert.deepEqual([frames, rows.reduce((sum, [, count]) => sum + count, 0)], [ROWS / EVERY, size]);
}

/** The CPU of a long sliding window over that of a tumbling one, from the log to the encoded frame. */
export async function slidingBenchmark(): Promise<Figure[]> {
  const batches = [...splitBatch(makeReadings(ROWS), BATCH)];
  const sliding: number[] = [], tumbling: number[] = [];
  for (let run = 0; run < RUNS; run++) {
    await timed(tumbling, () => follow(batches, EVERY));
    await timed(sliding, () => follow(batches, SLICES * EVERY));
  }
  const ratio = median(sliding) / median(tumbling);
  return [{
    name: `CPU of a sliding window of ${SLICES} slices, against a tumbling one`,
    ratio,
    target: `at most ${TARGET}×`,
    met: ratio <= TARGET,
    detail: `${median(sliding).toFixed(2)} against ${median(tumbling).toFixed(2)} CPU seconds`,
  }];
}
