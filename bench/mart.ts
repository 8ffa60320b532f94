import assert from "node:assert/strict";
import { type StepReport, zeroCounters } from "../engine/events.ts";
import { startRun } from "../engine/runner/recorded.ts";
import { Mart } from "../mart/mod.ts";
import { ManualClock } from "../tests/support/manual_clock.ts";
import { basic, tempProject } from "../tests/support/project.ts";
import { type Figure, median, RUNS, timed } from "./measure.ts";
import { MANY } from "./mqtt/compare.ts";
import { samovar } from "./mqtt/samovar.ts";
import { canRunTrials, trial } from "./mqtt/trial.ts";
import { GROUPING } from "./mqtt/workloads.ts";

const TARGET = 0.03, INTERVAL_MS = 60_000, INTERVALS = 5, STEP_MS = 500;
const CHILD_RUNS = `SELECT SUM(run_count), SUM(rows_read),
  EXTRACT(EPOCH FROM MAX(logged_timestamp)) - EXTRACT(EPOCH FROM MIN(execution_timestamp))
  FROM mart.fact_execution WHERE parent_executor_tk IS NOT NULL`;

function reportOf(name: string): StepReport {
  return { name, type: name, counters: { ...zeroCounters(), read: 1, written: 1 }, startMs: 0, endMs: 1, busyMs: 1 };
}

/** CPU seconds, on all threads, to emit, roll up and write each second of a stream with this many batches a second. */
async function martCost(batchesPerSecond: number): Promise<number> {
  using folder = tempProject();
  const clock = new ManualClock(), logging = { interval: INTERVAL_MS, steps: true, performance: true };
  const log = (_: string, line: string): never => assert.fail(line);
  await using mart = new Mart({ dataDirectory: folder.directory, timeZone: "UTC", logging, clock, log });
  const executor = (name: string): Parameters<typeof startRun>[0] => ({
    definition: { name, file: name, revision: "1" },
  });
  const options = { user: "samovar", clock, listener: mart.listener };
  const stream = startRun(executor("readings"), options), child = executor("parse");
  const steps = ["stream-input", "parse-json"].map(reportOf), seconds: number[] = [];
  stream.watch(() => [reportOf("mqtt-consumer")]);
  await mart.catchUp();
  await timed(seconds, async () => {
    for (let ms = STEP_MS; ms <= INTERVALS * INTERVAL_MS; ms += STEP_MS) {
      for (let i = 0; i < batchesPerSecond * STEP_MS / 1000; i++) {
        const subject = `Rows ${i} to ${ms}, at ${new Date(ms).toISOString()}`;
        startRun(child, { ...options, parent: stream.run, subject }).end("end", steps);
      }
      await clock.advance(STEP_MS);
      // Time runs fast here, and writes that overlapped would be merged into fewer.
      if (ms % INTERVAL_MS === 0) await mart.catchUp();
    }
  });
  stream.end("stop", []);
  return seconds[0] / (INTERVALS * INTERVAL_MS / 1000);
}

/**
 * The difference between ingest with and without a mart is smaller than its noise. So a real server gives the cost of
 * ingest and its rate of child runs, and a real mart is then timed alone on five minutes of such runs.
 */
export async function martBenchmark(): Promise<Figure[]> {
  if (!canRunTrials("mart")) return [];
  let batches = 0, messages = 0, seconds = 0;
  const { perCpuSecond } = await trial(samovar, {
    workload: GROUPING,
    warmUp: MANY / 5,
    messages: MANY,
    async afterwards({ url }) {
      const response = await fetch(`http://${new URL(url!).host}/api/sql`, {
        method: "POST",
        headers: { "content-type": "application/json", authorization: basic() },
        body: JSON.stringify({ sql: CHILD_RUNS }),
      });
      [batches, messages, seconds] = (await response.json()).rows[0].map(Number);
      assert.ok(messages > MANY);
    },
  });
  const costs: number[] = [];
  for (let run = 0; run < RUNS; run++) costs.push(await martCost(batches / seconds));
  const share = (cost: number): number => cost * seconds / (messages / perCpuSecond);
  const percent = (cost: number): string => `${(100 * share(cost)).toFixed(2)}%`, worst = Math.max(...costs);
  return [{
    name: "The mart's CPU, against that of the MQTT ingest that it records",
    ratio: share(worst),
    target: `under ${TARGET}×`,
    met: share(worst) < TARGET,
    detail: `${percent(median(costs))}, at worst ${percent(worst)}, at ${
      Math.round(batches / seconds)
    } batches a second`,
  }];
}
