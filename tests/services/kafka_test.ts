import assert from "node:assert/strict";
import { Buffer } from "node:buffer";
import * as kafka from "@platformatic/kafka";
import { type Channel, numbered, numbersOf, projectFor, statusIs } from "../brokers/broker.ts";
import { brokerContract } from "../brokers/contract.ts";
import { type KafkaBroker, kind, LOGIN } from "../brokers/kafka_kind.ts";
import { range, samovar, serve, startSamovar, tempProject, until } from "../support/project.ts";

type Server = Awaited<ReturnType<typeof serve>>;

const sorted = (numbers: number[]) => numbers.toSorted((a, b) => a - b);
const bytes = (text: string | null) => text === null ? null : Buffer.from(text);

/** A project with a service for each set of consumer options, and no child. */
function consumers(all: Record<string, object>, settings = {}) {
  const files = Object.entries(all).map(([name, options]) => [`${name}.yaml`, {
    transformation: name,
    steps: [{ name: "in", type: "kafka-consumer", batch: { duration: "20ms" }, ...options }],
    services: [{ name, step: "in", streaming: {} }],
  }]);
  return tempProject({ ...Object.fromEntries(files), "samovar.yaml": settings });
}

async function rowsOf(server: Server, sql: string, count: number) {
  await until(`${count} rows of ${sql}`, async () => (await server.rows(sql)).length >= count, 60_000);
  return await server.rows(sql);
}

async function reasonOf(server: Server, name: string, expected: RegExp) {
  const reason = async () => (await server.services()).find((each: { name: string }) => each.name === name).reason;
  await until(`${expected}`, async () => expected.test(await reason())).catch(async () =>
    assert.match(await reason(), expected)
  );
}

async function committed(broker: KafkaBroker, groupId: string) {
  const { topics } = await broker.ask((to) => kafka.offsetFetchV5.api.async(to, [{ groupId, topics: null }], false));
  return topics.flatMap(({ partitions }) => partitions).reduce((sum, each) => sum + Number(each.committedOffset), 0);
}

/** How many partitions each member of a settled group has. */
function sharesAre(broker: KafkaBroker, group: string, expected: number[]) {
  return until(`shares of ${expected}`, async () => {
    const { groups } = await broker.ask((to) => kafka.describeGroupsV5.api.async(to, [group], false));
    const shares = groups[0].members.map(({ memberAssignment }) =>
      kafka.decodeConsumerProtocolAssignment(memberAssignment).assignedPartitions.flatMap((each) => each.partitions)
        .length
    );
    return groups[0].groupState === "Stable" && `${shares}` === `${expected}`;
  }, 60_000);
}

brokerContract("Kafka", kind, {
  async "every codec, written here and read by Kafka, then written by Kafka and read here"(broker: KafkaBroker) {
    const codecs = ["gzip", "snappy", "lz4", "zstd"], channels: Channel[] = [], topics = [];
    for (const i of range(0, 4)) {
      const channel = await broker.channel({ configs: { "compression.type": codecs[(i + 1) % 4] } });
      channels.push(channel);
      topics.push(channel.topic);
    }
    using project = projectFor(channels[0], { topics });
    const rows = {
      name: "rows",
      type: "generate-rows",
      count: 3000,
      fields: { n: "row_number - 1", pad: "repeat('é', 300)" },
    };
    const sends = codecs.map((compression, i) => ({ name: compression, ...channels[i].producer, compression }));
    project.write("send.yaml", { transformation: "send", steps: [rows, ...sends] });
    const run = await samovar(["run", project.path("send.yaml")]);
    assert.equal(run.code, 0, run.stderr);
    await using server = await project.serve();
    for (const topic of topics) {
      assert.deepEqual(
        (await rowsOf(server, `SELECT n FROM readings WHERE topic = '${topic}'`, 3000)).flat(),
        range(0, 3000),
      );
    }
  },

  async "keys, headers and tombstones, and rows that Kafka never takes"(broker: KafkaBroker) {
    const channel = await broker.channel({ configs: { "cleanup.policy": "compact", "max.message.bytes": 5000 } });
    const headers = '{"__proto__":"é","twice":["a",null],"id":"12345678901234567890"}', { topic } = channel;
    const rows = [
      [topic, "a", "one", headers.replace(/"(\d+)"/, "$1")],
      [topic, null, "no key in a compacted topic", null],
      [topic, "b", "x".repeat(6000), null],
      ["no such name", "c", "two", null],
      [topic, "d", "three", "[1]"],
      [topic, "é", null, null],
      [topic, "", "", "{}"],
    ];
    const fields = { t: "string", k: "string", m: "string", h: "string" };
    const perRow = { topic: { field: "t" }, key: { field: "k" }, message: { field: "m" }, headers: { field: "h" } };
    using project = consumers({ all: channel.consumer });
    project.write("send.yaml", {
      transformation: "send",
      steps: [
        { name: "rows", type: "data-grid", fields, rows },
        { name: "send", ...channel.producer, ...perRow },
        { name: "left", type: "filter", from: { step: "send", port: "rejected" }, where: "true" },
      ],
    });
    const run = await samovar(["run", project.path("send.yaml")]);
    assert.equal(run.code, 0, run.stderr);
    await broker.send([{ topic, key: Buffer.of(0xff), value: bytes("four"), timestamp: 86_400_000n }]);
    await using server = await serve(project.directory);
    assert.deepEqual(await rowsOf(server, 'SELECT key, message, headers, "partition", "offset" FROM "all"', 4), [
      ["a", "one", headers, 0, 0],
      ["é", null, null, 0, 1],
      ["", "", null, 0, 2],
      ["\\xff", "four", null, 0, 3],
    ]);
    assert.deepEqual(await server.rows(`SELECT "offset" FROM "all" WHERE "timestamp" = '1970-01-02T00:00:00Z'`), [[3]]);
  },

  async "only committed transactions, and the gaps of a compacted topic"(broker: KafkaBroker) {
    const channel = await broker.channel(), { topic } = channel;
    const configs = { "cleanup.policy": "compact", "segment.ms": 1, "min.cleanable.dirty.ratio": 0 };
    const compacted = await broker.channel({ configs });
    const keyed = (n: number, key: string) => ({ topic: compacted.topic, key: bytes(key), value: bytes(`${n}`) });
    await broker.send(range(0, 100).map((n) => keyed(n, n % 40 ? "common" : `rare ${n}`)));
    const options = { clientId: "test", bootstrapBrokers: [broker.brokers], retries: 100, retryDelay: 200 };
    const producer = new kafka.Producer({ ...options, idempotent: true, transactionalId: "test" });
    using project = consumers({ whole: { ...channel.consumer, group: "whole" }, gaps: compacted.consumer });
    try {
      for (const [value, end] of [["a", "commit"], ["b", "abort"], ["c", "commit"], ["d", "abort"]] as const) {
        const transaction = await producer.beginTransaction();
        await transaction.send({ messages: [{ topic, value: bytes(value)! }] });
        await channel.publish([`beside ${value}`]);
        await transaction[end]();
      }
    } finally {
      await producer.close();
    }
    await broker.send([keyed(100, "last")]);
    await until("compaction", async () => {
      const partitions = [{
        partition: 0,
        currentLeaderEpoch: -1,
        fetchOffset: 0n,
        lastFetchedEpoch: -1,
        partitionMaxBytes: 1e6,
      }];
      const { responses } = await broker.ask((to) =>
        kafka.fetchV11.api.async(to, 0, 0, 1e6, 0, 0, -1, [{ topicId: compacted.topic, partitions }], [], "")
      );
      return responses[0].partitions[0].records![0].records.length < 100;
    }, 60_000);
    await using server = await serve(project.directory);
    assert.deepEqual((await rowsOf(server, "SELECT message FROM whole", 6)).flat(), [
      ...["a", "beside a", "beside b"],
      ...["c", "beside c", "beside d"],
    ]);
    assert.deepEqual((await rowsOf(server, 'SELECT "offset" FROM gaps', 5)).flat(), [0, 40, 80, 99, 100]);
    await until("a commit past the last marker", async () => await committed(broker, "whole") === 12);
  },

  async "the start holds once; new partitions and a topic made again are read whole; a gap is told"(
    broker: KafkaBroker,
  ) {
    const channel = await broker.channel({ configs: { "retention.ms": -1 } }), cut = await broker.channel();
    const { topic, consumer } = channel;
    await broker.send(
      range(0, 3).map((n) => ({ topic, value: bytes(`${n}`), timestamp: BigInt(Date.UTC(2001, 0, 1 + n)) })),
    );
    using project = consumers({
      newest: { ...consumer, start: "latest" },
      dated: { ...consumer, start: "2001-01-02T00:00:00Z" },
      cut: cut.consumer,
      missing: { ...consumer, topics: ["later"], start: "latest" },
    });
    const messages = async (server: Server, name: string, count: number) =>
      (await rowsOf(server, `SELECT message FROM ${name}`, count)).flat().sort().join("");
    await using first = await serve(project.directory, { settle: false });
    await reasonOf(first, "missing", /Topic "later".*UNKNOWN_TOPIC/);
    await until(
      "the others",
      async () => (await first.rows("SELECT 1 FROM system.services WHERE status = 'running'")).length === 3,
    );
    await first.kill();

    await channel.publish(["3"]);
    await broker.ask((to) => kafka.createPartitionsV3.api.async(to, [{ name: topic, count: 2 }], 30_000, false));
    await broker.served(topic, 1);
    await channel.publish(["4"], 1);
    await cut.publish(["a", "b", "c"]);
    const before = [{ name: cut.topic, partitions: [{ partitionIndex: 0, offset: 2n }] }];
    await broker.ask((to) => kafka.deleteRecordsV2.api.async(to, before, 30_000));
    await using second = await serve(project.directory, { settle: false });
    await (await broker.channel({ topic: "later" })).publish(["x"]);
    assert.equal(await messages(second, "newest", 2), "34");
    assert.equal(await messages(second, "dated", 4), "1234");
    assert.equal(await messages(second, "missing", 1), "x");
    assert.equal(await messages(second, "cut", 1), "c");
    await reasonOf(second, "cut", /deleted offsets 0 to 1 before they were read/);

    await broker.ask((to) => kafka.deleteTopicsV6.api.async(to, [{ name: topic }], 30_000));
    await (await broker.channel({ topic })).publish([..."56789"]);
    assert.equal(await messages(second, "newest", 7), "3456789");
  },

  async "SASL and TLS, right and wrong"(broker: KafkaBroker) {
    const { topic, publish } = await broker.channel(), { tls, ports } = broker;
    const sasl = { brokers: `127.0.0.1:${ports.SASL_PLAINTEXT}`, topics: [topic], ...LOGIN };
    const secure = { brokers: `127.0.0.1:${ports.SSL}`, topics: [topic] };
    await publish(["hello"]);
    using project = consumers({
      plain: { ...sasl, mechanism: "plain" },
      scram256: { ...sasl, mechanism: "scram-sha-256" },
      scram512: { ...sasl, mechanism: "scram-sha-512" },
      mutual: { connection: "secure", topics: [topic] },
      wrong_plain: { ...sasl, mechanism: "plain", password: "kafka-secret-8" },
      wrong_scram: { ...sasl, mechanism: "scram-sha-512", password: "kafka-secret-8" },
      no_login: { brokers: sasl.brokers, topics: [topic] },
      wrong_ca: { ...secure, tls: { ca: tls.stranger, ...tls.client } },
      no_tls: secure,
    }, { connections: { secure: { type: "kafka", brokers: secure.brokers, tls: { ca: tls.ca, ...tls.client } } } });
    await using server = await serve(project.directory, { settle: false });
    for (const name of ["plain", "scram256", "scram512", "mutual"]) {
      assert.deepEqual(await rowsOf(server, `SELECT message FROM ${name}`, 1), [["hello"]]);
    }
    await reasonOf(server, "wrong_plain", /refused the login by PLAIN/);
    await reasonOf(server, "wrong_scram", /refused the login by SCRAM-SHA-512/);
    await reasonOf(server, "no_login", /needs a login/);
    await reasonOf(server, "wrong_ca", /certificate/i);
    await reasonOf(server, "no_tls", /TLS/);
    assert.doesNotMatch(JSON.stringify([await server.services(), server.output]), /kafka-secret/);
    assert.equal(await server.kill("SIGTERM"), 0);
  },

  async "a second host joins during a slow batch, shares the work, and takes over"(broker: KafkaBroker) {
    const channel = await broker.channel({ partitions: 4 }), group = "hosts", released = Promise.withResolvers<void>();
    await using slow = Deno.serve(
      { hostname: "127.0.0.1", port: 0, onListen() {} },
      () => released.promise.then(() => new Response("{}")),
    );
    const spread = (from: number) =>
      Promise.all(range(0, 4).map((i) => channel.publish(numbered(from + i * 250, from + i * 250 + 250), i)));
    const options = { group, sessionTimeout: "6s" };
    using one = projectFor({ ...channel, settings: { limits: { spoolSize: "1KB" } } }, options);
    using other = projectFor(channel, options);
    const child = one.files["parse.yaml"];
    const call = [
      { name: "one", type: "filter", where: "n < 1000 AND n % 250 = 0" },
      { name: "call", type: "rest-client", url: `http://127.0.0.1:${slow.addr.port}/`, timeout: "2m" },
    ];
    one.write("parse.yaml", { ...child, steps: [...child.steps, ...call] });
    await using first = await one.serve();
    await using _release = { [Symbol.asyncDispose]: () => Promise.resolve(released.resolve()) };
    await spread(0);
    await reasonOf(first, "readings", /spool is full/);
    await using second = await other.serve();
    await sharesAre(broker, group, [2, 2]);
    await numbersOf(second, 500);
    await until("the second's commit alone", async () => await committed(broker, group) === 500);
    released.resolve();
    await spread(1000);
    await until("both to commit", async () => await committed(broker, group) === 2000);
    const seen = await Promise.all([first, second].map((server) => numbersOf(server, 1000)));
    assert.deepEqual(sorted([...new Set(seen.flat())]), range(0, 2000));
    assert.deepEqual(sorted(seen.flat().filter((n) => n >= 1000)), range(1000, 2000));

    await first.kill();
    await spread(2000);
    assert.deepEqual(sorted((await numbersOf(second, 2000)).filter((n) => n >= 2000)), range(2000, 3000));
    assert.equal(await second.kill("SIGTERM"), 0);
    assert.equal(await committed(broker, group), 3000);
  },

  async "a killed engine does not wait for its session, and a passing reader disturbs nothing"(broker: KafkaBroker) {
    const channel = await broker.channel(), added = await broker.channel(), group = "patient";
    using project = projectFor(channel, { group, sessionTimeout: "10m" });
    let sent = 0;
    {
      await using passing = startSamovar([
        "sql",
        "SELECT n + 7000 FROM readings",
        "--dir",
        project.directory,
        "--size",
        "1s",
        "--follow",
      ]);
      await until("the passing reader", async () => {
        await channel.publish(numbered(sent, ++sent));
        return /\b7\d{3}\b/.test(passing.output.stdout);
      }).catch((cause) => {
        throw new Error(passing.output.stderr, { cause });
      });
      const { groups } = await broker.ask((to) => kafka.listGroupsV4.api.async(to, [], []));
      assert.ok(!groups.some(({ groupId }) => groupId === group));
    }
    await using first = await project.serve();
    await numbersOf(first, sent);
    await first.kill();
    const parent = project.files["readings.yaml"];
    project.write("readings.yaml", {
      ...parent,
      steps: [{ ...parent.steps[0], topics: [channel.topic, added.topic] }],
    });
    await added.publish(numbered(sent, sent + 10));
    await using second = await project.serve();
    assert.deepEqual(await numbersOf(second, sent + 10), range(0, sent + 10));
    await statusIs(second, "running");
  },
});
