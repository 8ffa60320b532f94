import { kind as kafka } from "../tests/brokers/kafka_kind.ts";
import { commandLineOf, descendantsOf, hasSpark, sparkConnection } from "../tests/spark/spark.ts";
import { range, serve, tempProject, until } from "../tests/support/project.ts";
import { cpuSeconds, type Figure } from "./measure.ts";

const WARM_UP = 1_000_000, MESSAGES = 2_000_000, BATCH_ROWS = 500_000, PER_REQUEST = 10_000, PARTITIONS = 2;

const CHILD = {
  transformation: "reduce",
  steps: [
    { name: "batch", type: "stream-input", fields: { message: "string" } },
    { name: "json", type: "parse-json", fields: { device: "string", temp: "number" } },
    { name: "plausible", type: "filter", where: "temp BETWEEN -50 AND 150" },
    { name: "groups", type: "group-by", by: ["device"], aggregates: { n: "COUNT(*)", total: "SUM(temp)" } },
  ],
};

/** Messages per CPU second over the server and all that it has started, once the first have warmed it up. */
async function rateOn(engine: "local" | "spark", consumer: object): Promise<number> {
  const step = { name: "in", ...consumer, batch: { rows: 50_000 }, child: { file: "reduce.yaml", step: "groups" } };
  const services = [{ name: "groups", step: "in", streaming: {} }];
  using project = tempProject({
    "samovar.yaml": { connections: { spark: { ...sparkConnection(), settings: {}, maxBatchRows: BATCH_ROWS } } },
    "reduce.yaml": CHILD,
    "groups.yaml": { transformation: "groups", engine, steps: [step], services },
  });
  await using server = await serve(project.directory, { settle: false });
  async function reach(messages: number): Promise<{ done: number; seconds: number }> {
    let done = 0;
    await until(`${messages} messages on ${engine}`, async () => {
      await new Promise((next) => setTimeout(next, 100));
      [[done]] = await server.rows("SELECT SUM(n) FROM groups");
      return done >= messages;
    }, 600_000);
    // Not the programs that Spark runs for a moment, which may be gone by the time that they are measured.
    const lasting = [server.pid, ...descendantsOf(server.pid).filter((pid) => commandLineOf(pid).includes("main.py"))];
    return { done, seconds: lasting.reduce((sum, pid) => sum + cpuSeconds(pid), 0) };
  }
  const warm = await reach(WARM_UP - PARTITIONS), end = await reach(MESSAGES);
  const [[total]] = await server.rows("SELECT SUM(total) FROM groups");
  if (end.done !== MESSAGES || total !== MESSAGES * 49.5) throw new Error(`The totals on ${engine} are wrong`);
  await server.kill("SIGTERM");
  return (end.done - warm.done) / (end.seconds - warm.seconds);
}

/** Kafka → JSON → filter → 1,000 groups, from one file on each engine. It is one run, since Spark is slow to start. */
export async function sparkBenchmark(): Promise<Figure[]> {
  if (!hasSpark || !kafka.available) {
    console.error("spark: skipped, as it needs the Spark and Kafka that .ci/install puts in place");
    return [];
  }
  await using broker = await kafka.start();
  const { consumer, publish } = await broker.channel({ partitions: PARTITIONS });
  const payloads = range(0, PER_REQUEST).map((n) =>
    `{"device":"device-${n % 1000}","temp":${n % 100},"at":${17e11 + n}}`
  );
  for (let request = 0; request < MESSAGES / PER_REQUEST; request++) await publish(payloads, request % PARTITIONS);
  const local = await rateOn("local", consumer), spark = await rateOn("spark", consumer);
  const shown = (rate: number): string => Number(rate.toPrecision(2)).toLocaleString("en-US");
  return [{
    name: "Kafka → JSON → filter → group, on one host and on Spark",
    ratio: local / spark,
    target: "at least 1×",
    met: local >= spark,
    detail: `${shown(local)} messages per CPU second, and ${shown(spark)} on Spark`,
  }];
}
