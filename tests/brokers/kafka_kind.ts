import { Buffer } from "node:buffer";
import { existsSync } from "node:fs";
import { homedir } from "node:os";
import { join } from "node:path";
import * as kafka from "@platformatic/kafka";
import { certificates } from "../support/certificates.ts";
import { findProgram } from "../support/programs.ts";
import { freePort, startProcess, tempProject, until } from "../support/project.ts";
import type { BrokerKind } from "./broker.ts";

const JARS = join(Deno.env.get("XDG_CACHE_HOME") ?? join(homedir(), ".cache"), "samovar", "kafka");
const JVM = ["-Xmx384m", "-XX:+UseSerialGC", "-XX:TieredStopAtLevel=1", "-XX:-UsePerfData", "-cp", `${JARS}/*`];
export const LOGIN = { username: "edge", password: "kafka-secret-7" };

if (Deno.env.get("CI") && !existsSync(JARS)) throw new Error("Kafka is not installed");

/** Runs one of Kafka's own programs to its end. */
async function java(...args: string[]) {
  const { output, exited } = startProcess("java", [...JVM, ...args]);
  if (await exited !== 0) throw new Error(output.stdout + output.stderr);
}

/** One node, with a plain listener, one for SASL, and one for TLS that demands a client certificate. */
async function start() {
  const folder = tempProject(), tls = certificates(), { username, password } = LOGIN;
  const ports = { PLAINTEXT: freePort(), SASL_PLAINTEXT: freePort(), SSL: freePort() }, controller = freePort();
  const listeners = Object.entries(ports).map(([name, port]) => `${name}://127.0.0.1:${port}`).join();
  const jaas = (mechanism: string, module: string) =>
    `listener.name.sasl_plaintext.${mechanism}.sasl.jaas.config=org.apache.kafka.common.security.${module};`;
  folder.write("server.pem", Deno.readTextFileSync(tls.server.key) + Deno.readTextFileSync(tls.server.cert));
  folder.write(
    "server.properties",
    `process.roles=broker,controller
node.id=1
controller.quorum.voters=1@127.0.0.1:${controller}
controller.listener.names=CONTROLLER
listener.security.protocol.map=PLAINTEXT:PLAINTEXT,SASL_PLAINTEXT:SASL_PLAINTEXT,SSL:SSL,CONTROLLER:PLAINTEXT
listeners=${listeners},CONTROLLER://127.0.0.1:${controller}
advertised.listeners=${listeners}
log.dirs=${folder.path("data")}
auto.create.topics.enable=false
offsets.topic.replication.factor=1
offsets.topic.num.partitions=1
transaction.state.log.replication.factor=1
transaction.state.log.min.isr=1
transaction.state.log.num.partitions=1
group.initial.rebalance.delay.ms=0
broker.heartbeat.interval.ms=300
broker.session.timeout.ms=4000
controller.quorum.election.timeout.ms=200
log.cleaner.dedupe.buffer.size=2097152
log.cleaner.backoff.ms=200
log.index.size.max.bytes=65536
num.network.threads=1
sasl.enabled.mechanisms=PLAIN,SCRAM-SHA-256,SCRAM-SHA-512
${jaas("plain", `plain.PlainLoginModule required user_${username}="${password}"`)}
${jaas("scram-sha-256", "scram.ScramLoginModule required")}
${jaas("scram-sha-512", "scram.ScramLoginModule required")}
ssl.keystore.type=PEM
ssl.keystore.location=${folder.path("server.pem")}
ssl.truststore.type=PEM
ssl.truststore.location=${tls.ca}
ssl.client.auth=required
`,
  );
  const config = folder.path("server.properties"), brokers = `127.0.0.1:${ports.PLAINTEXT}`;
  const users = [256, 512].flatMap((bits) => ["-S", `SCRAM-SHA-${bits}=[name=${username},password=${password}]`]);
  await java("kafka.tools.StorageTool", "format", "-t", "c2Ftb3Zhci10ZXN0cy0wMQ", "-c", config, ...users);

  /** Talks to the broker over a connection of its own. */
  async function ask<T>(request: (connection: kafka.Connection) => Promise<T>) {
    const connection = new kafka.Connection("test");
    connection.on("error", () => {});
    await connection.connect("127.0.0.1", ports.PLAINTEXT);
    return await request(connection).finally(() => connection.close());
  }
  const send = (records: object[], options = {}) =>
    ask((connection) => kafka.produceV8.api.async(connection, -1, 10_000, records as kafka.MessageRecord[], options));
  const served = (name: string, partitionIndex = 0) =>
    until(`the topic ${name}`, () => {
      const partitions = [{ partitionIndex, currentLeaderEpoch: -1, timestamp: -1n }];
      return ask((connection) => kafka.listOffsetsV5.api.async(connection, -1, 0, [{ name, partitions }]));
    }, 90_000);

  let process: ReturnType<typeof startProcess>, topics = 0;
  async function restart() {
    process = startProcess("java", [...JVM, "kafka.Kafka", config]);
    await until("Kafka", () =>
      ask(async (connection) => {
        await kafka.findCoordinatorV2.api.async(connection, 0, ["test"]);
        return kafka.offsetFetchV5.api.async(connection, [{ groupId: "test", topics: [] }], false);
      }), 120_000).catch(async (cause) => {
        await process.kill();
        throw new Error(process.output.stdout + process.output.stderr, { cause });
      });
  }
  await restart();

  async function channel({ partitions = 1, configs = {}, topic = `topic-${++topics}` } = {}) {
    const settings = Object.entries(configs).map(([name, value]) => ({ name, value: String(value) }));
    const wanted = { name: topic, numPartitions: partitions, replicationFactor: 1, assignments: [], configs: settings };
    await ask((connection) => kafka.createTopicsV7.api.async(connection, [wanted], 30_000, false));
    for (let partition = 0; partition < partitions; partition++) await served(topic, partition);
    return {
      topic,
      consumer: { type: "kafka-consumer", brokers, topics: [topic] },
      producer: { type: "kafka-producer", brokers, topic },
      async publish(payloads: (string | Uint8Array)[], partition = 0) {
        await send(payloads.map((payload) => ({ topic, partition, value: Buffer.from(payload as string) })));
      },
    };
  }

  return {
    brokers,
    ports,
    tls,
    ask,
    send,
    served,
    channel,
    restart,
    kill: async () => void await process.kill(),
    async [Symbol.asyncDispose]() {
      await process.kill();
      folder[Symbol.dispose]();
      tls[Symbol.dispose]();
    },
  };
}

export type KafkaBroker = Awaited<ReturnType<typeof start>>;

export const kind = {
  available: existsSync(JARS) && !!findProgram("java"),
  identity: '"offset"',
  start,
} satisfies BrokerKind;
