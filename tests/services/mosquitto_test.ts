import assert from "node:assert/strict";
import { setTimeout as sleep } from "node:timers/promises";
import { numbered, numbersOf, projectFor, statusIs } from "../brokers/broker.ts";
import { brokerContract } from "../brokers/contract.ts";
import { kind } from "../brokers/mosquitto_kind.ts";
import { certificates } from "../support/certificates.ts";
import { mosquitto, mqttPublisher } from "../support/mosquitto.ts";
import { freePort, range, samovar, serve, startProcess, startSamovar, tempProject, until } from "../support/project.ts";
import { readings } from "../support/readings.ts";

const N = { n: "integer" }, VERSIONS = ["5", "3.1.1"];

type Server = Awaited<ReturnType<typeof serve>>;
type Broker = Awaited<ReturnType<typeof kind.start>>;

const reasonIs = (server: Server, reason: RegExp) =>
  until(`${reason}`, async () => reason.test((await server.services())[0].reason));

brokerContract<Broker>("MQTT with Mosquitto", kind, {
  async "each version and QoS delivers every message once, in order"(broker) {
    const { topic, consumer, publish } = await broker.channel();
    const cases = VERSIONS.flatMap((version) => ([0, 1, 2] as const).map((qos) => ({ version, qos })));
    const topics = [`${topic}/+`, `${topic}/a`], { "readings.yaml": parent, ...child } = readings({}, N);
    const steps = cases.map((each, i) => ({ ...parent.steps[0], ...consumer, ...each, topics, name: `s${i}` }));
    const services = steps.map(({ name }) => ({ name, step: name, streaming: {} }));
    using project = tempProject({ ...child, "all.yaml": { transformation: "all", steps, services } });
    await using server = await serve(project.directory);
    await publish(numbered(0, 10), { topic: `${topic}/a/deeper` });
    for (const [qos, from, to] of [[2, 0, 300], [1, 300, 2000], [0, 2000, 3000]] as const) {
      await publish(numbered(from, to), { topic: `${topic}/a`, qos });
      for (const { name } of steps) {
        await until(name, async () => (await server.rows(`SELECT COUNT(*) FROM ${name}`))[0][0] >= to);
        assert.deepEqual((await server.rows(`SELECT n FROM ${name}`)).flat(), range(0, to), name);
      }
    }
  },

  async "messages carry their topic, receipt time, retained flag and headers"(broker) {
    const channel = await broker.channel(), { topic } = channel;
    await channel.publish(["kept"], { retain: true, topic: `${topic}/é` });
    using project = projectFor(channel, { topics: [`${topic}/#`], child: undefined, prefetch: 1 });
    const headers = ['{"a":"é","b":[2,3]}', '{"a":null,"b":[2,3]}'];
    const rows = { name: "rows", type: "data-grid", fields: { a: "string" }, rows: headers.map((a) => [a]) };
    const send = { name: "send", ...channel.producer, message: "m", headers: { field: "a" } };
    project.write("send.yaml", { transformation: "send", steps: [rows, send] });
    const before = new Date().toISOString();
    await using server = await project.serve();
    await channel.publish(["", "x".repeat(500_000)]);
    assert.equal((await samovar(["run", project.path("send.yaml")])).code, 0);
    const sql = `SELECT length(message), topic, retained, headers FROM readings
      WHERE received_at BETWEEN '${before}' AND now()`;
    await until("5 rows", async () => (await server.rows(sql)).length === 5);
    assert.deepEqual(await server.rows(sql), [
      [4, `${topic}/é`, true, null],
      [0, topic, false, null],
      [500_000, topic, false, null],
      [1, topic, false, '{"a":"é","b":["2","3"]}'],
      [1, topic, false, '{"b":["2","3"]}'],
    ]);
  },

  async "messages wait for a server that is down, unless the session is clean"(broker) {
    for (const cleanSession of [false, true]) {
      const channel = await broker.channel();
      using project = projectFor(channel, { cleanSession });
      await (await project.serve()).kill("SIGTERM");
      await channel.publish(numbered(0, 100));
      await using server = await project.serve();
      await channel.publish(numbered(100, 101));
      const expected = range(cleanSession ? 100 : 0, 101);
      assert.deepEqual(await numbersOf(server, expected.length), expected);
    }
  },

  async "a retained message comes once for each new filter, and a dropped filter is unsubscribed"() {
    for (const version of VERSIONS) {
      await using broker = await mosquitto({ config: "allow_anonymous true\nlog_type unsubscribe" });
      const { port, url } = broker, filesFor = (...topics: string[]) => readings({ url, version, topics }, N);
      for (const [n, topic] of ["a", "b", "c"].entries()) await broker.publish([{ n }], { topic, retain: true });
      using project = tempProject(filesFor("a", "b"));
      await using first = await serve(project.directory);
      await numbersOf(first, 2);
      await first.kill("SIGTERM");
      await using server = await serve(project.directory);
      project.write("readings.yaml", filesFor("a", "c")["readings.yaml"]);
      await until("UNSUBSCRIBE", () => /samovar\w+ b\n/.test(broker.output.stderr));
      await broker.publish([{ n: 3 }], { topic: "a" });
      assert.deepEqual(await numbersOf(server, 4), range(0, 4), version);

      await broker.kill();
      await reasonIs(server, new RegExp(`"in".*127.0.0.1:${port}`));
      await using forgetful = await mosquitto({ port });
      await statusIs(server, "running");
      await forgetful.publish([{ n: 4 }], { topic: "c" });
      assert.deepEqual(await numbersOf(server, 5), range(0, 5), version);
    }
  },

  async "QoS 2 is exactly once across kills"(broker) {
    const channel = await broker.channel();
    using project = projectFor(channel, { qos: 2 });
    await using device = await mqttPublisher(broker.url);
    let server = await project.serve(), sent = 0;
    try {
      for (let kills = 0; kills < 4; kills++) {
        const from = sent, publishing = device.publish(numbered(from, sent += 1000), { topic: channel.topic, qos: 2 });
        await numbersOf(server, from + 1);
        await server.kill();
        await publishing;
        server = await project.serve();
      }
      assert.deepEqual(await numbersOf(server, sent), range(0, sent));
    } finally {
      await server.kill();
    }
  },

  async "two servers share a subscription, and one takes over from the other"(broker) {
    const channel = await broker.channel(), shared = { topics: [`$share/g/${channel.topic}`] };
    using a = projectFor(channel, shared);
    using b = projectFor(channel, { ...shared, cleanSession: true });
    await using first = await a.serve();
    await using second = await b.serve();
    await channel.publish(numbered(0, 200));
    const shares = [await numbersOf(first, 100), await numbersOf(second, 100)];
    assert.deepEqual(shares.flat().sort((x, y) => x - y), range(0, 200));
    await second.kill();
    await channel.publish(numbered(200, 400));
    assert.deepEqual((await numbersOf(first, 300)).slice(100), range(200, 400));
  },

  async "credentials are sent, and a refusal is reported without them"() {
    using secrets = tempProject({ passwords: "" });
    await startProcess("mosquitto_passwd", ["-b", secrets.path("passwords"), "plant", "p@ss-right"]).exited;
    const credentials = "plant:p%40ss-right@";
    await using broker = await mosquitto({ config: `password_file ${secrets.path("passwords")}`, credentials });
    const wrong = { type: "mqtt", url: broker.url.replace("//", "//plant:p%40ss-wrong@") };
    using project = tempProject({
      ...readings({ connection: "plant" }, N),
      "samovar.yaml": { connections: { plant: wrong } },
    });
    await using server = await serve(project.directory, { settle: false, env: { SECRET: "p@ss-right" } });
    await reasonIs(server, /not authorized/i);
    assert.doesNotMatch((await server.services())[0].reason + server.output.stderr, /ss-wrong/);
    const plant = { type: "mqtt", url: broker.url, username: "plant", password: "${env:SECRET}" };
    project.write("samovar.yaml", { connections: { plant } });
    await statusIs(server, "running");
    await broker.publish(numbered(0, 3));
    assert.deepEqual(await numbersOf(server, 3), [0, 1, 2]);
  },

  async "TLS with a private authority and a client certificate"() {
    using pems = certificates();
    const port = freePort(), { ca, stranger, client, server: { cert, key } } = pems;
    const secure =
      `listener ${port} 127.0.0.1\ncafile ${ca}\ncertfile ${cert}\nkeyfile ${key}\nrequire_certificate true`;
    await using broker = await mosquitto({ config: `allow_anonymous true\n${secure}` });
    const settings = (tls: object) => ({
      connections: { plant: { type: "mqtt", url: `mqtts://127.0.0.1:${port}`, tls } },
    });
    using project = tempProject({
      ...readings({ connection: "plant" }, N),
      "samovar.yaml": settings({ ca: stranger, ...client }),
    });
    await using server = await serve(project.directory, { settle: false });
    await reasonIs(server, /Cannot connect.*certificate/i);
    project.write("samovar.yaml", settings({ ca, ...client }));
    await statusIs(server, "running");
    await broker.publish([{ n: 0, padding: "x".repeat(500_000) }, ...numbered(1, 3000)]);
    assert.deepEqual(await numbersOf(server, 3000), range(0, 3000));
  },

  async "a producer rejects alone a row that is too large for the broker"() {
    await using broker = await mosquitto({ config: "allow_anonymous true\nmax_packet_size 1000" });
    const steps = [
      { name: "rows", type: "data-grid", fields: N, rows: [[1], [2000], [3]] },
      { name: "send", type: "mqtt-producer", url: broker.url, topic: "a", message: { expression: "repeat('x', n)" } },
      { name: "why", type: "select", from: { step: "send", port: "rejected" }, fields: ["n"] },
    ];
    using project = tempProject({ "send.yaml": { transformation: "send", steps } });
    const run = await samovar(["run", project.path("send.yaml"), "--print", "why", "--format", "csv"]);
    assert.deepEqual([run.code, run.stdout.trim().split(/\r?\n/)], [0, ["n", "2000"]], run.stderr);
  },

  async "a destination that is down pauses intake past the keep-alive, and then gets everything in order"(broker) {
    const channel = await broker.channel(), port = freePort();
    using project = projectFor({ ...channel, settings: { limits: { spoolSize: "20KB" } } }, { keepAlive: "1s" });
    const forward = { name: "out", type: "mqtt-producer", url: `mqtt://127.0.0.1:${port}`, topic: "copy" };
    const parent = project.files["readings.yaml"];
    project.write("readings.yaml", { ...parent, steps: [...parent.steps, forward] });
    await using server = await project.serve();
    await channel.publish(numbered(0, 6000));
    await reasonIs(server, /spool is full/);
    // Real time has to pass, because the broker's keep-alive timer is what is being tested.
    await sleep(3500);
    await using _destination = await mosquitto({ port });
    assert.deepEqual(await numbersOf(server, 6000), range(0, 6000));
    assert.doesNotMatch(server.output.stderr, /Lost the connection/);
  },

  async "run and sql --follow read beside a server without taking its messages"(broker) {
    const channel = await broker.channel();
    using project = projectFor(channel, { clientId: "fixed", topics: [`$share/g/${channel.topic}`] });
    await using server = await project.serve();
    await using run = startSamovar(["run", project.path("readings.yaml"), "--print", "in", "--format", "csv"]);
    const follow = ["--follow", "--size", "1", "--format", "json", "--dir", project.directory];
    await using sql = startSamovar(["sql", "SELECT n FROM readings", ...follow]);
    let sent = 0;
    await until("both readers", async () => {
      await channel.publish(numbered(sent, sent += 2));
      return /\n\d/.test(run.output.stdout) && /"rows":\[\[\d/.test(sql.output.stdout);
    });
    assert.deepEqual(await numbersOf(server, sent), range(0, sent));
    assert.doesNotMatch(server.output.stderr, /Lost the connection/);
  },
});
