// `deno task test:cluster`: a standalone master, two workers and Kafka feed a subscription, and are killed in turn.
import assert from "node:assert/strict";
import { join } from "node:path";
import { kind as kafka } from "../brokers/kafka_kind.ts";
import { freePort, serve, startProcess, tempProject, until } from "../support/project.ts";
import { commandLineOf, descendantsOf, driverOf, QUICK_JVM, SPARK_HOME, sparkConnection } from "./spark.ts";
import { PATIENCE_MS, producer, totalsAt, totalsProject } from "./totals.ts";

const PARTITIONS = 4, MESSAGES_PER_SEND = 200, SEND_MS = 100;

using work = tempProject();

async function startDaemon(name: string, args: string[], ready: RegExp) {
  const ports = ["--host", "127.0.0.1", "--webui-port", `${freePort()}`];
  const daemon = startProcess(join(SPARK_HOME, "bin", "spark-class"), [
    `org.apache.spark.deploy.${name}`,
    ...ports,
    ...args,
  ], {
    SPARK_HOME,
    SPARK_SCALA_VERSION: "2.13",
    SPARK_LOCAL_IP: "127.0.0.1",
    SPARK_LOCAL_DIRS: work.directory,
    SPARK_DAEMON_MEMORY: "256m",
    SPARK_DAEMON_JAVA_OPTS: `${QUICK_JVM} -Dspark.master.rest.enabled=false`,
  });
  /** With its executors, as when its machine is lost. */
  const kill = async () => {
    const executors = descendantsOf(daemon.pid), ended = daemon.kill();
    for (const pid of executors) if (commandLineOf(pid)) Deno.kill(pid, "SIGKILL");
    await ended;
  };
  await until(name, () => ready.test(daemon.output.stderr), PATIENCE_MS).catch(async (cause) => {
    await kill();
    throw new Error(daemon.output.stderr, { cause });
  });
  return { ...daemon, kill, [Symbol.asyncDispose]: kill };
}

const port = freePort(), url = `spark://127.0.0.1:${port}`;
const startWorker = (name: string) =>
  startDaemon(
    "worker.Worker",
    ["--cores", "1", "--memory", "1g", "--work-dir", work.path(name), url],
    /Successfully registered/,
  );

await using broker = await kafka.start();
await using master = await startDaemon("master.Master", ["--port", `${port}`], /elected leader/);
await using one = await startWorker("one");
await using two = await startWorker("two");
const { consumer, publish } = await broker.channel({ partitions: PARTITIONS }), source = producer(publish, PARTITIONS);
const settings = { "spark.executor.memory": "600m", "spark.executor.extraJavaOptions": QUICK_JVM };
using project = tempProject(totalsProject(consumer, { ...sparkConnection(settings), master: url }));
await using server = await serve(project.directory, { settle: false });
const viewer = await server.subscribe("SELECT messages, total FROM totals", { mode: "rows", size: 1 });
const seen = () => [0, 1].map((i) => viewer.seen().reduce((sum, { rows }) => sum + rows[0][i], 0));

let sending = true;
const sender = (async () => {
  while (sending) await Promise.all([source.send(MESSAGES_PER_SEND), new Promise((done) => setTimeout(done, SEND_MS))]);
})();

/** Waits until the viewer has all that was sent by now. */
async function flows(when: string) {
  const [sent] = source.totals, began = Date.now();
  await totalsAt(server, sent + MESSAGES_PER_SEND);
  await until("the viewer", () => seen()[0] > sent);
  console.log(`${when}: caught up with ${sent} messages after ${Math.round((Date.now() - began) / 1000)} s`);
}

try {
  await flows("Started");
  await until(
    "an executor on each worker",
    () => [one, two].every(({ pid }) => descendantsOf(pid).length),
    PATIENCE_MS,
  );
  await flows("Running");
  await one.kill();
  await flows("Killed a worker");
  Deno.kill(driverOf(server.pid)!, "SIGKILL");
  await flows("Killed the driver");
} finally {
  sending = false;
  await sender;
}
assert.deepEqual(await totalsAt(server, source.totals[0]), source.totals);
await until("the viewer", () => seen()[0] >= source.totals[0]);
assert.deepEqual(seen(), source.totals);
assert.deepEqual(viewer.frames.filter(({ type }) => type === "gap" || type === "error"), []);
assert.equal(master.output.stderr.match(/Registered app/g)?.length, 2);
assert.equal(await server.kill("SIGTERM"), 0);
await until("the application to end", () => descendantsOf(two.pid).length === 0, PATIENCE_MS);
console.log(`Exact: ${source.totals[0]} messages add up to ${source.totals[1]}, in ${viewer.seen().length} windows`);
