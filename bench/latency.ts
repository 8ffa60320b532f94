import assert from "node:assert/strict";
import type { Buffer } from "node:buffer";
import { setTimeout as sleep } from "node:timers/promises";
import { range, until } from "../tests/support/project.ts";
import { startPlant } from "./live/plant.ts";
import { cpuSeconds, type Figure, median, peakMegabytes, RUNS } from "./measure.ts";
import { canRunTrials, packetsOf } from "./mqtt/trial.ts";
import { GROUPING, reading } from "./mqtt/workloads.ts";

const MESSAGES_PER_MS = 20, WINDOW_MS = 10;
const WARM_UP_MS = 5000, MEASURED_MS = 10_000;
const TARGET_MS = 25;
/** Windows go by arrival, so they could be prompt while messages queue at the broker. That is a miss too. */
const KEPT_UP_MS = 100;
const QUERY = "SELECT line, COUNT(*), SUM(load) FROM readings GROUP BY line";

/** Finer than `Date.now`, and on the same clock as the server. */
const now = (): number => Number(Temporal.Now.instant().epochNanoseconds / 1000n) / 1000;

interface Received {
  readonly frame: Buffer;
  readonly at: number;
}

type Outcome = Record<"p50" | "p99" | "max" | "messageP99" | "cores" | "megabytes", number>;

function percentile(values: readonly number[], share: number): number {
  return values.toSorted((a, b) => a - b)[Math.ceil(values.length * share) - 1];
}

/** Checks that the windows follow each other and hold each message once, and gives the delays after the warm-up. */
function delaysOf(received: readonly Received[], sentAt: readonly number[]): Record<"windows" | "messages", number[]> {
  const windows: number[] = [], messages: number[] = [];
  let first = 0, lastEnd: string | undefined;
  for (const { frame, at } of received) {
    const { start, end, rows } = JSON.parse(String(frame)) as { start: string; end: string; rows: number[][] };
    assert.equal(start, lastEnd ?? start, "A window is missing");
    const numbers = range(first, first += rows.reduce((sum, [, count]) => sum + count, 0));
    const expected = [...Map.groupBy(numbers.map(reading), ({ line }) => line)]
      .map(([line, each]) => [line, each.length, each.reduce((sum, { load }) => sum + load, 0)]);
    assert.deepEqual(rows.sort(), expected.sort());
    lastEnd = end;
    if (Date.parse(end) < sentAt[WARM_UP_MS] || Date.parse(start) > sentAt.at(-1)!) continue;
    windows.push(at - Date.parse(end));
    for (const n of numbers) messages.push(at - sentAt[Math.floor(n / MESSAGES_PER_MS)]);
  }
  assert.equal(first, sentAt.length * MESSAGES_PER_MS, "Messages are missing");
  return { windows, messages };
}

async function trial(packets: readonly Buffer[]): Promise<Outcome> {
  await using plant = await startPlant({ duration: WINDOW_MS });
  const received: Received[] = [], sentAt: number[] = [], { server } = plant;
  await plant.watch(QUERY, { mode: "time", size: WINDOW_MS }, (frame) => received.push({ frame, at: now() }));
  const began = now();
  async function sendUntil(ms: number): Promise<void> {
    for (; sentAt.length < ms; await sleep(1)) {
      while (sentAt.length < Math.min(ms, now() - began)) plant.publish(packets[sentAt.push(now()) - 1]);
    }
  }
  await sendUntil(WARM_UP_MS);
  const cpu = cpuSeconds(server.pid);
  await sendUntil(packets.length);
  const cores = (cpuSeconds(server.pid) - cpu) / (MEASURED_MS / 1000);
  const count = async (): Promise<number> => (await server.rows("SELECT COUNT(*) FROM readings"))[0][0];
  await until("the last message", async () => await count() === packets.length * MESSAGES_PER_MS);
  const done = now();
  await until("the last window", () => Date.parse(JSON.parse(String(received.at(-1)!.frame)).end) > done);
  const { windows, messages } = delaysOf(received, sentAt),
    [p50, p99, max] = [0.5, 0.99, 1].map((share) => percentile(windows, share));
  return { p50, p99, max, messageP99: percentile(messages, 0.99), cores, megabytes: peakMegabytes(server.pid) };
}

/** From the end of a window of arrival time until a viewer has it, under a steady load. Less is better. */
export async function latencyBenchmark(): Promise<Figure[]> {
  if (!canRunTrials("latency")) return [];
  const packets = range(0, WARM_UP_MS + MEASURED_MS)
    .map((ms) => packetsOf(GROUPING, ms * MESSAGES_PER_MS, (ms + 1) * MESSAGES_PER_MS));
  const outcomes: Outcome[] = [];
  for (let run = 0; run < RUNS; run++) outcomes.push(await trial(packets));
  const of = (key: keyof Outcome): number => median(outcomes.map((outcome) => outcome[key]));
  const ms = (key: keyof Outcome): string => `${of(key).toFixed(1)} ms`;
  return [{
    name: `A window's end to its viewer at ${MESSAGES_PER_MS} thousand messages a second in ${WINDOW_MS} ms batches, ` +
      `p99 against ${TARGET_MS} ms`,
    ratio: of("p99") / TARGET_MS,
    target: `at most 1×, and ${KEPT_UP_MS} ms from publishing`,
    met: of("p99") <= TARGET_MS && of("messageP99") <= KEPT_UP_MS,
    detail: `p50 ${ms("p50")}, p99 ${ms("p99")}, worst ${ms("max")}; p99 from a message's publishing ` +
      `${ms("messageP99")}; ${of("cores").toFixed(2)} CPU seconds a second, peak ${Math.round(of("megabytes"))} MB`,
  }];
}
