import assert from "node:assert/strict";
import { setTimeout as sleep } from "node:timers/promises";
import { mosquitto } from "../tests/support/mosquitto.ts";
import { tempProject } from "../tests/support/project.ts";
import { type Figure, median, peakMegabytes, RUNS } from "./measure.ts";
import { type Contender, TOPIC } from "./mqtt/contender.ts";
import { samovar } from "./mqtt/samovar.ts";
import { blaming, canRunTrials, trial } from "./mqtt/trial.ts";
import { GROUPING, reading, WINDOW } from "./mqtt/workloads.ts";
import { ekuiper } from "./peers/ekuiper.ts";
import { nodeRed } from "./peers/node_red.ts";

const MESSAGES = 200_000, PATIENCE_MS = 60_000;

type Footprint = Record<"startMs" | "startMegabytes" | "loadedMegabytes", number>;

/** `most` is what Samovar may take, over Node-RED. */
const MEASURES: readonly { key: keyof Footprint; what: string; unit: string; most?: number }[] = [
  { key: "startMs", what: "Time from launch to a viewer's first result", unit: "ms", most: 1 },
  { key: "startMegabytes", what: "Peak memory up to that first result", unit: "MB" },
  { key: "loadedMegabytes", what: `Peak memory over ${MESSAGES / 1000} thousand messages`, unit: "MB", most: 0.5 },
];

/** Launches the contender in a new folder while a message is published every 10 ms. Each makes a result. */
async function firstResult(contender: Contender): Promise<Omit<Footprint, "loadedMegabytes">> {
  await using broker = await mosquitto();
  using folder = tempProject();
  const message = { ...reading(0), temp: 21.5 }, launchedAt = performance.now();
  const started = contender.start({ kind: "group", window: 1 }, broker.port, folder.directory);
  await using process = started.process;
  async function publish(): Promise<void> {
    for (; started.results.length === 0; await sleep(10)) {
      assert.ok(performance.now() - launchedAt < PATIENCE_MS, "No result came");
      broker.client.publish(TOPIC, JSON.stringify(message), { qos: 1 });
    }
  }
  await blaming(contender, started, publish());
  const startMs = performance.now() - launchedAt;
  assert.deepEqual(started.results[0](), [[message.machine, 1, message.temp, message.temp]]);
  return { startMs, startMegabytes: peakMegabytes(process.pid) };
}

/** One MQTT stream with one viewer, doing the job of the ingest benchmark. Less is better. */
export async function footprintBenchmark(): Promise<Figure[]> {
  if (!canRunTrials("footprint")) return [];
  const yardstick = nodeRed();
  const all = [samovar, yardstick, ekuiper()].flatMap((contender) =>
    contender ? [{ contender, runs: [] as Footprint[] }] : []
  );
  for (let run = 0; run < RUNS; run++) {
    for (const { contender, runs } of all) {
      const loaded = await trial(contender, { workload: GROUPING, warmUp: WINDOW, messages: MESSAGES - WINDOW });
      runs.push({ ...await firstResult(contender), loadedMegabytes: loaded.peakMegabytes });
    }
  }
  return all.slice(1).flatMap(({ contender, runs }) =>
    MEASURES.map(({ key, what, unit, most }) => {
      const [ours, theirs] = [all[0].runs, runs].map((each) => median(each.map((run) => run[key])));
      const limit = contender === yardstick ? most : undefined;
      return {
        name: `${what}, against ${contender.name}`,
        ratio: ours / theirs,
        target: limit ? `at most ${limit}×` : "no target",
        met: ours / theirs <= (limit ?? Infinity),
        detail: `${Math.round(ours)} against ${Math.round(theirs)} ${unit}`,
      };
    })
  );
}
