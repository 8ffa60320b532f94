import assert from "node:assert/strict";
import { Buffer } from "node:buffer";
import { connect } from "node:net";
import { setTimeout as sleep } from "node:timers/promises";
import { generate } from "mqtt-packet";
import { MOSQUITTO, mosquitto } from "../tests/support/mosquitto.ts";
import { serve, startProcess, tempProject, until } from "../tests/support/project.ts";
import { readings } from "../tests/support/readings.ts";
import { type Figure, median, RUNS } from "./measure.ts";

export const TOTAL = 600_000;
const WARM_UP = 100_000, WINDOW = 10_000, BURST = 1000, AHEAD = 30_000, TARGET = 1;
const FIELDS = { machine: "string", line: "string", temp: "number", load: "integer", at: "timestamp" };
const QUERY = "SELECT machine, COUNT(*), AVG(temp), MAX(temp) FROM readings WHERE temp > 20 GROUP BY machine";

const temperature = (n: number): number => n * 53 % 9973 / 100;

/** Every message as a QoS 1 PUBLISH packet, in bursts. */
export function makeBursts(): Buffer[] {
  const packet = (n: number): Buffer => {
    const reading = {
      machine: `m-${n * 613 % 1000}`,
      line: `line-${n % 12}`,
      temp: temperature(n),
      load: n % 97,
      at: 1.8e12 + n,
    };
    const fixed = { cmd: "publish", topic: "plant/a", qos: 1, dup: false, retain: false } as const;
    return generate({ ...fixed, messageId: n % 65_535 + 1, payload: JSON.stringify(reading) });
  };
  return Array.from(
    { length: TOTAL / BURST },
    (_, i) => Buffer.concat(Array.from({ length: BURST }, (_, j) => packet(i * BURST + j))),
  );
}

/** Linux counts in hundredths of a second, over all of a process's threads. */
function cpuSeconds(pid: number): number {
  const stat = Deno.readTextFileSync(`/proc/${pid}/stat`).split(") ")[1].split(" ");
  return (Number(stat[11]) + Number(stat[12])) / 100;
}

/** Messages per CPU second of the consumer, which reports how many rows passed the filter in each window. */
async function rateOf(bursts: Buffer[], port: number, pid: number, counts: () => number[]): Promise<number> {
  const socket = connect(port, "127.0.0.1").resume().on("error", () => {});
  socket.write(generate({ cmd: "connect", clientId: "load" }));
  const deadline = Date.now() + 120_000;
  const send = async (from: number, to: number): Promise<void> => {
    for (let sent = from; sent < to; sent += BURST) {
      socket.write(bursts[sent / BURST]);
      while (sent - counts().length * WINDOW > AHEAD && Date.now() < deadline) await sleep(2);
    }
    await until(`${to} messages`, () => counts().length * WINDOW >= to);
  };
  await send(0, WARM_UP);
  const before = cpuSeconds(pid);
  await send(WARM_UP, TOTAL);
  const seconds = cpuSeconds(pid) - before;
  socket.destroy();
  const passing = Array.from({ length: TOTAL }, (_, n) => temperature(n)).filter((temp) => temp > 20).length;
  assert.equal(counts().reduce((sum, count) => sum + count), passing);
  return (TOTAL - WARM_UP) / seconds;
}

async function scriptRate(bursts: Buffer[]): Promise<number> {
  await using broker = await mosquitto();
  await using script = startProcess(Deno.execPath(), ["run", "-A", "bench/peers/mqtt_script.ts", broker.url]);
  await until("the script", () => script.output.stdout);
  return await rateOf(bursts, broker.port, script.pid, () => script.output.stdout.split("\n").slice(1, -1).map(Number));
}

/** `afterwards` may query the server before it stops. */
export async function samovarRate(
  bursts: Buffer[],
  afterwards?: (rows: (sql: string) => Promise<number[][]>) => Promise<void>,
): Promise<number> {
  await using broker = await mosquitto();
  using project = tempProject(readings({ url: broker.url, batch: undefined }, FIELDS));
  await using server = await serve(project.directory);
  const viewer = await server.subscribe(QUERY, { mode: "rows", size: WINDOW });
  const counts: number[] = [];
  const rate = await rateOf(bursts, broker.port, server.pid, () => {
    for (const { rows } of viewer.seen().slice(counts.length)) {
      counts.push(rows.reduce((sum: number, [, count]: number[]) => sum + count, 0));
    }
    return counts;
  });
  await afterwards?.(server.rows);
  return rate;
}

/** Mosquitto at QoS 1 → JSON → filter → group → a result for every 10,000 messages. */
export async function ingestBenchmark(): Promise<Figure[]> {
  if (!MOSQUITTO || Deno.build.os !== "linux") {
    console.error("The ingest benchmark is left out: it needs Linux and mosquitto.");
    return [];
  }
  const bursts = makeBursts(), ours: number[] = [], theirs: number[] = [];
  for (let run = 0; run < RUNS; run++) {
    theirs.push(await scriptRate(bursts));
    ours.push(await samovarRate(bursts));
  }
  const ratio = median(ours) / median(theirs), [a, b] = [ours, theirs].map((rates) => Math.round(median(rates) / 1000));
  return [{
    name: "MQTT to WebSocket, against a hand-written mqtt.js script",
    ratio,
    target: `at least ${TARGET}×`,
    met: ratio >= TARGET,
    detail: `${a} against ${b} thousand messages per CPU second`,
  }];
}
