import assert from "node:assert/strict";
import type { Buffer } from "node:buffer";
import { range } from "../tests/support/project.ts";
import { startPlant } from "./live/plant.ts";
import { Tally } from "./live/tally.ts";
import { cpuSeconds, type Figure, median, peakMegabytes, RUNS } from "./measure.ts";
import { canRunTrials, packetsOf } from "./mqtt/trial.ts";
import { GROUPING, reading } from "./mqtt/workloads.ts";

/** Every window slides by this many rows. */
const STEP = 10_000;
const WARM_UP_STEPS = 20, STEPS = 30, STEPS_AHEAD = 3;
const FEW = 20, MANY = 200;

/** A sliding summary of each line's readings above a temperature, for the lines with more of them than `least`. */
interface Subscription {
  readonly above: number;
  readonly steps: number;
  readonly least: number;
}

const KINDS = {
  "with different filters": (n: number): Subscription => ({ above: 10 + n / 8, steps: 1 + n % 10, least: 0 }),
  "that differ in window size and HAVING": (n: number): Subscription => ({
    above: 20,
    steps: 1 + n % 10,
    least: 9 * n,
  }),
};

function sqlOf({ above, least }: Subscription): string {
  return `SELECT line, COUNT(*), SUM(load), MAX(temp) FROM readings WHERE temp > ${above} GROUP BY line ` +
    `HAVING COUNT(*) > ${least} ORDER BY line`;
}

type Summary = [line: string, count: number, load: number, max: number];

function summarize(rows: readonly Summary[]): Summary[] {
  const lines = new Map<string, Summary>();
  for (const [line, count, load, max] of rows) {
    const sum = lines.getOrInsertComputed(line, () => [line, 0, 0, max]);
    [sum[1], sum[2], sum[3]] = [sum[1] + count, sum[2] + load, Math.max(sum[3], max)];
  }
  return [...lines.keys()].sort().map((line) => lines.get(line)!);
}

const READINGS = range(0, WARM_UP_STEPS + STEPS).map((step) =>
  range(step * STEP, (step + 1) * STEP).map(reading).map(({ line, load, temp }): Summary => [line, 1, load, temp])
);
const stepSummaries = new Map<number, Summary[][]>();

function check({ above, steps, least }: Subscription, frames: readonly Buffer[]): void {
  const summaries = stepSummaries.getOrInsertComputed(
    above,
    () => READINGS.map((rows) => summarize(rows.filter((row) => row[3] > above))),
  );
  summaries.forEach((_, step) => {
    const lines = summarize(summaries.slice(Math.max(0, step + 1 - steps), step + 1).flat());
    assert.deepEqual(JSON.parse(String(frames[step])).rows, lines.filter(([, count]) => count > least));
  });
}

interface Cost {
  /** For a million messages. */
  readonly cpuSeconds: number;
  readonly seconds: number;
  readonly megabytes: number;
}

async function trial(subscriptions: readonly Subscription[], packets: readonly Buffer[]): Promise<Cost> {
  await using plant = await startPlant();
  const tally = new Tally(), frames = subscriptions.map((): Buffer[] => []), { server } = plant;
  // This one tells how far the stream is, even with no others.
  await plant.watch("SELECT COUNT(*) FROM readings", { mode: "rows", size: STEP }, () => tally.add());
  await Promise.all(subscriptions.map((each, i) => {
    const window = { mode: "rows", size: each.steps * STEP, every: STEP };
    return plant.watch(sqlOf(each), window, (frame) => (frames[i].push(frame), tally.add()));
  }));
  async function send(from: number, to: number): Promise<void> {
    const reach = (steps: number): Promise<void> => tally.reach(steps * (subscriptions.length + 1));
    for (let step = from; step < to; step++) {
      await reach(step + 1 - STEPS_AHEAD);
      plant.publish(packets[step]);
    }
    await reach(to);
  }
  await send(0, WARM_UP_STEPS);
  const cpu = cpuSeconds(server.pid), wall = performance.now(), millions = STEPS * STEP / 1e6;
  await send(WARM_UP_STEPS, packets.length);
  const cost = {
    cpuSeconds: (cpuSeconds(server.pid) - cpu) / millions,
    seconds: (performance.now() - wall) / 1000 / millions,
    megabytes: peakMegabytes(server.pid),
  };
  subscriptions.forEach((each, i) => check(each, frames[i]));
  const takenIn = await server.rows("SELECT messages_in FROM system.services");
  assert.deepEqual(takenIn, [[packets.length * STEP]], "Each message is taken in once");
  return cost;
}

/** Totals are compared, because a stream's own cost varies by more than a few subscriptions add to it. */
export async function subscriptionsBenchmark(): Promise<Figure[]> {
  if (!canRunTrials("subscriptions")) return [];
  const packets = range(0, WARM_UP_STEPS + STEPS).map((step) => packetsOf(GROUPING, step * STEP, (step + 1) * STEP));
  const sets = [[], ...Object.values(KINDS).flatMap((kind) => [FEW, MANY].map((count) => range(0, count).map(kind)))];
  const costs = sets.map((): Cost[] => []);
  for (let run = 0; run < RUNS; run++) {
    for (const [i, subscriptions] of sets.entries()) costs[i].push(await trial(subscriptions, packets));
  }
  const of = (i: number, key: keyof Cost): number => median(costs[i].map((cost) => cost[key]));
  const describe = (i: number): string =>
    `${of(i, "cpuSeconds").toFixed(2)} with ${sets[i].length} (${of(i, "seconds").toFixed(2)} s, ` +
    `peak ${Math.round(of(i, "megabytes"))} MB)`;
  return Object.keys(KINDS).map((kind, k) => {
    const few = 2 * k + 1, many = few + 1, ratio = of(many, "cpuSeconds") / of(few, "cpuSeconds");
    return {
      name: `The CPU of a stream with ${MANY} subscriptions ${kind}, against ${FEW}`,
      ratio,
      target: `at most ${MANY / FEW}×`,
      met: ratio <= MANY / FEW,
      detail: `CPU seconds for a million messages: ${[0, few, many].map(describe).join(", ")}`,
    };
  });
}
