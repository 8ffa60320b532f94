import { setTimeout as sleep } from "node:timers/promises";
import { type KafkaBroker, kind as kafka } from "../tests/brokers/kafka_kind.ts";
import { range, tempProject } from "../tests/support/project.ts";
import { samovar } from "./kafka/samovar.ts";
import { checkWindows, event, EVERY, expectedWindows, type KafkaContender, type Window } from "./kafka/workload.ts";
import { cpuSeconds, type Figure, median, peakMegabytes, RUNS } from "./measure.ts";
import { describe } from "./mqtt/compare.ts";
import { blaming, type Trial } from "./mqtt/trial.ts";
import { flink } from "./peers/flink.ts";

/** In windows. The JVM needs this long a warm-up. The spare ones keep a contender busy past its last. */
const WARM_UP = 50, MEASURED = 50, SPARE = 10;
const RECORDS_IN_BATCH = 1000, PATIENCE_MS = 180_000;

async function fillTopic(broker: KafkaBroker): Promise<string> {
  const { topic, publish } = await broker.channel();
  for (let n = 0; n < (WARM_UP + MEASURED + SPARE) * EVERY; n += RECORDS_IN_BATCH) {
    await publish(range(n, n + RECORDS_IN_BATCH).map((each) => JSON.stringify(event(each))));
  }
  return topic;
}

/** Starts the contender at the beginning of the topic, and checks every window. */
async function trial(
  contender: KafkaContender,
  port: number,
  topic: string,
  expected: Window[],
): Promise<Trial> {
  using folder = tempProject();
  const running = contender.start(port, topic, folder.directory);
  await using process = running.process;

  async function reach(goal: number): Promise<{ done: number; cpu: number; wall: number }> {
    for (const deadline = Date.now() + PATIENCE_MS; Date.now() < deadline; await sleep(5)) {
      const count = running.count();
      if (count < goal) continue;
      return { done: count * EVERY, cpu: cpuSeconds(process.pid), wall: performance.now() / 1000 };
    }
    throw new Error(`Only ${running.count()} of ${goal} windows came`);
  }

  async function measure(): Promise<Trial> {
    const from = await reach(WARM_UP), to = await reach(WARM_UP + MEASURED), peak = peakMegabytes(process.pid);
    checkWindows(running.windows(), expected);
    const done = to.done - from.done;
    return { perCpuSecond: done / (to.cpu - from.cpu), perSecond: done / (to.wall - from.wall), peakMegabytes: peak };
  }
  return await blaming(contender, running, measure());
}

export async function kafkaBenchmark(): Promise<Figure[]> {
  if (!kafka.available || Deno.build.os !== "linux") {
    console.error("The kafka benchmark is left out: it needs Linux, java, and the Kafka that .ci/install fetches.");
    return [];
  }
  const peers = flink();
  if (peers.length === 0) return [];
  await using broker = await kafka.start();
  const topic = await fillTopic(broker), expected = expectedWindows(WARM_UP + MEASURED);
  const run = (contender: KafkaContender): Promise<Trial> => trial(contender, broker.ports.PLAINTEXT, topic, expected);

  // One run of each API tells which is the faster, and only that one goes on.
  const first: { peer: KafkaContender; tried: Trial }[] = [];
  for (const peer of peers) first.push({ peer, tried: await run(peer) });
  const [best, other] = first.sort((a, b) => b.tried.perCpuSecond - a.tried.perCpuSecond);
  const ours = [await run(samovar)], theirs = [best.tried];
  while (ours.length < RUNS) {
    theirs.push(await run(best.peer));
    ours.push(await run(samovar));
  }
  const rate = (trials: Trial[]): number => median(trials.map((each) => each.perCpuSecond));
  const told = (trials: Trial[]): string => describe(trials, MEASURED * EVERY);
  return [{
    name: `Kafka → JSON → sliding event-time aggregate, against ${best.peer.name}`,
    ratio: rate(ours) / rate(theirs),
    target: "at least 1×",
    met: rate(ours) >= rate(theirs),
    detail: `${told(ours)} against ${told(theirs)}; in one run, ${other.peer.name} did ${told([other.tried])}`,
  }];
}
