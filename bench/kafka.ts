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

export async function fillTopic(broker: KafkaBroker): Promise<string> {
  const { topic, publish } = await broker.channel();
  for (let n = 0; n < (WARM_UP + MEASURED + SPARE) * EVERY; n += RECORDS_IN_BATCH) {
    await publish(range(n, n + RECORDS_IN_BATCH).map((each) => JSON.stringify(event(each))));
  }
  return topic;
}

/** Starts the contender at the beginning of the topic, and checks every window. */
export async function trial(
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
  const all = [samovar, ...flink()].map((contender) => ({ contender, trials: [] as Trial[] }));
  if (all.length === 1) return [];
  await using broker = await kafka.start();
  const topic = await fillTopic(broker), expected = expectedWindows(WARM_UP + MEASURED);
  for (let run = 0; run < RUNS; run++) {
    for (const { contender, trials } of all) {
      trials.push(await trial(contender, broker.ports.PLAINTEXT, topic, expected));
    }
  }
  const [ours, ...others] = all, rate = (trials: Trial[]): number => median(trials.map((each) => each.perCpuSecond));
  return others.map(({ contender, trials }) => ({
    name: `Kafka → JSON → sliding event-time aggregate, against ${contender.name}`,
    ratio: rate(ours.trials) / rate(trials),
    target: "at least 1×",
    met: rate(ours.trials) >= rate(trials),
    detail: [ours.trials, trials].map((each) => describe(each, MEASURED * EVERY)).join(" against "),
  }));
}
