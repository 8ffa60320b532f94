import type { Figure } from "./measure.ts";
import { compare, FEW, MANY } from "./mqtt/compare.ts";
import { canRunTrials } from "./mqtt/trial.ts";
import { FILTERING, GROUPING } from "./mqtt/workloads.ts";
import { ekuiper } from "./peers/ekuiper.ts";
import { nodeRed } from "./peers/node_red.ts";
import { mqttScript, rawSocket } from "./peers/scripts.ts";

/** Mosquitto at QoS 1 → JSON → filter → 1,000 groups → a result for every 10,000 messages. */
export async function ingestBenchmark(): Promise<Figure[]> {
  if (!canRunTrials("ingest")) return [];
  return await compare("MQTT → JSON → filter → group → WebSocket", GROUPING, [
    { contender: mqttScript, messages: 2 * FEW, target: 2 },
    { contender: rawSocket, messages: MANY },
    { contender: nodeRed(), messages: FEW, target: 6 },
    { contender: ekuiper(), messages: FEW, target: 3 },
  ]);
}

/** The workload that eKuiper publishes its own figures for, at QoS 1. */
export async function fileBenchmark(): Promise<Figure[]> {
  if (!canRunTrials("file")) return [];
  return await compare("MQTT → two integers → filter → file", FILTERING, [
    { contender: ekuiper(), messages: FEW, target: 3 },
    { contender: nodeRed(), messages: FEW },
  ]);
}
